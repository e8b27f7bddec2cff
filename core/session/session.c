#include "session/session.h"

#include "accel/profiler.h"
#include "base/available_memory.h"
#include "base/clock.h"
#include "base/secret.h"
#include "net/metered.h"
#include "session/fit.h"
#include "session/machine.h"

typedef struct session {
    psi_run run;
    const psi_party_input *part;
    const psi_config *cfg;
    psi_agreement agreed;
    psi_result *result;
    uint64_t working_memory;
    psi_error refusal; /* for the peer, if that much cannot be had */
} session;

static void report_progress(void *context, uint64_t bytes) {
    const session *s = context;
    const uint64_t expected = s->run.expected_bytes;
    s->cfg->report_progress(s->cfg->progress_context, psi_phase_names[s->run.phase],
                            expected ? (double)psi_min(bytes, expected) / (double)expected : 0);
}

static psi_status index_matches(psi_result *result, psi_arena *arena, const psi_set *set,
                                psi_error *err) {
    uint64_t matches = 0;
    for (size_t i = 0; i < set->size; i++) matches += result->matched[i];
    result->report.matches += matches;
    result->positions = set->positions;
    if (!set->item_at) return PSI_OK;
    PSI_TRY(PSI_NEW(arena, result->item_at, set->positions, err));
    memcpy(result->item_at, set->item_at, set->positions * sizeof *set->item_at);
    return PSI_OK;
}

static psi_status begin_with_state(psi_run *run, const psi_party_input *part, psi_error *err) {
    PSI_TRY(psi_state_begin(part->state, run->views, run->party.arena,
                            part->set ? part->set->size : 0, err));
    if (part->slots > psi_slots_left(part->state->header.sync.precomputations))
        psi_state_free_a_place(part->state);
    run->sync = part->state->header.sync;
    return PSI_OK;
}

static void note_options(psi_run *run) {
    for (size_t i = 0; i < psi_option_count(run->protocol); i++) {
        const psi_option *option = &run->protocol->options[i];
        if (option->choices)
            psi_note_word(run, option->name, psi_option_show(option, run->options[i]).text);
        else
            psi_note(run, option->name, run->options[i]);
    }
}

/* The peer hears what is needed, which follows from the hellos. What there is would tell on this
 * machine's other work. */
static psi_status require_memory(session *s, psi_error *err) {
    s->working_memory = psi_working_memory(&s->run, s->part->role, s->cfg->threads);
    if (psi_require_party_fits(s->part->role, s->working_memory, err) == PSI_OK) return PSI_OK;
    return psi_fail(&s->refusal, PSI_ERR_MEMORY, "it would run out of memory, as it needs %s",
                    psi_format_size(s->working_memory).text);
}

static psi_status converse(session *s, psi_error *err) {
    psi_run *run = &s->run;
    const bool serving = s->part->role == PSI_SERVER;
    if (s->part->state) PSI_TRY(begin_with_state(run, s->part, err));
    PSI_TRY(psi_handshake(run, &s->agreed, s->part, s->cfg, err));
    PSI_TRY(require_memory(s, err));
    PSI_TRY(psi_pool_new(&run->party.pool, run->party.arena, s->cfg->threads, err));
    note_options(run);
    /* A prepared client may have no base phase to count the handshake in. */
    if (run->stored && run->stateful && !run->preparing) run->phase = PSI_ONLINE;

    if (!serving && run->set)
        PSI_TRY(PSI_NEW(run->kept, s->result->matched, run->client_size, err));
    run->matched = s->result->matched;
    PSI_TRY(serving ? run->protocol->serve(run, err) : run->protocol->query(run, err));
    psi_enter(run, run->phase);
    return PSI_OK;
}

/* What the peer is told of a failure. A message about its own conduct holds nothing of ours. */
static const char *reason_for(const session *s, psi_status status, const psi_error *err) {
    switch (status) {
    case PSI_OK: return NULL;
    case PSI_ERR_PEER: return err->message;
    case PSI_ERR_MEMORY:
        return s->refusal.status == PSI_OK ? "it ran out of memory" : s->refusal.message;
    default: return "it failed on its own side";
    }
}

