#include "protocols/oprf_filter/changes.h"

psi_status psi_changes_new(psi_changes *out, psi_arena *arena, uint64_t capacity, size_t width,
                           psi_error *err) {
    *out = (psi_changes){{.width = width}, {.width = width}};
    PSI_TRY(PSI_NEW(arena, out->added.bytes, capacity * width, err));
    return PSI_NEW(arena, out->removed.bytes, capacity * width, err);
}

void psi_records_append(psi_records *to, const void *records, size_t n) {
    memcpy(to->bytes + to->count * to->width, records, n * to->width);
    to->count += n;
}

psi_status psi_changes_normalise(psi_changes *changes, psi_pool *pool, psi_error *err) {
    PSI_TRY(psi_records_sort_vartime(pool, changes->added, err));
    PSI_TRY(psi_records_sort_vartime(pool, changes->removed, err));
    psi_records_cancel_vartime(&changes->added, &changes->removed);
    return PSI_OK;
}

psi_status psi_apply_changes_vartime(uint8_t *found, psi_lookup added, psi_lookup removed,
                                     const psi_block *keys, size_t n, psi_error *err) {
    PSI_SCRATCH(scratch);
    uint8_t *came;
    uint8_t *went;
    PSI_TRY(PSI_NEW(&scratch, came, n, err));
    PSI_TRY(PSI_NEW(&scratch, went, n, err));
    PSI_TRY(psi_blocks_find_vartime(added.sorted, added.count, came, keys, n, err));
    PSI_TRY(psi_blocks_find_vartime(removed.sorted, removed.count, went, keys, n, err));
    for (size_t i = 0; i < n; i++) found[i] = (found[i] > went[i]) | came[i];
    return PSI_OK;
}

psi_status psi_reader_drain(psi_reader reader, size_t piece, psi_sink sink, psi_error *err) {
    PSI_SCRATCH(scratch);
    uint8_t *records;
    PSI_TRY(PSI_NEW(&scratch, records, piece * reader.width, err));
    for (size_t n = piece; n == piece;) {
        PSI_TRY(reader.read(reader.context, records, piece, &n, err));
        if (n > 0) PSI_TRY(psi_put(sink, records, n * reader.width, err));
    }
    return PSI_OK;
}
