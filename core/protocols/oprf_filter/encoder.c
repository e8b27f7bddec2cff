#include "protocols/oprf_filter/encoder.h"

#include "protocols/oprf_filter/changes.h"
#include "sort/sorter.h"

enum { PIECE = 4096 }; /* values */

psi_setup_message psi_setup_message_of(const psi_encoder *e, uint64_t items, uint64_t capacity) {
    const psi_oprf *oprf = e->side.oprf;
    const psi_filter filter = psi_filter_plan(e->kind, capacity, e->rate);
    if (oprf->finish)
        return (psi_setup_message){filter, items * oprf->value_size, PIECE * oprf->value_size};
    return (psi_setup_message){filter, psi_filter_size(&filter), (size_t)filter.shard_size};
}

/* AES takes less time over a piece than a thread takes to wake, so each gets a huge page of
 * items, which it also has to itself when it first touches it. */
static uint64_t items_at_once(const psi_oprf *oprf, unsigned threads) {
    const bool aes = oprf == &psi_oprf_garbled || oprf == &psi_oprf_garbled_two_labels;
    return (uint64_t)PIECE * threads * (aes && threads > 1 ? 32 : 1);
}

psi_status psi_encode(psi_encoder *e, psi_reader *values, psi_arena *arena, const char *folder,
                      psi_reader items, uint64_t most, psi_error *err) {
    PSI_SCRATCH(scratch);
    const psi_oprf *oprf = e->side.oprf;
    psi_pool *pool = e->side.party->pool;
    const size_t capacity = (size_t)psi_min(most + 1, items_at_once(oprf, psi_pool_size(pool)));
    psi_sorter *sorter;
    psi_block *in;
    uint8_t *out;
    PSI_TRY(psi_sorter_new(&sorter, arena, pool, folder, oprf->value_size, err));
    PSI_TRY(PSI_NEW(&scratch, in, capacity, err));
    PSI_TRY(PSI_NEW(&scratch, out, capacity * oprf->value_size, err));

    for (size_t n = capacity; n == capacity;) {
        psi_begin_step(e->run, PSI_STORING);
        PSI_TRY(items.read(items.context, in, capacity, &n, err));
        if (n == 0) break;
        psi_begin_step(e->run, PSI_ENCRYPTION);
        PSI_TRY(oprf->evaluate(&e->side, out, in, n, err));
        psi_begin_step(e->run, PSI_FILTERING);
        PSI_TRY(psi_sorter_add(sorter, out, n, err));
        if (e->run->report_progress)
            e->run->report_progress(e->run->progress_context, "encrypt",
                                    (double)psi_sorter_count(sorter) / (double)most);
    }
    psi_begin_step(e->run, PSI_FILTERING);
    return psi_sorter_read(sorter, values, err);
}

psi_status psi_put_message(psi_encoder *e, const psi_setup_message *m, psi_reader values,
                           psi_sink pieces, psi_error *err) {
    psi_begin_step(e->run, PSI_FILTERING);
    if (e->side.oprf->finish) return psi_reader_drain(values, PIECE, pieces, err);
    return psi_filter_build_vartime(&m->filter, e->side.party->pool, values, pieces, err);
}
