/* 128-bit blocks and small integer helpers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "psilab sends integers as they lie in memory, and so needs a little-endian target"
#endif

#define PSI_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Sixteen bytes in memory order. Bit i is bit i % 8 of byte i / 8. */
typedef struct psi_block {
    uint64_t lo, hi;
} psi_block;

static inline psi_block psi_xor(psi_block a, psi_block b) {
    return (psi_block){a.lo ^ b.lo, a.hi ^ b.hi};
}

static inline psi_block psi_and(psi_block a, psi_block b) {
    return (psi_block){a.lo & b.lo, a.hi & b.hi};
}

/* Not for secrets. */
static inline bool psi_same_block(psi_block a, psi_block b) { return a.lo == b.lo && a.hi == b.hi; }

static inline psi_block psi_load_block(const void *bytes) {
    psi_block block;
    memcpy(&block, bytes, sizeof block);
    return block;
}

static inline uint64_t psi_load64(const void *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline unsigned psi_bit(const void *bits, size_t i) {
    return (((const uint8_t *)bits)[i / 8] >> (i % 8)) & 1U;
}

static inline uint64_t psi_min(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t psi_max(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline uint64_t psi_ceil_div(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

/* Both logarithms treat 0 as 1. */
static inline unsigned psi_floor_log2(uint64_t n) { return 63U - (unsigned)__builtin_clzll(n | 1); }
static inline unsigned psi_ceil_log2(uint64_t n) { return n < 2 ? 0 : psi_floor_log2(n - 1) + 1; }
