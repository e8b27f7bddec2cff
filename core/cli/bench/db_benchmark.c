#include "cli/bench/db_benchmark.h"

#include "accel/profiler.h"
#include "base/clock.h"
#include "net/connection.h"

psi_status next_connection(psi_connection **out, endpoint *e, psi_arena *arena, psi_error *err) {
    if (e->made) {
        *out = *e->made++;
        return PSI_OK;
    }
    PSI_TRY(connect_to_peer(out, e->listener, e->args, err));
    return psi_defer(arena, psi_release_connection, *out, err);
}

typedef struct party {
    endpoint *endpoint;
    psi_role role;
    const psi_set *set;
    const psi_config *cfg;
    const db_benchmark *plan;
    psi_arena *arena;
    psi_channel *sync_channel; /* beside the runs' own connections, and no part of their traffic */
    char path[4096];
    psi_db *db;
    psi_state *state;
    psi_report sum;
} party;

/* ---- What the server does alone, while the client waits ---- */

static psi_set slice_of(const psi_set *set, size_t first, size_t n) {
    return (psi_set){.items = set->items + first,
                     .size = n,
                     .positions = n,
                     .form = set->form,
                     .labels = set->labels,
                     .first_label = first};
}

static psi_status build(party *p, const psi_config *cfg, psi_error *err) {
    const psi_set early = slice_of(p->set, 0, p->set->size - (size_t)p->plan->updates);
    PSI_TRY(psi_db_build_timed(p->path, &(uint64_t){0}, p->sum.measures.steps,
                               &(psi_item_source){.set = &early}, cfg, err));
    PSI_TRY(psi_db_open(&p->db, p->path, err));
    return psi_defer(p->arena, psi_release_db, p->db, err);
}

static psi_status add(party *p, const psi_config *cfg, psi_error *err) {
    const size_t n = (size_t)p->plan->updates;
    const psi_set late = slice_of(p->set, p->set->size - n, n);
    return psi_db_add(p->db, &(uint64_t){0}, &late, cfg, err);
}

typedef psi_status server_step(party *p, const psi_config *cfg, psi_error *err);

static psi_status work_alone(party *p, psi_profile *profile, server_step *work, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_config cfg = *p->cfg;
    const psi_backend *be = &p->cfg->backend;
    if (cfg.profile) PSI_TRY(psi_profile_kernels(&be, &scratch, err));
    cfg.backend = *be;
    PSI_TRY(work(p, &cfg, err));
    psi_meter_drain(profile);
    return PSI_OK;
}

static psi_status run_server_step(party *p, psi_phase phase, server_step *work, psi_error *err) {
    const uint64_t ours[2] = {p->plan->prepared, p->plan->updates};
    uint64_t theirs[2];
    PSI_TRY(psi_send(p->sync_channel, ours, sizeof ours, err));
    PSI_TRY(psi_recv(p->sync_channel, theirs, sizeof theirs, err));
    if (memcmp(ours, theirs, sizeof ours) != 0)
        return psi_fail(err, PSI_ERR_PEER, "the %s was given another --prepared or --updates",
                        psi_role_names[!p->role]);

    const double began = psi_now();
    psi_profile *profile = &p->sum.measures.phases[phase].profile;
    if (p->role == PSI_SERVER) PSI_TRY(work_alone(p, profile, work, err));
    PSI_TRY(p->role == PSI_SERVER ? psi_send(p->sync_channel, "", 1, err)
                                  : psi_recv(p->sync_channel, &(char){0}, 1, err));
    const double seconds = psi_now() - began;
    p->sum.measures.phases[phase].seconds += seconds;
    if (p->role == PSI_CLIENT) profile->nanoseconds[PSI_IN_WAITING] += (uint64_t)(seconds * 1e9);
    return PSI_OK;
}

/* ---- The runs ---- */

static psi_status run_once(party *p, psi_result **out, const psi_set *asked, uint64_t slots,
                           psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_connection *connection;
    PSI_TRY(next_connection(&connection, p->endpoint, &scratch, err));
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

static psi_status prepare(party *p, uint64_t slots, const psi_phase *all_for, psi_error *err) {
    psi_result *result;
    PSI_TRY(run_once(p, &result, NULL, slots, err));
    add_up(&p->sum, &result->report, all_for);
    psi_result_free(result);
    return PSI_OK;
}

static psi_status run_all(party *p, psi_result **out, psi_error *err) {
    if (p->role == PSI_CLIENT) PSI_TRY(psi_state_open(&p->state, p->path, err));
    PSI_TRY(psi_defer(p->arena, psi_release_state, p->state, err));
    const double cpu_began = psi_clock(CLOCK_PROCESS_CPUTIME_ID);
    PSI_TRY(run_server_step(p, PSI_SETUP, build, err));
    PSI_TRY(prepare(p, p->plan->prepared, NULL, err));
    if (p->plan->updates > 0) {
        PSI_TRY(run_server_step(p, PSI_UPDATE, add, err));
        PSI_TRY(prepare(p, 0, &(psi_phase){PSI_UPDATE}, err));
    }
    PSI_TRY(run_once(p, out, p->set, 0, err));

    psi_report *report = &(*out)->report;
    add_up(report, &p->sum, NULL);
    report->cpu_seconds = psi_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_began;
    psi_add_number(&report->measures.parameters, "prepared", (double)p->plan->prepared);
    psi_add_number(&report->measures.parameters, "updates", (double)p->plan->updates);
    return psi_values_check(&report->measures.parameters, "the record's parameters", err);
}

psi_status run_db_benchmark(psi_result **out, endpoint *e, psi_role role, const psi_set *set,
                            const psi_config *cfg, const db_benchmark *plan, psi_error *err) {
    party p = {.endpoint = e, .role = role, .set = set, .cfg = cfg, .plan = plan};
    PSI_SCRATCH(arena);
    psi_connection *connection;
    *out = NULL;
    p.arena = &arena;
    (void)snprintf(p.path, sizeof p.path, "%s/%s", plan->folder, psi_role_names[role]);
    PSI_TRY(next_connection(&connection, e, &arena, err));
    PSI_TRY(psi_channel_new(&p.sync_channel, &arena, psi_socket_stream(&connection->socket),
                            psi_role_names[!role], cfg->timeout, err));
    const psi_status status = run_all(&p, out, err);
    psi_channel_close(p.sync_channel, status == PSI_OK ? NULL : err->message);
    return status;
}
