/* A vector of VEC_BLOCKS blocks, in GCC's and Clang's generic vectors. The including file sets the
 * width, and its compiler flags decide the instructions. No shuffle here moves part of a block
 * to another, so each is one cheap instruction at any width. */
#pragma once

#include "base/bits.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

/* Arrays of vectors stay in registers only if every index is a constant. */
#define INLINE static inline __attribute__((always_inline))
#ifdef PSI_SANITIZE
#define UNROLLED /* instrumenting the unrolled kernels takes minutes */
#elif defined(__clang__)
#define UNROLLED _Pragma("clang loop unroll(full)")
#pragma clang diagnostic ignored "-Wpass-failed" /* a loop too big to unroll is still right */
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* EACH_BLOCK(F, ...) lists F(0, ...), F(1, ...) and so on. */
#if VEC_BLOCKS == 1
#define EACH_BLOCK(F, ...) F(0, __VA_ARGS__)
#elif VEC_BLOCKS == 2
#define EACH_BLOCK(F, ...) F(0, __VA_ARGS__), F(1, __VA_ARGS__)
#elif VEC_BLOCKS == 4
#define EACH_BLOCK(F, ...)                                                                         \
    F(0, __VA_ARGS__), F(1, __VA_ARGS__), F(2, __VA_ARGS__), F(3, __VA_ARGS__)
#else
#error "define VEC_BLOCKS as 1, 2 or 4"
#endif

typedef uint32_t vec __attribute__((vector_size(16 * VEC_BLOCKS)));
typedef int32_t vec_signed __attribute__((vector_size(sizeof(vec))));
typedef uint8_t vec8 __attribute__((vector_size(sizeof(vec))));
typedef uint16_t vec16 __attribute__((vector_size(sizeof(vec))));
typedef uint64_t vec64 __attribute__((vector_size(sizeof(vec))));
typedef vec vec_in_memory __attribute__((aligned(_Alignof(psi_block)), may_alias));

#ifdef __clang__
#define SHUFFLE(type, a, b, ...) ((vec)__builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__))
#else
#define SHUFFLE(type, a, b, ...) ((vec)__builtin_shuffle((type)(a), (type)(b), (type){__VA_ARGS__}))
#endif

/* Without vector registers the compiler works word by word, and shuffles smaller parts slowly. */
#if defined(__SSE2__) || defined(__ARM_NEON)
enum { VEC_IN_REGISTERS = 1, VEC_PARTS = 1 };
typedef vec vec_part; /* as much of a vector as one instruction takes */
#else
enum { VEC_IN_REGISTERS = 0, VEC_PARTS = sizeof(vec) / sizeof(size_t) };
typedef size_t vec_part __attribute__((may_alias));
#endif

/* Whether one instruction permutes a block's bytes at will. SSE2 has none. */
#if defined(__SSSE3__) || defined(__ARM_NEON)
enum { VEC_PERMUTES_BYTES = 1 };
#else
enum { VEC_PERMUTES_BYTES = 0 };
#endif

/* Shuffle indices for block i. */
#define WORDS(i, a, b, c, d) 4 * (i) + (a), 4 * (i) + (b), 4 * (i) + (c), 4 * (i) + (d)
#define BYTES_OF_WORDS(i, ...)                                                                     \
    WORDS(4 * (i), __VA_ARGS__), WORDS(4 * (i) + 1, __VA_ARGS__), WORDS(4 * (i) + 2, __VA_ARGS__), \
        WORDS(4 * (i) + 3, __VA_ARGS__)
#define SWAPPED_HALVES(i, ...) WORDS(2 * (i), 1, 0, 3, 2), WORDS(2 * (i) + 1, 1, 0, 3, 2)
#define ZIP_1(first, n) (first), (first) + VEC_BLOCKS *(n)
#define ZIP_2(first, n) ZIP_1(first, n), ZIP_1((first) + 1, n)
#define ZIP_4(first, n) ZIP_2(first, n), ZIP_2((first) + 2, n)
#define ZIP_BYTES(i, half) ZIP_4(16 * (i) + 8 * (half), 16), ZIP_4(16 * (i) + 8 * (half) + 4, 16)
#define ZIP_WORDS(i, half) ZIP_2(4 * (i) + 2 * (half), 4)
#define EVERY_OTHER(i, odd) 4 * (i) + 2 * (odd), 4 * (i) + 2 * (odd) + 1
#define LOW_AND_HIGH(i, low, high) (low), (high)
#define NUMBERED(i, ...) (i), 0

INLINE vec vec_load(const psi_block *blocks) { return *(const vec_in_memory *)blocks; }
INLINE void vec_store(psi_block *blocks, vec v) { *(vec_in_memory *)blocks = v; }

