/* Spreading uniformly random blocks over bins, and grouping them by bin. */
#pragma once

#include "base/bits.h"
#include "base/pool.h"

enum { PSI_FIELDS = 3 };

/* A block has three disjoint fields of 42 bits, and so three independent bins among `bins`. Field 0
 * is its top bits, so its bins are in the order of the blocks. */
static inline uint32_t psi_bin(psi_block y, unsigned field, uint32_t bins) {
    const uint64_t bits = field == 0   ? y.hi >> 22
                          : field == 1 ? y.lo >> 22
                                       : (y.hi & 0x1fffff) << 21 | (y.lo & 0x1fffff);
#ifdef __SIZEOF_INT128__
    return (uint32_t)((__uint128_t)(bits << 22) * bins >> 64);
#else
    return (uint32_t)(((bits >> 10) * bins + (((bits & 0x3ff) * bins) >> 10)) >> 32);
#endif
}

/* For a pass over a long array. The hardware's own prefetching stops at every page. */
static inline void psi_read_ahead(const psi_block *at) { __builtin_prefetch(at + 128); }

/* A part is 2^shift adjacent bins. */
typedef struct psi_parts {
    unsigned field, shift;
    uint32_t bins;
    unsigned shared_bits; /* top bits that all the blocks share, and field 0 passes over */
} psi_parts;

static inline size_t psi_part_count(psi_parts parts) {
    return ((parts.bins - 1) >> parts.shift) + 1;
}

/* Copies in to out, so that part p is out[starts[p]] up to out[starts[p + 1]], in the order
 * that it had. */
PSI_MUST_USE psi_status psi_partition_vartime(psi_pool *pool, psi_block *out, uint32_t *starts,
                                              const psi_block *in, size_t n, psi_parts parts,
                                              psi_error *err);
