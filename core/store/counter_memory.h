/* Words that all of one user's processes share, and that last until the machine stops.
 *
 * They are a System V segment, which has no path, so no backup can hold them and no restore can put
 * them back. Where that cannot be had, they last as long as the process and its forks. */
#pragma once

#include <stdatomic.h>

#include "psilab.h"

enum { PSI_COUNTERS_IN_ROW = 8 };

typedef struct psi_counter_row {
    atomic_ullong words[PSI_COUNTERS_IN_ROW];
} psi_counter_row;

/* They start as zeros, and stay mapped for good. */
PSI_MUST_USE psi_status psi_counter_memory(psi_counter_row **rows, size_t *count, psi_error *err);
