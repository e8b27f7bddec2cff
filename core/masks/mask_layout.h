/* Where a mask's bits lie in a list, for the code that writes one and the code that reads it. */
#pragma once

#include "masks/mask_list.h"

/* A mask cut into its bucket and its low bits: up to 64 of them, and then any others. */
typedef struct pieces {
    uint64_t bucket, first, second;
} pieces;

static inline unsigned first_width(const psi_mask_list *list) {
    return list->low_bits < 64 ? list->low_bits : 64;
}

static inline uint64_t bucket_of(const psi_mask_list *list, psi_block mask) {
    return mask.hi >> 1 >> (63 - list->high_bits);
}

static inline pieces cut(const psi_mask_list *list, psi_block mask) {
    const uint64_t next = mask.hi << list->high_bits | mask.lo >> 1 >> (63 - list->high_bits);
    return (pieces){bucket_of(list, mask), next >> (64 - first_width(list)),
                    list->low_bits > 64 ? mask.lo << list->high_bits >> (128 - list->low_bits) : 0};
}

static inline size_t plain_width(const psi_mask_list *list) {
    return (list->high_bits + list->low_bits) / 8;
}

static inline uint64_t get_bits(const uint8_t *bytes, uint64_t position, unsigned width) {
    const uint8_t *at = bytes + position / 8;
    const uint64_t word = psi_load64(at) >> position % 8 | psi_load64(at + 1) << (8 - position % 8);
    return word & UINT64_MAX >> (64 - width);
}

static inline psi_status malformed_list(psi_error *err) {
    return psi_fail(err, PSI_ERR_PEER, "the server sent a malformed list of masks");
}
