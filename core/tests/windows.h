/* Finding the same bytes twice, at any offset. A window is `width` adjacent bytes, at least 8. */
#pragma once

#include "tests/fixtures.h"

/* How many of the haystack's windows are among the needles, which lie one after another. */
size_t count_needles(span haystack, span needles, size_t width);
/* How many of b's windows are also windows of a. */
size_t count_shared_windows(span a, span b, size_t width);
/* How many windows, of those at multiples of step, equal an earlier one. */
size_t count_repeats(span bytes, size_t width, size_t step);

static inline size_t count_repeated_blocks(span blocks) {
    return count_repeats(blocks, sizeof(psi_block), sizeof(psi_block));
}
