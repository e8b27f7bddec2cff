/* A mask list read a bit at a time, from the words of masks/mask_list.h alone. */
#pragma once

#include "tests/fixtures.h"

/* Bit i of a block, counted from the top. */
static inline psi_block top_bit(unsigned i) {
    CHECK(i < 128);
    return i < 64 ? (psi_block){.hi = UINT64_C(1) << (63 - i)}
                  : (psi_block){.lo = UINT64_C(1) << (127 - i)};
}

static inline psi_block top_bits(psi_block block, unsigned bits) {
    psi_block kept = {0};
    for (unsigned i = 0; i < bits; i++) kept = psi_xor(kept, psi_and(block, top_bit(i)));
    return kept;
}

/* Gives each mask at the top of a block. Low bits are stored as a number of up to 64 bits, and then
 * one of the rest. */
static inline psi_block *decode_masks(psi_arena *arena, span list, size_t count, unsigned bits) {
    const unsigned high = psi_floor_log2(count);
    const unsigned first = (unsigned)psi_min(bits - high, 64);
    const size_t low_start = 64 * (size_t)psi_ceil_div(count + ((size_t)1 << high), 64);
    CHECK(list.size == 8 * psi_ceil_div(low_start + count * (bits - high), 64));

    psi_block *masks = NEW(arena, psi_block, count);
    size_t at = low_start;
    for (size_t i = 0, bucket = 0; i < count; i++) {
        while (!psi_bit(list.bytes, bucket + i)) CHECK(++bucket >> high == 0);
        for (unsigned b = 0; b < high; b++)
            if (bucket >> b & 1) masks[i] = psi_xor(masks[i], top_bit(high - 1 - b));
        for (unsigned b = 0; b < bits - high; b++) {
            const unsigned place = b < first ? high + first - 1 - b : bits - 1 - (b - first);
            if (psi_bit(list.bytes, at++)) masks[i] = psi_xor(masks[i], top_bit(place));
        }
    }
    return masks;
}
