/* The VAES kernels for CPUs without VAES: the real bodies at the real width, with only the round
 * instruction replaced by AES-NI on each block in turn. */
#pragma once

#include <immintrin.h>

#include "accel/symmetric/vec.h"
#include "accel/tests/variants.h"

typedef union split_vec {
    vec whole;
    __m128i blocks[VEC_BLOCKS];
} split_vec;

/* Not inlined, which keeps the build quick. */
__attribute__((noinline)) static vec round_by_lane(vec state, vec key, bool last) {
    split_vec s = {state};
    const split_vec k = {key};
    for (size_t i = 0; i < VEC_BLOCKS; i++)
        s.blocks[i] = last ? _mm_aesenclast_si128(s.blocks[i], k.blocks[i])
                           : _mm_aesenc_si128(s.blocks[i], k.blocks[i]);
    return s.whole;
}

enum { IS_LAST_aesenc, IS_LAST_aesenclast };
#define VEC_AES(round, state, key) round_by_lane(state, key, IS_LAST_##round)
#include "accel/symmetric/x86_aes.h"
