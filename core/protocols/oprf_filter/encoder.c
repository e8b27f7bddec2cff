#include "protocols/oprf_filter/encoder.h"

#include "protocols/oprf_filter/changes.h"
#include "sort/sorter.h"

enum { PIECE = 4096 }; /* values */

psi_publication psi_publication_of(const psi_encoder *e, uint64_t items, uint64_t capacity) {
    const psi_oprf *oprf = e->side.oprf;
    const psi_filter filter = psi_filter_plan(e->kind, capacity, e->rate);
    if (oprf->finish)
        return (psi_publication){filter, items, items * oprf->value_size, PIECE * oprf->value_size};
    return (psi_publication){filter, items, psi_filter_size(&filter), (size_t)filter.shard_size};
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
    const size_t room = (size_t)psi_min(most + 1, items_at_once(oprf, psi_pool_size(pool)));
    psi_sorter *sorter;
    psi_block *in;
    uint8_t *out;
    PSI_TRY(psi_sorter_new(&sorter, arena, pool, folder, oprf->value_size, err));
    PSI_TRY(PSI_NEW(&scratch, in, room, err));
    PSI_TRY(PSI_NEW(&scratch, out, room * oprf->value_size, err));

    for (size_t n = room; n == room;) {
        psi_begin_step(e->run, PSI_STORING);
        PSI_TRY(items.read(items.context, in, room, &n, err));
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

psi_status psi_publish(psi_encoder *e, const psi_publication *p, psi_reader values, psi_sink pieces,
                       psi_error *err) {
    psi_begin_step(e->run, PSI_FILTERING);
    if (e->side.oprf->finish) return psi_reader_drain(values, PIECE, pieces, err);
    return psi_filter_build_vartime(&p->filter, e->side.party->pool, values, pieces, err);
}

static psi_status finish_piece(psi_encoder *e, psi_sorter *sorter, psi_block *tags,
                               const void *values, size_t n, psi_error *err) {
    psi_begin_step(e->run, PSI_ENCRYPTION);
    PSI_TRY(e->side.oprf->finish(&e->side, tags, values, n, err));
    psi_begin_step(e->run, PSI_FILTERING);
    return psi_sorter_add(sorter, tags, n, err);
}

psi_status psi_receive_filter(psi_encoder *e, const psi_publication *p, const char *folder,
                              psi_sink shards, psi_error *err) {
    const psi_party *party = e->side.party;
    const psi_oprf *oprf = e->side.oprf;
    PSI_SCRATCH(scratch);
    psi_sorter *sorter = NULL;
    psi_block *tags = NULL;
    uint8_t *piece;
    PSI_TRY(PSI_NEW(&scratch, piece, psi_min(p->piece, p->size), err));
    if (oprf->finish) {
        PSI_TRY(psi_sorter_new(&sorter, &scratch, party->pool, folder, sizeof *tags, err));
        PSI_TRY(PSI_NEW(&scratch, tags, psi_min(PIECE, p->items), err));
    }

    for (uint64_t at = 0; at < p->size; at += p->piece) {
        const size_t size = (size_t)psi_min(p->size - at, p->piece);
        psi_begin_step(e->run, PSI_TRANSFER);
        PSI_TRY(psi_recv(party->ch, piece, size, err));
        PSI_TRY(sorter ? finish_piece(e, sorter, tags, piece, size / oprf->value_size, err)
                       : shards.put(shards.context, piece, size, err));
    }
    if (!sorter) return PSI_OK;

    psi_reader sorted;
    PSI_TRY(psi_sorter_read(sorter, &sorted, err));
    return psi_filter_build_vartime(&p->filter, party->pool, sorted, shards, err);
}
