#include "cli/bench/lifetime.h"

#include "accel/profiler.h"
#include "base/clock.h"
#include "cli/io/input.h"
#include "session/database.h"

typedef struct player {
    venue *venue;
    psi_role role;
    const psi_set *set;
    const psi_config *cfg;
    const lifetime *plan;
    psi_arena *arena;
    psi_channel *cues; /* beside the runs' own connections, and no part of their traffic */
    char path[4096];
    psi_db *db;
    psi_state *state;
    psi_report sum;
} player;

/* ---- What the server does alone, while the client waits ---- */

static psi_set stretch_of(const psi_set *set, size_t first, size_t n) {
    return (psi_set){.items = set->items + first,
                     .size = n,
                     .positions = n,
                     .form = set->form,
                     .labels = set->labels,
                     .first_label = first};
}

static psi_status build(player *p, const psi_config *cfg, psi_error *err) {
    const psi_set early = stretch_of(p->set, 0, p->set->size - (size_t)p->plan->updates);
    psi_work work;
    PSI_TRY(psi_db_build_of(p->path, &work, &early, cfg, err));
    memcpy(p->sum.measures.steps, work.steps, sizeof work.steps);
    return open_database(&p->db, p->arena, p->path, err);
}

static psi_status add(player *p, const psi_config *cfg, psi_error *err) {
    const size_t n = (size_t)p->plan->updates;
    const psi_set late = stretch_of(p->set, p->set->size - n, n);
    return psi_db_add(p->db, &(uint64_t){0}, &late, cfg, err);
}

typedef psi_status chore(player *p, const psi_config *cfg, psi_error *err);

static psi_status work_alone(player *p, psi_profile *profile, chore *work, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_config cfg = *p->cfg;
    const psi_backend *be = &p->cfg->backend;
    if (cfg.profile) PSI_TRY(psi_profile_kernels(&be, &scratch, err));
    cfg.backend = *be;
    PSI_TRY(work(p, &cfg, err));
    psi_meter_drain(profile);
    return PSI_OK;
}

static psi_status interlude(player *p, psi_phase phase, chore *work, psi_error *err) {
    const uint64_t ours[2] = {p->plan->prepared, p->plan->updates};
    uint64_t theirs[2];
    PSI_TRY(psi_send(p->cues, ours, sizeof ours, err));
    PSI_TRY(psi_recv(p->cues, theirs, sizeof theirs, err));
    if (memcmp(ours, theirs, sizeof ours) != 0)
        return psi_fail(err, PSI_ERR_PEER, "the %s was given another --prepared or --updates",
                        psi_role_names[!p->role]);

    const double began = psi_now();
    psi_profile *profile = &p->sum.measures.phases[phase].profile;
    if (p->role == PSI_SERVER) PSI_TRY(work_alone(p, profile, work, err));
    PSI_TRY(p->role == PSI_SERVER ? psi_send(p->cues, "", 1, err)
                                  : psi_recv(p->cues, &(char){0}, 1, err));
    const double seconds = psi_now() - began;
    p->sum.measures.phases[phase].seconds += seconds;
    if (p->role == PSI_CLIENT) profile->nanoseconds[PSI_IN_WAITING] += (uint64_t)(seconds * 1e9);
    return PSI_OK;
}

/* ---- The runs ---- */

static psi_status meet(player *p, psi_result **out, const psi_set *asked, uint64_t slots,
                       psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_connection *connection;
    PSI_TRY(next_connection(&connection, p->venue, &scratch, err));
    if (p->role == PSI_SERVER) return psi_serve_db(connection, out, p->db, p->cfg, err);
    return asked ? psi_query_with(connection, out, p->state, asked, p->cfg, err)
                 : psi_prepare(connection, out, p->state, slots, p->cfg, err);
}

/* With a phase, all of the run counts for that one. */
static void add_up(psi_report *sum, const psi_report *run, const psi_phase *all_for) {
    psi_measures *to = &sum->measures;
    const psi_measures *from = &run->measures;
    for (size_t i = 0; i < PSI_PHASES; i++) {
        to->phases[all_for ? *all_for : i].seconds += from->phases[i].seconds;
        to->phases[all_for ? *all_for : i].bytes += from->phases[i].bytes;
        psi_profile_add(&to->phases[all_for ? *all_for : i].profile, &from->phases[i].profile);
    }
    for (size_t i = 0; !all_for && i < PSI_STEPS; i++) to->steps[i] += from->steps[i];
    for (size_t role = 0; role < 2; role++) sum->bytes_sent[role] += run->bytes_sent[role];
    to->rounds += from->rounds;
    to->storage = psi_max(to->storage, from->storage);
    to->service.whole |= from->service.whole;
    to->service.added += from->service.added;
    to->service.slots_made += from->service.slots_made;
}

static psi_status prepare(player *p, uint64_t slots, const psi_phase *all_for, psi_error *err) {
    psi_result *result;
    PSI_TRY(meet(p, &result, NULL, slots, err));
    add_up(&p->sum, &result->report, all_for);
    psi_result_free(result);
    return PSI_OK;
}

static psi_status play(player *p, psi_result **out, psi_error *err) {
    if (p->role == PSI_CLIENT) PSI_TRY(open_state(&p->state, p->arena, p->path, err));
    const double cpu_began = psi_clock(CLOCK_PROCESS_CPUTIME_ID);
    PSI_TRY(interlude(p, PSI_SETUP, build, err));
    PSI_TRY(prepare(p, p->plan->prepared, NULL, err));
    if (p->plan->updates > 0) {
        PSI_TRY(interlude(p, PSI_UPDATE, add, err));
        PSI_TRY(prepare(p, 0, &(psi_phase){PSI_UPDATE}, err));
    }
    PSI_TRY(meet(p, out, p->set, 0, err));

    psi_report *report = &(*out)->report;
    add_up(report, &p->sum, NULL);
    report->cpu_seconds = psi_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_began;
    psi_measure(&report->measures, "prepared", (double)p->plan->prepared);
    psi_measure(&report->measures, "updates", (double)p->plan->updates);
    return PSI_OK;
}

psi_status play_lifetime(psi_result **out, venue *v, psi_role role, const psi_set *set,
                         const psi_config *cfg, const lifetime *plan, psi_error *err) {
    player p = {.venue = v, .role = role, .set = set, .cfg = cfg, .plan = plan};
    PSI_SCRATCH(arena);
    psi_connection *connection;
    *out = NULL;
    p.arena = &arena;
    (void)snprintf(p.path, sizeof p.path, "%s/%s", plan->folder, psi_role_names[role]);
    PSI_TRY(next_connection(&connection, v, &arena, err));
    PSI_TRY(psi_channel_new(&p.cues, &arena, psi_socket_stream(&connection->socket),
                            psi_role_names[!role], cfg->timeout, err));
    const psi_status status = play(&p, out, err);
    psi_channel_close(p.cues, status == PSI_OK ? NULL : err->message);
    return status;
}
