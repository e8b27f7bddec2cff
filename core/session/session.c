#include "session/session.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/secret.h"
#include "session/machine.h"

typedef struct session {
    psi_run run;
    psi_role role;
    const psi_config *cfg;
    psi_agreement agreed;
    psi_result *result;
    psi_arena *kept; /* owns the result until the run has succeeded */
} session;

static void report_progress(void *context, uint64_t bytes) {
    const session *s = context;
    const uint64_t expected = s->run.expected_bytes;
    s->cfg->report_progress(s->cfg->progress_context, psi_phase_names[s->run.phase],
                            expected ? (double)psi_min(bytes, expected) / (double)expected : 0);
}

/* Copies the flags of distinct items to the positions where they stood. */
static psi_status spread_matches_vartime(psi_result *result, psi_arena *arena, const psi_set *set,
                                         psi_error *err) {
    uint64_t matches = 0;
    for (size_t i = 0; i < set->size; i++) matches += result->matched[i];
    result->report.matches = matches;
    result->positions = set->positions;
    result->matched_at = result->matched;
    if (!set->item_at) return PSI_OK;
    PSI_TRY(PSI_NEW(arena, result->matched_at, set->positions, err));
    for (size_t i = 0; i < set->positions; i++)
        result->matched_at[i] = result->matched[set->item_at[i]];
    return PSI_OK;
}

static psi_status converse(session *s, psi_error *err) {
    psi_run *run = &s->run;
    PSI_TRY(psi_handshake(&run->party, &s->agreed, s->role, run->set->size, s->cfg, err));
    PSI_TRY(psi_pool_new(&run->party.pool, run->party.arena, s->cfg->threads, err));
    const psi_protocol *protocol = s->agreed.protocol;
    run->server_size = (size_t)s->agreed.sizes[PSI_SERVER];
    run->client_size = (size_t)s->agreed.sizes[PSI_CLIENT];
    run->options = s->agreed.options;
    for (size_t i = 0; i < psi_option_count(protocol); i++)
        psi_note(run, protocol->options[i].name, run->options[i]);

    if (s->role == PSI_CLIENT) PSI_TRY(PSI_NEW(s->kept, s->result->matched, run->client_size, err));
    run->matched = s->result->matched;
    PSI_TRY(s->role == PSI_SERVER ? protocol->serve(run, err) : protocol->query(run, err));
    psi_enter(run, run->phase);
    return PSI_OK;
}

/* What the peer is told of a failure. A message about its own conduct holds nothing of ours. */
static const char *reason_for(psi_status status, const psi_error *err) {
    switch (status) {
    case PSI_OK: return NULL;
    case PSI_ERR_PEER: return err->message;
    case PSI_ERR_MEMORY: return "it ran out of memory";
    default: return "it failed on its own side";
    }
}

static void fill_report(psi_report *report, const session *s, double cpu_began) {
    const psi_traffic traffic = psi_channel_traffic(s->run.party.ch);
    report->role = s->role;
    report->measures = s->run.measures;
    report->link = s->agreed.link;
    memcpy(report->sizes, s->agreed.sizes, sizeof report->sizes);
    report->bytes_sent[s->role] = traffic.sent;
    report->bytes_sent[!s->role] = traffic.received;
    report->tls = psi_tls_wanted(&s->cfg->tls);
    report->threads = s->cfg->threads;
    report->cpu_seconds = psi_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_began;
    report->peak_memory = psi_peak_memory();
    (void)snprintf(report->protocol, sizeof report->protocol, "%s", s->agreed.protocol->name);
    (void)snprintf(report->backend, sizeof report->backend, "%s", s->cfg->backend.name);
    (void)snprintf(report->variant, sizeof report->variant, "%s", s->cfg->backend.variant);
}

psi_status psi_session_run(psi_stream stream, psi_result **out, psi_role role, const psi_set *set,
                           const psi_config *cfg, const psi_rng *rng, psi_error *err) {
    PSI_SCRATCH(kept);
    PSI_SCRATCH(arena);
    const double cpu_began = psi_clock(CLOCK_PROCESS_CPUTIME_ID);
    session s = {.run = {.party = {.arena = &arena, .be = &cfg->backend, .rng = rng},
                         .set = set,
                         .phase_began = psi_now()},
                 .role = role,
                 .cfg = cfg,
                 .kept = &kept};
    *out = NULL;
    if (role == PSI_SERVER) PSI_TRY(psi_config_check(cfg, psi_config_protocol(cfg), err));
    PSI_TRY(PSI_NEW(&kept, s.result, 1, err));
    PSI_TRY(
        psi_channel_new(&s.run.party.ch, &arena, stream, psi_role_names[!role], cfg->timeout, err));
    if (cfg->report_progress) psi_channel_observe(s.run.party.ch, report_progress, &s);

    const psi_status status = converse(&s, err);
    psi_wipe_stack();
    psi_channel_close(s.run.party.ch, reason_for(status, err));
    PSI_TRY(status);

    psi_result *result = s.result;
    const psi_report *reports[2] = {0};
    reports[role] = &result->report;
    fill_report(&result->report, &s, cpu_began);
    if (role == PSI_CLIENT) PSI_TRY(spread_matches_vartime(result, &kept, set, err));
    PSI_TRY(psi_record_format(&result->record, &kept, reports, PSI_UNCHECKED, err));
    psi_arena_adopt(&result->arena, &kept);
    *out = result;
    return PSI_OK;
}

bool psi_result_has(const psi_result *result, size_t position) {
    return position < result->positions && result->matched_at[position];
}

uint64_t psi_result_matches(const psi_result *result) { return result->report.matches; }
const char *psi_result_record(const psi_result *result) { return result->record; }

void psi_result_free(psi_result *result) {
    if (result) psi_arena_release(&result->arena);
}

void psi_release_result(void *result) { psi_result_free(result); }
