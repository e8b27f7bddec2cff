/* Batches, and the client's messages that run one batch ahead so that the link does not idle. What
 * the client posts early, the server expects at the same point. The PRF's own functions then skip
 * that message. RSA has none that can go early. */
#include "oprf/precomputation.h"
#include "protocols/oprf_filter/oprf_filter.h"

static psi_batch batch_at(const psi_oprf_filter *f, size_t source, uint64_t done, size_t item) {
    const psi_slot_range range =
        source == PSI_FRESH ? (psi_slot_range){0, f->fresh} : f->reply.ranges[source];
    return (psi_batch){source, done, range.first + done, item,
                       (size_t)psi_min(range.count - done, f->side->batch)};
}

/* From the same source, and so empty after its last. */
static psi_batch following(const psi_oprf_filter *f) {
    const psi_batch *b = &f->batch;
    return batch_at(f, b->source, b->done + b->n, b->item + b->n);
}

bool psi_next_batch(psi_oprf_filter *f) {
    psi_batch b = following(f);
    while (b.n == 0 && b.source < PSI_FRESH) b = batch_at(f, b.source + 1, 0, b.item);
    f->batch = b;
    return b.n > 0;
}

static psi_status post_or_expect(const psi_oprf_filter *f, psi_batch b, psi_error *err) {
    const psi_oprf *oprf = f->side->oprf;
    if (f->role == PSI_SERVER)
        return (oprf->expect_query ? oprf->expect_query : psi_expect_corrections)(f->side, b.n,
                                                                                  err);
    const psi_block *items = f->run->set->items + b.item;
    if (oprf->post_query) return oprf->post_query(f->side, items, b.n, err);
    const psi_view *file =
        b.source == PSI_FRESH ? NULL : &f->run->views[PSI_STATE_SLOTS + b.source];
    return psi_post_corrections(f->side, items, file, b.slot, b.n, err);
}

/* Starts the batch's online round trip, unless that has been done. */
static psi_status begin_query(psi_oprf_filter *f, psi_batch b, psi_error *err) {
    const psi_phase phase = f->run->phase;
    const bool can = f->side->oprf->post_query || psi_slots_are_ots(f->side->oprf);
    if (!can || f->run->preparing || b.item + b.n <= f->begun) return PSI_OK;
    f->begun = b.item + b.n;
    psi_enter(f->run, PSI_ONLINE);
    PSI_TRY(post_or_expect(f, b, err));
    psi_enter(f->run, phase);
    return PSI_OK;
}

/* A client that asks under a key of its own must first learn from the header whether that still
 * holds. */
psi_status psi_pipeline_start(psi_oprf_filter *f, psi_error *err) {
    if (!f->side->oprf->post_query || (f->side->oprf->finish && !f->side->reblinds)) return PSI_OK;
    const size_t n = (size_t)psi_min(f->run->client_size, f->side->batch);
    return begin_query(f, (psi_batch){.source = PSI_FRESH, .n = n}, err);
}

psi_status psi_pipeline_base(psi_oprf_filter *f, psi_error *err) {
    if (!psi_slots_are_ots(f->side->oprf)) return PSI_OK;
    const bool server = f->role == PSI_SERVER;
    const size_t next = following(f).n;
    PSI_TRY(server ? psi_precompute_verify(f->side, f->batch.n, err)
                   : psi_precompute_prove(f->side, err));
    PSI_TRY(begin_query(f, f->batch, err));
    if (next > 0)
        PSI_TRY((server ? psi_precompute_expect : psi_precompute_post)(f->side, next, err));
    return psi_pipeline_online(f, err);
}

/* Corrections for fresh OTs must follow their consistency check, if there is one. */
psi_status psi_pipeline_online(psi_oprf_filter *f, psi_error *err) {
    PSI_TRY(begin_query(f, f->batch, err));
    if (f->batch.source == PSI_FRESH && f->side->malicious) return PSI_OK;
    return begin_query(f, following(f), err);
}
