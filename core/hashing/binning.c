#include "hashing/binning.h"

enum { BATCH = 256, FIELD_BITS = 42, LEAST_ITEMS = 256 };

/* The paper's Table 2. A size between two rows gets the larger stash. */
static unsigned stash_for(uint64_t n) {
    static const unsigned places[] = {PSI_MAX_STASH, 6, 4, 3, 2}; /* from 2^8, 2^12, ... items */
    return places[psi_min((psi_floor_log2(n) - 8) / 4, PSI_COUNT(places) - 1)];
}

/* A set below the first row gets that row's table, where fewer items can only fit better. */
psi_binning psi_binning_for(uint64_t n, unsigned item_bits) {
    n = psi_max(n, LEAST_ITEMS);
    psi_binning b = {.bins = (uint32_t)psi_ceil_div(6 * n, 5),
                     .stash = stash_for(n),
                     .item_bits = item_bits,
                     .rest_bits = item_bits,
                     .stash_bytes = item_bits / 8};
    if (item_bits != PSI_WHOLE) b.rest_bits -= psi_floor_log2(b.bins);
    /* Each of an index's two bits travels with a byte. */
    b.bin_bytes = (unsigned)psi_max(psi_ceil_div(b.rest_bits, 8), 2);
    return b;
}

/* Items with the same rest differ in the top bits of each field, and so lie at least a bin
 * apart. */
static inline psi_block shift_fields(psi_block hash, psi_block y, psi_binning b) {
    const unsigned top_bits = b.item_bits - b.rest_bits;
    const uint64_t above = b.rest_bits < 64 ? y.lo >> b.rest_bits | y.hi << (64 - b.rest_bits)
                                            : y.hi >> (b.rest_bits - 64);
    const uint64_t top = above << (64 - top_bits);
    const uint64_t third = top >> (64 - FIELD_BITS);
    return psi_xor(hash, (psi_block){top | (third & 0x1fffff), top | third >> 21});
}

psi_status psi_binning_hashes(const psi_binning *b, psi_aes *hash, psi_block *hashes,
                              const psi_block *items, size_t n, psi_error *err) {
    const psi_binning ours = *b;
    for (size_t at = 0; at < n; at += BATCH) {
        const size_t end = (size_t)psi_min(n, at + BATCH);
        for (size_t i = at; i < end; i++) hashes[i] = psi_low_bits(items[i], ours.rest_bits);
        PSI_TRY(psi_aes_encrypt(hash, 0, hashes + at, hashes + at, end - at, err));
        for (size_t i = at; i < end; i++) hashes[i] = shift_fields(hashes[i], items[i], ours);
    }
    return PSI_OK;
}

static psi_status split_inputs(psi_binning b, psi_aes *hash, psi_block *items, size_t n, unsigned z,
                               psi_error *err) {
    PSI_SCRATCH(scratch);
    const unsigned shift = 64 - psi_ceil_log2(b.bins);
    psi_block *hashes;
    PSI_TRY(PSI_NEW(&scratch, hashes, BATCH, err));
    for (size_t at = 0; at < n; at += BATCH) {
        const size_t count = (size_t)psi_min(n - at, BATCH);
        PSI_TRY(psi_binning_hashes(&b, hash, hashes, items + at, count, err));
        for (size_t i = 0; i < count; i++) {
            psi_read_ahead(&items[at + i]);
            const psi_block bin = {.hi = (uint64_t)psi_bin(hashes[i], z, b.bins) << shift};
            items[at + i] = psi_xor(psi_bin_input(&b, items[at + i], z), bin);
        }
    }
    return PSI_OK;
}

psi_status psi_binning_inputs(const psi_binning *b, psi_aes *hash, psi_block *items, size_t n,
                              unsigned z, psi_error *err) {
    const psi_binning ours = *b;
    if (ours.item_bits != PSI_WHOLE) return split_inputs(ours, hash, items, n, z, err);
    for (size_t i = 0; i < n; i++) items[i] = psi_bin_input(&ours, items[i], z);
    return PSI_OK;
}

psi_parts psi_binning_parts(const psi_binning *b, unsigned z, unsigned shift) {
    if (b->item_bits == PSI_WHOLE) return (psi_parts){.field = z, .shift = shift, .bins = b->bins};
    return (psi_parts){.field = 0, .shift = shift, .bins = 1U << psi_ceil_log2(b->bins)};
}
