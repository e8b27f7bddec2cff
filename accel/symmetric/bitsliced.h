/* Constant-time AES-128 on eight blocks at once, in eight 128-bit slices.
 *
 * Slice i holds bit i of every byte. In a slice, word r is row r of the state, byte c of that word
 * is column c, and bit b of that byte is block b.
 *
 * The cipher is fixsliced (Adomnicai and Peyrin 2020): ShiftRows is never applied. After n rounds
 * row r lags n * r columns behind, and MixColumns and the round keys follow it there. */
#pragma once

#define VEC_BLOCKS 1
#include "accel/symmetric/sbox.h"
#include "accel/symmetric/table.h"
#include "accel/symmetric/vec.h"

enum { SLICES = 8, BATCH_BLOCKS = 8 };

struct schedule {
    vec keys[PSI_AES_ROUNDS + 1][SLICES];
};

#include "accel/symmetric/padded.h"

/* vec_swap_bits, for single words. */
INLINE void swap_bits(uint32_t *a, uint32_t *b, unsigned step, uint32_t mask) {
    const uint32_t moved = ((*a >> step) ^ *b) & mask;
    *a ^= moved << step;
    *b ^= moved;
}

/* A block lists its bytes by column and a slice by row. This turns either into the other. */
INLINE vec swap_rows_and_columns(vec v) {
    if (VEC_PERMUTES_BYTES)
        return SHUFFLE(vec8, v, v, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    if (!VEC_IN_REGISTERS) {
        uint32_t w[4] = {v[0], v[1], v[2], v[3]};
        swap_bits(&w[0], &w[1], 8, 0x00ff00ff);
        swap_bits(&w[2], &w[3], 8, 0x00ff00ff);
        swap_bits(&w[0], &w[2], 16, 0x0000ffff);
        swap_bits(&w[1], &w[3], 16, 0x0000ffff);
        return (vec){w[0], w[1], w[2], w[3]};
    }
    v = vec_zip8_low(v, SHUFFLE(vec, v, v, 2, 3, 2, 3));
    return vec_zip8_low(v, SHUFFLE(vec, v, v, 2, 3, 2, 3));
}

/* Brings to each place the byte that is one or two rows below it, in rows that lag by `lag`. */
INLINE vec from_below(vec v, unsigned rows, unsigned lag) {
    const unsigned columns = rows * lag % 4;
    if (VEC_PERMUTES_BYTES && columns == 1)
        return SHUFFLE(vec8, v, v, 5, 6, 7, 4, 9, 10, 11, 8, 13, 14, 15, 12, 1, 2, 3, 0);
    if (VEC_PERMUTES_BYTES && columns == 3)
        return SHUFFLE(vec8, v, v, 7, 4, 5, 6, 11, 8, 9, 10, 15, 12, 13, 14, 3, 0, 1, 2);
    v = rows == 1 ? SHUFFLE(vec, v, v, 1, 2, 3, 0) : SHUFFLE(vec, v, v, 2, 3, 0, 1);
    return columns ? vec_rotate(v, 8 * columns) : v;
}

INLINE vec shift_rows_twice(vec v) {
    if (VEC_IN_REGISTERS) return SHUFFLE(vec16, v, v, 0, 1, 3, 2, 4, 5, 7, 6);
    return SHUFFLE(vec, v, vec_rotate(v, 16), 0, 5, 2, 7);
}

/* Taking one part of the slices at a time keeps more of the circuit's values in registers. */
INLINE void sub_bytes(vec s[SLICES]) {
    for (size_t part = 0; part < VEC_PARTS; part++) {
#define S(i) ((vec_part *)&s[i])[part]
#define XOR(out, a, b) const vec_part out = (a) ^ (b);
#define AND(out, a, b) const vec_part out = (a) & (b);
        const vec_part u0 = S(7), u1 = S(6), u2 = S(5), u3 = S(4);
        const vec_part u4 = S(3), u5 = S(2), u6 = S(1), u7 = S(0);
        PSI_SBOX_GATES(XOR, AND)
        S(7) = s0, S(6) = s1, S(5) = s2, S(4) = s3, S(3) = s4, S(2) = s5, S(1) = s6, S(0) = s7;
#undef S
#undef XOR
#undef AND
    }
}

/* With a, b, c, d going down a column, a becomes 2 (a + b) + b + (c + d). Doubling moves each slice
 * up by one, and the top slice comes back in at the bits of the AES polynomial. */
INLINE void mix_columns(vec s[SLICES], unsigned lag) {
    enum { POLYNOMIAL = 0x1b };
    const vec top = s[7] ^ from_below(s[7], 1, lag);
    vec doubled = {0};
    UNROLLED
    for (unsigned i = 0; i < SLICES; i++) {
        const vec b = from_below(s[i], 1, lag), a_plus_b = s[i] ^ b;
        if (POLYNOMIAL >> i & 1) doubled ^= top;
        s[i] = doubled ^ b ^ from_below(a_plus_b, 2, lag);
        doubled = a_plus_b;
    }
}

INLINE void add_round_key(vec s[SLICES], const vec key[SLICES]) {
    UNROLLED
    for (size_t i = 0; i < SLICES; i++) s[i] ^= key[i];
}

static void encrypt_batch(const struct schedule *schedule, psi_block *out, const psi_block *in) {
    vec s[SLICES];
    UNROLLED
    for (size_t b = 0; b < BATCH_BLOCKS; b++) s[b] = swap_rows_and_columns(vec_load(&in[b]));
    vec_transpose_bits(s);
    add_round_key(s, schedule->keys[0]);
    /* One copy of the S-box keeps the loop within a core's cache of decoded instructions. */
    for (unsigned round = 1; round <= PSI_AES_ROUNDS; round++) {
        sub_bytes(s);
        switch (round) {
        case 1:
        case 5:
        case 9: mix_columns(s, 1); break;
        case 2:
        case 6: mix_columns(s, 2); break;
        case 3:
        case 7: mix_columns(s, 3); break;
        case 4:
        case 8: mix_columns(s, 0); break;
        default: break;
        }
        add_round_key(s, schedule->keys[round]);
    }
    vec_transpose_bits(s);
    /* Ten ShiftRows have been skipped, and four are the identity. */
    UNROLLED
    for (size_t b = 0; b < BATCH_BLOCKS; b++)
        vec_store(&out[b], swap_rows_and_columns(shift_rows_twice(s[b])));
}

static void encrypt_batches(const void *schedule, psi_block *out, const psi_block *in, size_t n) {
    for (size_t i = 0; i < n; i += BATCH_BLOCKS) encrypt_batch(schedule, &out[i], &in[i]);
}

static bool set_key(void *schedule, const psi_block *key) {
    struct schedule *const sliced = schedule;
    psi_block round_keys[PSI_AES_ROUNDS + 1];
    psi_aes_round_keys(round_keys, key);
    for (unsigned round = 0; round <= PSI_AES_ROUNDS; round++) {
        vec rows = swap_rows_and_columns(vec_load(&round_keys[round]));
        if (round & 1)
            rows = SHUFFLE(vec8, rows, rows, 0, 1, 2, 3, 7, 4, 5, 6, 10, 11, 8, 9, 13, 14, 15, 12);
        if (round & 2) rows = shift_rows_twice(rows);
        if (round > 0) rows ^= PSI_SBOX_CONSTANT * 0x01010101U;
        /* Every block has the same key, so each bit fills its byte. */
        UNROLLED
        for (unsigned i = 0; i < SLICES; i++)
            sliced->keys[round][i] = (vec) - (vec8)(rows >> i & 0x01010101);
    }
    psi_wipe(round_keys, sizeof round_keys);
    return true;
}

#include "accel/symmetric/over_encrypt.h"
