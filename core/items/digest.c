#include "items/digest.h"

#include "base/hash.h"

/* An item's digest is the row hash of 64 bytes: the item and, in the last byte, its length. An item
 * that does not fit is replaced by its SHA-256, with LONG_ITEM as the length. */
enum { BATCH = 256, ROW_SIZE = PSI_ROW_BLOCKS * sizeof(psi_block), LONG_ITEM = 0xff };
static const char long_label[] = "psilab/long-item/v1";

psi_status psi_digester_open(psi_digester *out, psi_arena *arena, psi_sink sink, psi_error *err) {
    *out = (psi_digester){.sink = sink};
    PSI_TRY(psi_backend_open(&out->be, "auto", err));
    PSI_TRY(PSI_NEW(arena, out->planes, (size_t)PSI_ROW_BLOCKS * BATCH, err));
    return PSI_NEW(arena, out->digests, BATCH, err);
}

psi_status psi_digester_flush(psi_digester *digester, psi_error *err) {
    static const psi_hash_key key = {"psilab/item/v1"};
    const size_t n = digester->waiting;
    if (n == 0) return PSI_OK;
    digester->waiting = 0;
    digester->be.symmetric->hash_rows(&key, digester->digests, digester->planes, BATCH, n);
    return psi_put(digester->sink, digester->digests, n * sizeof(psi_block), err);
}

static inline psi_status add_row(psi_digester *digester, const uint8_t *row, uint64_t length,
                                 psi_error *err) {
    psi_block *column = digester->planes + digester->waiting++;
    for (size_t p = 0; p < PSI_ROW_BLOCKS; p++)
        column[p * BATCH] = psi_load_block(row + p * sizeof(psi_block));
    column[(size_t)(PSI_ROW_BLOCKS - 1) * BATCH].hi |= length << 56;
    digester->count++;
    return digester->waiting == BATCH ? psi_digester_flush(digester, err) : PSI_OK;
}

psi_status psi_digester_add(psi_digester *digester, psi_item item, psi_error *err) {
    uint8_t row[ROW_SIZE] = {0};
    if (item.length >= ROW_SIZE)
        PSI_TRY(psi_hash(row, PSI_HASH_SIZE, long_label, item.bytes, item.length, err));
    else if (item.length > 0)
        memcpy(row, item.bytes, item.length);
    return add_row(digester, row, item.length < ROW_SIZE ? item.length : LONG_ITEM, err);
}
