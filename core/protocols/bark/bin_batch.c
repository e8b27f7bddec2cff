#include "protocols/bark/bin_batch.h"

static size_t chunk_stride(const psi_bin_batch *b) {
    return (size_t)psi_min(PSI_CHUNK, b->bins) * b->row_size + PSI_SLACK;
}

size_t psi_bin_batch_capacity(const psi_bin_batch *b) {
    return (size_t)psi_min((uint64_t)psi_pool_size(b->party->pool) * PSI_CHUNK, b->bins);
}

psi_status psi_bin_batch_new(psi_bin_batch *out, const psi_party *party, size_t bins,
                             size_t row_size, uint32_t first_number, psi_error *err) {
    *out = (psi_bin_batch){party, bins, row_size, .number = first_number};
    const uint64_t chunks = psi_ceil_div(psi_bin_batch_capacity(out), PSI_CHUNK);
    return PSI_NEW(party->arena, out->rows, chunks * chunk_stride(out), err);
}

bool psi_bin_batch_next(psi_bin_batch *b) {
    b->first += b->count;
    b->count =
        (size_t)psi_min(psi_ceil_div(b->bins, PSI_CHUNK) - b->first, psi_pool_size(b->party->pool));
    if (b->count > 0) return true;
    b->number += (uint32_t)b->first;
    b->first = 0;
    return false;
}

psi_chunk psi_bin_batch_chunk(const psi_bin_batch *b, size_t i) {
    return (psi_chunk){.number = b->number + (uint32_t)(b->first + i),
                       .count = (size_t)psi_min(b->bins - (b->first + i) * PSI_CHUNK, PSI_CHUNK),
                       .u = b->rows + i * chunk_stride(b)};
}

psi_status psi_bin_batch_send(const psi_bin_batch *b, psi_error *err) {
    for (size_t i = 0; i < b->count; i++) {
        const psi_chunk chunk = psi_bin_batch_chunk(b, i);
        PSI_TRY(psi_send(b->party->ch, chunk.u, chunk.count * b->row_size, err));
    }
    return PSI_OK;
}

psi_status psi_bin_batch_recv(const psi_bin_batch *b, psi_error *err) {
    for (size_t i = 0; i < b->count; i++) {
        const psi_chunk chunk = psi_bin_batch_chunk(b, i);
        PSI_TRY(psi_recv(b->party->ch, chunk.u, chunk.count * b->row_size, err));
    }
    return PSI_OK;
}
