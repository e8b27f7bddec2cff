/* Constant-time helpers for multi-precision numbers. Bytes are big-endian. */
#pragma once

#include "base/bits.h"

/* To little-endian, or back. The size is a multiple of 8. */
static inline void psi_reverse_bytes(void *__restrict out, const void *__restrict in, size_t size) {
    for (size_t i = 0; i < size; i += 8) {
        const uint64_t word = __builtin_bswap64(psi_load64((const uint8_t *)in + size - 8 - i));
        memcpy((uint8_t *)out + i, &word, 8);
    }
}

/* Up to 57 bits, from bit `first` up. */
static inline int64_t psi_bits_at(const uint8_t *bytes, size_t size, size_t first, unsigned count) {
    uint64_t bits = 0;
    for (size_t i = psi_min(size, first / 8 + 8); i > first / 8; i--)
        bits = bits << 8 | bytes[size - i];
    return (int64_t)(bits >> first % 8 & ((UINT64_C(1) << count) - 1));
}

static inline unsigned psi_is_below(const uint8_t *x, const uint8_t *bound, size_t size) {
    unsigned borrow = 0;
    for (size_t i = size; i-- > 0;) borrow = ((unsigned)x[i] - bound[i] - borrow) >> 8 & 1;
    return borrow;
}

/* -1 / odd modulo 2^64. Each of Newton's steps doubles the number of bits that are right. */
static inline uint64_t psi_negative_inverse(uint64_t odd) {
    uint64_t inverse = 1;
    for (int i = 0; i < 6; i++) inverse *= 2 - odd * inverse;
    return 0 - inverse;
}
