#include "protocols/oprf_filter/oprf_filter.h"

#include <inttypes.h>
#include <math.h>

#include "oprf/precomputation.h"

/* Bytes of slots that a client holds at once, whatever the server asks: a 32-bit one must cope. */
enum { MAX_BATCH_SIZE = 1 << 29 };

const char *const psi_filter_names[] = {[PSI_FILTER_CUCKOO] = "cuckoo",
                                        [PSI_FILTER_BLOOM] = "bloom",
                                        [PSI_FILTER_COUNTING] = "counting",
                                        NULL};
const char *const psi_adversary_names[] = {"semi-honest", "malicious", NULL};

psi_encoder psi_encoder_of_case(const psi_case *c) {
    const psi_oprf_choice *choice = c->protocol->family;
    psi_encoder e = {.side = choice->choose(c->options),
                     .kind = (psi_filter_kind)c->options[PSI_FILTER],
                     .rate = c->options[PSI_FPR]};
    e.side.batch = (size_t)c->options[PSI_BATCH];
    return e;
}

psi_encoder psi_encoder_of(psi_run *run) {
    const psi_case c = psi_case_of(run);
    psi_encoder e = psi_encoder_of_case(&c);
    e.run = run;
    e.side.party = &run->party;
    return e;
}

psi_payload psi_flow_traffic(const psi_case *c) {
    const psi_encoder e = psi_encoder_of_case(c);
    return (psi_payload){{[PSI_BASE] = c->client_size * e.side.oprf->slot_traffic,
                          [PSI_SETUP] = psi_publication_of(&e, c->server_size, c->server_size).size,
                          [PSI_ONLINE] = c->client_size * e.side.oprf->query_traffic}};
}

void psi_flow_summarize(FILE *file, const psi_case *c, const psi_measures *m, psi_role role) {
    const psi_service *s = &m->service;
    if (role == PSI_SERVER) return;
    if (s->new_key)
        (void)fputs("the server has a new key, so the old filter and slots were dropped\n", file);
    if (s->added + s->removed > 0)
        (void)fprintf(file, "updated the filter: %" PRIu64 " added, %" PRIu64 " removed\n",
                      s->added, s->removed);
    if (c->stateful && !c->preparing && s->slots_taken < c->client_size && s->slots_made > 0)
        (void)fprintf(file,
                      "the prepared slots ran out, so %" PRIu64
                      " more were prepared now; psi prepare does that ahead of time\n",
                      c->client_size - s->slots_taken);
    else if (c->stateful && s->slots_made + s->slots_taken + s->slots_left > 0)
        (void)fprintf(file, "%" PRIu64 " prepared slots are left\n", s->slots_left);
    if (m->false_positive_bound > 0.01)
        (void)fprintf(file,
                      "warning: at the server's fpr of %g, up to %.2g matches are expected to be "
                      "false\n",
                      m->filter_rate, m->filter_rate * (double)c->client_size);
}

psi_status psi_flow_new(psi_oprf_filter **out, psi_run *run, psi_error *err) {
    PSI_TRY(PSI_NEW(run->party.arena, *out, 1, err));
    psi_oprf_filter *f = *out;
    f->run = run;
    f->encoder = psi_encoder_of(run);
    psi_oprf_side *side = &f->encoder.side;
    side->batch = (size_t)psi_min(side->batch, psi_max(run->client_size, 1));
    side->batch = (size_t)psi_min(side->batch, MAX_BATCH_SIZE / psi_max(side->oprf->slot_size, 1));
    return PSI_OK;
}

static uint64_t count_fresh(const psi_oprf_filter *f) {
    const psi_run *run = f->run;
    uint64_t covered = 0;
    for (size_t i = 0; i < PSI_MAX_PRECOMPUTATIONS; i++)
        covered += run->preparing ? run->sync.precomputations[i].count - f->ranges[i].first
                                  : f->ranges[i].count;
    if (run->preparing && !f->encoder.side.oprf->slot_size) return 0;
    return run->client_size - psi_min(covered, run->client_size);
}

