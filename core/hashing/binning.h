/* One cuckoo table under three hash functions, with a stash, as Kolesnikov, Kumaresan, Rosulek and
 * Trieu 2016 take it from Pinkas, Schneider, Segev and Zohner 2015.
 *
 * Items are uniformly random blocks, and go into bins whole or split. Splitting is
 * permutation-based hashing: an item is cut short, and its top bits shift the bins that its other
 * bits, the rest, give. A bin and a function then fix those top bits, so only the rest need be
 * compared. */
#pragma once

#include "accel/kernels.h"
#include "sort/partition.h"

/* The functions are 0, 1 and 2. No server uses the last index, which is for a client's dummies. */
enum { PSI_FUNCTIONS = PSI_FIELDS, PSI_NO_FUNCTION = PSI_FUNCTIONS };
enum { PSI_MAX_STASH = 12, PSI_WHOLE = 128 };

typedef struct psi_binning {
    uint32_t bins;
    unsigned stash;
    unsigned item_bits, rest_bits;
    unsigned bin_bytes, stash_bytes; /* of a split item's input, before its index */
} psi_binning;

/* For a client of n items. item_bits is PSI_WHOLE, or a multiple of 8 from 32 to 104. */
psi_binning psi_binning_for(uint64_t n, unsigned item_bits);

static inline psi_block psi_low_bits(psi_block y, unsigned bits) {
    return bits < 64 ? (psi_block){y.lo & ~(UINT64_MAX << bits), 0}
                     : (psi_block){y.lo, y.hi & ~(UINT64_MAX << (bits - 64))};
}

/* What a PRF is given for an item and an index. A whole item has the index in the two bits that no
 * bin depends on. A split one is these bits of it, in so many bytes, and the index in the next. */
static inline psi_block psi_indexed(const psi_binning *b, psi_block y, unsigned bits,
                                    unsigned bytes, uint64_t z) {
    if (b->item_bits == PSI_WHOLE) return psi_xor(y, (psi_block){(z & 1) << 21, (z >> 1) << 21});
    z <<= 8 * (bytes % 8);
    return psi_xor(psi_low_bits(y, bits), bytes < 8 ? (psi_block){z, 0} : (psi_block){0, z});
}

static inline psi_block psi_bin_input(const psi_binning *b, psi_block y, unsigned z) {
    return psi_indexed(b, y, b->rest_bits, b->bin_bytes, z);
}

/* A position in the stash fixes no bits of its item. z is 0, or PSI_NO_FUNCTION. */
static inline psi_block psi_stash_input(const psi_binning *b, psi_block y, unsigned z) {
    return psi_indexed(b, y, b->item_bits, b->stash_bytes, z);
}

/* Function z puts split item i in bin psi_bin(hashes[i], z, bins). A whole item is its own hash.
 * hash has one public key. */
PSI_MUST_USE psi_status psi_binning_hashes(const psi_binning *b, psi_aes *hash, psi_block *hashes,
                                           const psi_block *items, size_t n, psi_error *err);

/* Replaces items with their inputs under function z. Each also shows its bin, in bits that are no
 * part of a split input: it is psi_bin with the field and the bins of psi_binning_parts. */
PSI_MUST_USE psi_status psi_binning_inputs(const psi_binning *b, psi_aes *hash, psi_block *items,
                                           size_t n, unsigned z, psi_error *err);
psi_parts psi_binning_parts(const psi_binning *b, unsigned z, unsigned shift);
