/* P-256's field with AVX-512 IFMA: two vectors of eight lanes, as one alone would leave the
 * multipliers waiting for their results.
 *
 * An element is a number times 2^260, in five limbs of 52 bits. It is below 2^257, and so not
 * always reduced. */
#pragma once

#include "accel/p256/native.h"
#include "accel/shared/limbs.h"

enum { LIMBS = 5, LANES = PSI_IFMA_LANES, VECTORS = LANES / 8 };
struct element {
    limb limbs[VECTORS][LIMBS];
};

#include "accel/p256/field.h"

/* p = -1 + 2^96 + 2^192 + top_of_p * 2^208. */
static const int64_t top_of_p = (INT64_C(1) << 48) - (1 << 16);

/* Montgomery's reduction. As p is -1 modulo 2^52, a limb is itself the multiple of p that clears
 * it. From less than 2^514 this leaves less than 2^254 + p. */
ALWAYS_INLINE void reduce(element out, limb t[VECTORS][2 * LIMBS]) {
    EACH(i, LIMBS) EACH(v, VECTORS) {
        const limb m = t[v][i];
        t[v][i + 1] += m >> 52;
        accumulate(&t[v][i + 1], m, splat(INT64_C(1) << 44));
        accumulate(&t[v][i + 3], m, splat(INT64_C(1) << 36));
        accumulate(&t[v][i + 4], m, splat(top_of_p));
    }
    EACH(v, VECTORS) carry(out->limbs[v], &t[v][LIMBS], LIMBS);
}

__attribute__((noinline)) static void product(element out, const element a, const element b) {
    limb t[VECTORS][2 * LIMBS];
    EACH(v, VECTORS) {
        EACH(i, 2 * LIMBS) t[v][i] = splat(0);
        EACH(i, LIMBS) EACH(j, LIMBS) accumulate(&t[v][i + j], a->limbs[v][i], b->limbs[v][j]);
    }
    reduce(out, t);
}

__attribute__((noinline)) static void square(element out, const element a) {
    limb t[VECTORS][2 * LIMBS];
    EACH(v, VECTORS) {
        const limb *const x = a->limbs[v];
        EACH(i, 2 * LIMBS) t[v][i] = splat(0);
        EACH(i, LIMBS) EACH(j, i) accumulate(&t[v][i + j], x[i], x[j]);
        EACH(i, 2 * LIMBS) t[v][i] += t[v][i];
        EACH(i, LIMBS) accumulate(&t[v][i + i], x[i], x[i]);
    }
    reduce(out, t);
}

ALWAYS_INLINE void subtract_primes(limb t[LIMBS], limb count) {
    t[0] += count;
    t[1] -= count * (INT64_C(1) << 44);
    t[3] -= count * (INT64_C(1) << 36);
    t[4] -= count * (INT64_C(1) << 48) - count * (1 << 16);
}

/* The top limb tells how many times p goes into the sum, to within 2^-20. Aiming at the range from
 * p / 2 to 3 p / 2 leaves room for that error. */
ALWAYS_INLINE void combine(element out, int j, const element a, int k, const element b) {
    EACH(v, VECTORS) {
        limb t[LIMBS];
        EACH(i, LIMBS) t[i] = a->limbs[v][i] * j + b->limbs[v][i] * k;
        subtract_primes(t, (t[4] - (INT64_C(1) << 47)) >> 48);
        carry(out->limbs[v], t, LIMBS);
    }
}

/* All ones in the chosen lanes. */
ALWAYS_INLINE limb lane_mask(lane_bits bits, int v) {
    return barrier((limb)_mm512_maskz_set1_epi64((__mmask8)(bits >> 8 * v), -1));
}

static void ct_select(element out, const element if0, const element if1, lane_bits bits) {
    EACH(v, VECTORS) {
        const limb mask = lane_mask(bits, v);
        EACH(i, LIMBS) out->limbs[v][i] = (if0->limbs[v][i] & ~mask) | (if1->limbs[v][i] & mask);
    }
}

static void set_limbs(element out, const int64_t limbs[LIMBS]) {
    EACH(v, VECTORS) EACH(i, LIMBS) out->limbs[v][i] = splat(limbs[i]);
}

static void set_lanes(element out, const psi_residue numbers[LANES]) {
    for (size_t l = 0; l < LANES; l++) {
        const uint64_t *const w = numbers[l].limbs;
        const uint64_t parts[LIMBS] = {w[0], w[0] >> 52 | w[1] << 12, w[1] >> 40 | w[2] << 24,
                                       w[2] >> 28 | w[3] << 36, w[3] >> 16};
        EACH(i, LIMBS) out->limbs[l / 8][i][l % 8] = (int64_t)parts[i] & low_52;
    }
    element two_to_520;
    set_limbs(two_to_520, (const int64_t[]){0x300, 0xffffffff00000, 0xffffefffffffb,
                                            0xfdfffffffffff, 0x4ffffff});
    product(out, out, two_to_520);
}

/* Dividing by 2^260 leaves at most p. */
static void get_lanes(psi_residue numbers[LANES], const element a) {
    element plain;
    set_limbs(plain, (const int64_t[LIMBS]){1});
    product(plain, plain, a);
    EACH(v, VECTORS) {
        limb less[LIMBS];
        EACH(i, LIMBS) less[i] = plain->limbs[v][i];
        subtract_primes(less, splat(1));
        carry(less, less, LIMBS);
        EACH(i, LIMBS) plain->limbs[v][i] &= less[4] >> 63;
    }
    for (size_t l = 0; l < LANES; l++) {
        uint64_t t[LIMBS];
        EACH(i, LIMBS) t[i] = (uint64_t)plain->limbs[l / 8][i][l % 8];
        numbers[l] = (psi_residue){{t[0] | t[1] << 52, t[1] >> 12 | t[2] << 40,
                                    t[2] >> 24 | t[3] << 28, t[3] >> 36 | t[4] << 16}};
    }
}