void psi_flow_plan(psi_oprf_filter *f) {
    psi_run *run = f->run;
    const psi_setup_header *g = &f->setup;
    const psi_oprf *oprf = f->encoder.side.oprf;
    const uint64_t asked = run->preparing ? 0 : run->client_size;
    run->server_size = (size_t)g->items;
    f->publication = psi_publication_of(&f->encoder, g->items,
                                        run->stored ? psi_stored_capacity(g->items) : g->items);
    f->fresh = count_fresh(f);
    run->expected_bytes =
        (g->whole ? f->publication.size : (g->added + g->removed) * oprf->value_size) +
        f->fresh * oprf->slot_traffic + asked * oprf->query_traffic;

    psi_measures *m = &run->measures;
    psi_note(run, "security_bits", oprf->security_bits);
    m->security_bits = oprf->security_bits;
    m->filter_rate = f->encoder.rate;
    m->false_positive_bound = fmin(f->encoder.rate * (double)asked, 1);
    m->service = (psi_service){.version = g->version.number,
                               .added = g->added,
                               .removed = g->removed,
                               .budget_left = g->budget_left,
                               .slots_made = oprf->slot_size ? f->fresh : 0,
                               .slots_taken = run->preparing ? 0 : asked - f->fresh,
                               .whole = g->whole};
}

static psi_status request_batch(psi_oprf_filter *f, psi_lookahead role, uint64_t done, uint64_t all,
                                psi_error *err) {
    if (done >= all || f->run->preparing) return PSI_OK;
    psi_enter(f->run, PSI_ONLINE);
    return role.requests(role.context, done, psi_next_batch(f, done, all), err);
}

psi_status psi_look_ahead_in_leg(psi_oprf_filter *f, psi_lookahead role, uint64_t done,
                                 uint64_t all, psi_error *err) {
    if (!psi_slots_are_ots(f->encoder.side.oprf)) return PSI_OK;
    if (done == 0) PSI_TRY(request_batch(f, role, 0, all, err));
    return request_batch(f, role, done + f->encoder.side.batch, all, err);
}

/* An order's proof comes before its requests, so where there is one, only the order goes ahead. */
psi_status psi_look_ahead(psi_oprf_filter *f, psi_lookahead role, uint64_t done, psi_error *err) {
    const psi_oprf_side *side = &f->encoder.side;
    const uint64_t next = done + side->batch;
    if (done == 0 || side->malicious) PSI_TRY(request_batch(f, role, done, f->fresh, err));
    psi_enter(f->run, PSI_BASE);
    if (next < f->fresh) PSI_TRY(role.order(side, psi_next_batch(f, next, f->fresh), err));
    if (!side->malicious) PSI_TRY(request_batch(f, role, next, f->fresh, err));
    psi_enter(f->run, PSI_BASE);
    return PSI_OK;
}

static psi_status begin_queries(psi_oprf_filter *f, const psi_block *items, uint64_t end,
                                psi_error *err) {
    psi_oprf_side *side = &f->encoder.side;
    const uint64_t all = side->oprf->post_query && !f->run->preparing ? f->run->client_size : 0;
    const psi_phase phase = f->run->phase;
    while (f->begun < psi_min(end, all)) {
        const size_t n = psi_next_batch(f, f->begun, all);
        psi_enter(f->run, PSI_ONLINE);
        PSI_TRY(items ? side->oprf->post_query(side, items + f->begun, n, err)
                      : side->oprf->expect_query(side, n, err));
        psi_enter(f->run, phase);
        f->begun += n;
    }
    return PSI_OK;
}

/* A client that has a key of its own learns from the grant whether that still holds. */
psi_status psi_query_at_once(psi_oprf_filter *f, const psi_block *items, psi_error *err) {
    return begin_queries(f, items, f->encoder.side.oprf->finish ? 0 : f->encoder.side.batch, err);
}

psi_status psi_query_ahead(psi_oprf_filter *f, const psi_block *items, uint64_t done,
                           psi_error *err) {
    return begin_queries(f, items, done + 2 * (uint64_t)f->encoder.side.batch, err);
}
