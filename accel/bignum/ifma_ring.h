/* Montgomery's arithmetic modulo one odd number of 1,024 bits, in eight lanes.
 *
 * R is 2^1040. With so many bits to spare, a product of numbers below 8 p comes out below 2 p, and
 * only a final result needs a subtraction. */
#pragma once

#include "accel/shared/limbs.h"

enum { LIMBS = 20, WIDE = 2 * LIMBS };

typedef struct ring {
    limb p[LIMBS], factor; /* -1 / p modulo 2^52 */
    limb r_squared[LIMBS], r_cubed[LIMBS];
} ring;

/* The loops below are unrolled, so that their sums can fill the registers. Clang does that too late
 * for an outer loop, so this writes out the calls row(..., i) for every limb i. */
#define FIVE_ROWS(row, i, ...)                                                                     \
    (row(__VA_ARGS__, i), row(__VA_ARGS__, (i) + 1), row(__VA_ARGS__, (i) + 2),                    \
     row(__VA_ARGS__, (i) + 3), row(__VA_ARGS__, (i) + 4))
#define EACH_ROW(row, ...)                                                                         \
    (FIVE_ROWS(row, 0, __VA_ARGS__), FIVE_ROWS(row, 5, __VA_ARGS__),                               \
     FIVE_ROWS(row, 10, __VA_ARGS__), FIVE_ROWS(row, 15, __VA_ARGS__))

/* Has a value computed here, and kept in a register. */
#define PIN(value) __asm__ volatile("" : "+v"(value))
/* Has each row read an operand afresh, as there is no room to keep it. */
#define REREAD(pointer) __asm__ volatile("" : "+r"(pointer))

ALWAYS_INLINE void step(limb *pair, limb a, limb b) {
    PIN(b);
    accumulate(pair, a, b);
    PIN(pair[0]);
    PIN(pair[1]);
}

ALWAYS_INLINE void product_row(limb *t, limb *sums, const limb *a, const limb *b, int i) {
    REREAD(b);
    const limb digit = a[i];
    EACH(j, LIMBS) step(&sums[i + j], digit, b[j]);
    t[i] = sums[i];
}

/* The two wide products leave their carries in their limbs. */
__attribute__((noinline)) static void wide_product(limb *t, const limb *a, const limb *b) {
    limb sums[WIDE] = {{0}};
    EACH_ROW(product_row, t, sums, a, b);
    EACH(i, LIMBS) t[LIMBS + i] = sums[LIMBS + i];
}

ALWAYS_INLINE void square_row(limb *t, limb *sums, const limb *a, int i) {
    REREAD(a);
    const limb digit = a[i];
    EACH(j, LIMBS) if (j > i) step(&sums[i + j], digit, a[j]);
    EACH(k, 2) sums[2 * i + k] += sums[2 * i + k];
    accumulate(&sums[2 * i], digit, digit);
    EACH(k, 2) t[2 * i + k] = sums[2 * i + k];
}

__attribute__((noinline)) static void wide_square(limb *t, const limb *a) {
    limb sums[WIDE] = {{0}};
    EACH_ROW(square_row, t, sums, a);
}

/* Adds m p, which rounds limb i up to a multiple of 2^52. The next row's m is begun early, since
 * all of that row waits for it. */
ALWAYS_INLINE void reduce_row(limb *sums, limb *m, const limb *t, const ring *r, int i) {
    REREAD(r);
    const limb digit = *m;
    sums[LIMBS + i] = t[LIMBS + i];
    sums[i + 1] += add_high((sums[i] + low_52) >> 52, digit, r->p[0]);
    EACH(j, LIMBS - 1) {
        step(&sums[i + j + 1], digit, r->p[j + 1]);
        if (j != 3) continue;
        *m = add_low(splat(0), sums[i + 1], r->factor);
        PIN(*m);
    }
}

ALWAYS_INLINE void carry_row(limb *out, limb *sums, int i) {
    out[i] = sums[i] & low_52;
    if (i + 1 < LIMBS) sums[i + 1] += sums[i] >> 52;
}

/* t / R. */
__attribute__((noinline)) static void reduce(limb *out, const limb *t, const ring *r) {
    limb sums[WIDE], m = add_low(splat(0), t[0], r->factor);
    EACH(i, LIMBS) sums[i] = barrier(t[i]); /* a memcpy would keep them in memory */
    EACH_ROW(reduce_row, sums, &m, t, r);
    EACH_ROW(carry_row, out, sums + LIMBS);
}

static void product(limb *out, const limb *a, const limb *b, const ring *r) {
    limb t[WIDE];
    wide_product(t, a, b);
    reduce(out, t, r);
}

static void square(limb *a, const ring *r) {
    limb t[WIDE];
    wide_square(t, a);
    reduce(a, t, r);
}

/* From below 2 p to below p. */
static void subtract_once(limb *a, const ring *r) {
    limb less[LIMBS];
    for (int i = 0; i < LIMBS; i++) less[i] = a[i] - r->p[i];
    carry(less, less, LIMBS);
    const limb keep = barrier(less[LIMBS - 1] >> 63);
    for (int i = 0; i < LIMBS; i++) a[i] = (a[i] & keep) | (less[i] & ~keep);
}

/* Derives the rest from p. 2^1023 is doubled until it is 2^65 R, whose 16th power is R R. */
static void complete_ring(ring *r) {
    limb inverse = splat(1);
    for (int i = 0; i < 6; i++)
        inverse = add_low(splat(0), inverse, 2 - add_low(splat(0), inverse, r->p[0]));
    r->factor = -inverse;

    limb *const x = r->r_squared;
    memset(x, 0, sizeof r->r_squared);
    x[1023 / 52] = splat(INT64_C(1) << 1023 % 52);
    for (int bit = 1023; bit < 1040 + 65; bit++) {
        for (int i = 0; i < LIMBS; i++) x[i] += x[i];
        carry(x, x, LIMBS);
        subtract_once(x, r);
    }
    for (int i = 0; i < 4; i++) square(x, r);
    product(r->r_cubed, x, x, r);
}
