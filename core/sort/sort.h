/* Sorting uniformly random blocks in linear time. */
#pragma once

#include "base/bits.h"
#include "base/pool.h"

static inline bool psi_precedes(psi_block a, psi_block b) {
    return a.hi < b.hi || (a.hi == b.hi && a.lo < b.lo);
}

/* Orders by hi, then lo. scratch holds n blocks. No blocks, however repeated or far from uniform,
 * take more than n log n steps. */
PSI_MUST_USE psi_status psi_sort_vartime(psi_pool *pool, psi_block *blocks, psi_block *scratch,
                                         size_t n, psi_error *err);
/* The same, for blocks that are uniform only below some top bits, at most 16, which all share. */
PSI_MUST_USE psi_status psi_sort_below_vartime(psi_pool *pool, psi_block *blocks,
                                               psi_block *scratch, size_t n, unsigned shared_bits,
                                               psi_error *err);
/* The same, in place. It is fast if the blocks are almost in order. */
void psi_finish_sort_vartime(psi_block *blocks, size_t n);