/* GCC does not find the broadcasting loads by itself. */
INLINE vec vec_broadcast(const psi_block *block) {
#if VEC_BLOCKS == 1
    return vec_load(block);
#elif VEC_BLOCKS == 2 && defined(__AVX2__)
    return (vec)_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)block));
#elif VEC_BLOCKS == 4 && defined(__AVX512F__)
    return (vec)_mm512_broadcast_i32x4(_mm_loadu_si128((const void *)block));
#else
    return (vec)(vec64){EACH_BLOCK(LOW_AND_HIGH, block->lo, block->hi)};
#endif
}

/* Adds n to each block's .lo. */
INLINE vec vec_advance(vec counters, uint64_t n) {
    return (vec)((vec64)counters +
                 (((vec64){0} + n) & (vec64){EACH_BLOCK(LOW_AND_HIGH, UINT64_MAX, 0)}));
}

/* Block i is {.lo = first + i}. */
INLINE vec vec_counters(uint64_t first) {
    return vec_advance((vec)(vec64){EACH_BLOCK(NUMBERED, 0)}, first);
}

/* All ones in each block whose bit 0 is set. */
INLINE vec vec_spread_bit0(vec v) {
    return (vec)((vec_signed)(SHUFFLE(vec, v, v, EACH_BLOCK(WORDS, 0, 0, 0, 0)) << 31) >> 31);
}

/* Each block's low or high half from a and from b, interleaved by bytes or by words. */
INLINE vec vec_zip8_low(vec a, vec b) { return SHUFFLE(vec8, a, b, EACH_BLOCK(ZIP_BYTES, 0)); }
INLINE vec vec_zip8_high(vec a, vec b) { return SHUFFLE(vec8, a, b, EACH_BLOCK(ZIP_BYTES, 1)); }
INLINE vec vec_zip32_low(vec a, vec b) { return SHUFFLE(vec, a, b, EACH_BLOCK(ZIP_WORDS, 0)); }
INLINE vec vec_zip32_high(vec a, vec b) { return SHUFFLE(vec, a, b, EACH_BLOCK(ZIP_WORDS, 1)); }

/* The even or the odd blocks of a, then those of b. */
INLINE vec vec_even_blocks(vec a, vec b) {
    return SHUFFLE(vec64, a, b, EACH_BLOCK(EVERY_OTHER, 0));
}
INLINE vec vec_odd_blocks(vec a, vec b) { return SHUFFLE(vec64, a, b, EACH_BLOCK(EVERY_OTHER, 1)); }

/* Rotates each word right by a constant, from 1 to 31. */
INLINE vec vec_rotate(vec v, unsigned bits) {
#ifndef __AVX512F__ /* which has an instruction for it */
    if (bits == 16 && VEC_IN_REGISTERS) return SHUFFLE(vec16, v, v, EACH_BLOCK(SWAPPED_HALVES, 0));
    if (bits == 8 && VEC_PERMUTES_BYTES)
        return SHUFFLE(vec8, v, v, EACH_BLOCK(BYTES_OF_WORDS, 1, 2, 3, 0));
#endif
#ifdef __ARM_NEON
    /* NEON shifts and adds in one instruction. The barrier keeps the sum from becoming an OR. */
    vec high = v << (32 - bits);
    __asm__("" : "+w"(high));
    return high + (v >> bits);
#else
    return v >> bits | v << (32 - bits);
#endif
}

/* The bits of *b under the mask change places with those of *a that lie `step` higher. */
INLINE void vec_swap_bits(vec *a, vec *b, unsigned step, uint32_t mask) {
#if defined(__AVX512F__) || defined(__ARM_NEON) /* which select bits in one instruction */
    const vec lowered = *a >> step, raised = *b << step;
    *a = ((*a ^ raised) & mask) ^ raised;
    *b = ((*b ^ lowered) & mask) ^ *b;
#else
    const vec moved = ((*a >> step) ^ *b) & mask;
    *a ^= moved << step;
    *b ^= moved;
#endif
}

/* At every byte position, bit i of v[j] changes places with bit j of v[i]. */
INLINE void vec_transpose_bits(vec v[8]) {
    static const uint32_t masks[] = {0x55555555, 0x33333333, 0x0f0f0f0f};
    UNROLLED
    for (unsigned level = 0; level < 3; level++) {
        const unsigned step = 1U << level;
        UNROLLED
        for (unsigned i = 0; i < 8; i++) {
            if (!(i & step)) vec_swap_bits(&v[i], &v[i + step], step, masks[level]);
        }
    }
}
