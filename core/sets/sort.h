/* Sorting uniformly random blocks in linear time. */
#ifndef PSI_SETS_SORT_H
#define PSI_SETS_SORT_H

#include "base/bits.h"
#include "base/pool.h"

/* Orders by hi, then lo. spare is n blocks of working space. */
PSI_MUST_USE psi_status psi_sort_vartime(psi_pool *pool, psi_block *blocks, psi_block *spare,
                                         size_t n, psi_error *err);

#endif