static void fill_report(psi_report *report, const session *s, double cpu_began) {
    const psi_traffic traffic = psi_channel_traffic(s->run.party.ch);
    const psi_role role = s->part->role;
    report->role = role;
    report->op = s->run.op;
    report->matches = s->run.count;
    report->measures = s->run.measures;
    report->link = s->agreed.link;
    report->sizes[PSI_SERVER] = s->run.server_size;
    report->sizes[PSI_CLIENT] = s->run.client_size;
    report->bytes_sent[role] = traffic.sent;
    report->bytes_sent[!role] = traffic.received;
    report->tls = psi_tls_wanted(&s->cfg->tls);
    report->threads = s->cfg->threads;
    report->cpu_seconds = psi_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_began;
    report->peak_memory = psi_peak_memory();
    report->planned_memory =
        s->working_memory + (s->run.set ? (uint64_t)s->run.set->size * sizeof(psi_block) : 0);
    psi_write_name(report->protocol, s->run.protocol->name);
    psi_write_name(report->backend, s->cfg->backend.name);
    psi_write_name(report->variant, s->cfg->backend.variant);
}

static psi_status check_part(const psi_party_input *part, const psi_config *cfg, psi_error *err) {
    const psi_protocol *protocol = psi_config_protocol(cfg);
    if (part->role == PSI_CLIENT) return psi_config_check_client(cfg, err);
    PSI_TRY(psi_config_check(cfg, protocol, err));
    if (!part->set) return PSI_OK;
    if (cfg->keys.keeping && !part->set->keys.bytes)
        return psi_fail(err, PSI_ERR_USAGE, "a union needs a set that psi_set_new_as made for one");
    return psi_config_check_labels(cfg, protocol, part->set->labels.bytes, err);
}

psi_status psi_session_run(psi_stream stream, psi_result **out, const psi_party_input *part,
                           const psi_config *cfg, const psi_rng *rng, psi_error *err) {
    PSI_SCRATCH(kept);
    PSI_SCRATCH(arena);
    const psi_role role = part->role;
    const double cpu_began = psi_clock(CLOCK_PROCESS_CPUTIME_ID);
    session s = {.run = {.party = {.arena = &arena, .be = &cfg->backend, .rng = rng},
                         .set = part->set,
                         .kept = &kept,
                         .measures.profiled = cfg->profile,
                         .db = part->db,
                         .budget = cfg->budget,
                         .client = part->peer,
                         .state = part->state,
                         .phase_began = psi_now()},
                 .part = part,
                 .cfg = cfg};
    *out = NULL;
    PSI_TRY(check_part(part, cfg, err));
    PSI_TRY(PSI_NEW(&kept, s.result, 1, err));
    if (cfg->profile) PSI_TRY(psi_profile_kernels(&s.run.party.be, &arena, err));
    PSI_TRY(psi_channel_new(&s.run.party.ch, &arena,
                            cfg->profile ? psi_metered_stream(&stream) : stream,
                            psi_role_names[!role], cfg->timeout, err));
    if (cfg->report_progress) psi_channel_observe(s.run.party.ch, report_progress, &s);

    const psi_status status = converse(&s, err);
    psi_wipe_stack();
    psi_channel_close(s.run.party.ch, reason_for(&s, status, err));
    PSI_TRY(status);

    psi_result *result = s.result;
    const psi_report *reports[2] = {0};
    reports[role] = &result->report;
    fill_report(&result->report, &s, cpu_began);
    result->texts = s.run.texts;
    if (result->matched) PSI_TRY(index_matches(result, &kept, part->set, err));
    PSI_TRY(psi_record_format(&result->record, &kept, reports, PSI_UNCHECKED, err));
    psi_arena_adopt(&result->arena, &kept);
    *out = result;
    return PSI_OK;
}

static size_t item_at(const psi_result *result, size_t position) {
    return result->item_at ? result->item_at[position] : position;
}

/* A position that was skipped finds the zero past the last flag. */
bool psi_result_has(const psi_result *result, size_t position) {
    return position < result->positions && result->matched[item_at(result, position)];
}

psi_item psi_result_label(const psi_result *result, size_t position) {
    if (!result->texts.bytes || !psi_result_has(result, position)) return (psi_item){0};
    const psi_text label = psi_texts_at(result->texts, item_at(result, position));
    return (psi_item){label.bytes, label.size};
}

uint64_t psi_result_item_count(const psi_result *result) {
    return result->report.op == PSI_UNION_OP && result->texts.bytes ? psi_texts_count(result->texts)
                                                                    : 0;
}

psi_item psi_result_item(const psi_result *result, size_t i) {
    if (i >= psi_result_item_count(result)) return (psi_item){0};
    const psi_text item = psi_texts_at(result->texts, i);
    return (psi_item){item.bytes, item.size};
}

uint64_t psi_result_matches(const psi_result *result) { return result->report.matches; }
const char *psi_result_record(const psi_result *result) { return result->record; }

void psi_result_free(psi_result *result) {
    if (result) psi_arena_release(&result->arena);
}

void psi_release_result(void *result) { psi_result_free(result); }
