/* Arithmetic for body.h in doubles, for CPUs whose vectors have no wide integer product. Every
 * value is a whole number: between -q and q if partly reduced, and otherwise within twice that. A
 * fused multiply-add recovers what a product rounded off, so all is exact. Define first:
 *
 *     reals fused(reals a, reals b, reals c);   a b + c, rounded once */
#pragma once

#include "accel/ntt/words.h"

typedef struct modulus {
    reals q, reciprocal;
} modulus;

typedef struct factor {
    reals value, ratio; /* to q */
} factor;

INLINE reals splat_real(double x) { return (reals){0} + x; }

INLINE modulus modulus_of(const psi_prime *p) {
    return (modulus){splat_real((double)p->q), splat_real(1 / (double)p->q)};
}

/* Between 2^52 and 2^53, a double's low bits are the whole number that it exceeds 2^52 by. */
INLINE words to_lazy(words x) { return (words)((reals)(x | (words)splat_real(0x1p52)) - 0x1p52); }

INLINE factor factor_of(words value, words quotient) {
    return (factor){(reals)to_lazy(value), (reals)(quotient | (words)splat_real(1)) - 1};
}

/* The whole number nearest to a b, which is below 2^51. */
INLINE reals rounded(reals a, reals b) { return fused(a, b, splat_real(0x1.8p52)) - 0x1.8p52; }

INLINE words partial_reduce(words x, modulus m) {
    return (words)fused(rounded((reals)x, m.reciprocal), -m.q, (reals)x);
}

INLINE words from_lazy(words x, modulus m) {
    const reals centred = (reals)partial_reduce(x, m);
    const reals lifted = centred + (reals)((words)(centred < 0) & (words)m.q);
    return (words)(lifted + 0x1p52) ^ (words)splat_real(0x1p52);
}

INLINE words add(words a, words b) { return (words)((reals)a + (reals)b); }

INLINE words sub(words a, words b, modulus m) {
    (void)m;
    return (words)((reals)a - (reals)b);
}

INLINE reals remainder_of(reals a, reals b, reals quotient, modulus m) {
    const reals product = a * b;
    return fused(quotient, -m.q, product) + fused(a, b, -product);
}

INLINE words mul_shoup(words x, factor w, modulus m) {
    return (words)remainder_of((reals)x, w.value, rounded((reals)x, w.ratio), m);
}

INLINE words mul_add(words a, words b, words sum, modulus m) {
    const reals quotient = rounded((reals)a * (reals)b, m.reciprocal);
    return add((words)remainder_of((reals)a, (reals)b, quotient, m), sum);
}

/* ---- For mp.h, after Emmart, Zheng and Weems 2018. Each half of a product lands in the low bits
 * of a double of fixed exponent, and those are added as integers. ---- */

typedef halves running_sum;
INLINE words as_left(words limb) { return to_lazy(limb); }
INLINE words as_right(words limb) { return to_lazy(limb); }

INLINE void add_product(running_sum *sum, words a, words b) {
    const reals top = fused((reals)a, (reals)b, splat_real(0x1p103));
    sum->low += (words)fused((reals)a, (reals)b, (0x1p103 + 0x1.8p52) - top);
    sum->high += (words)top;
}

INLINE halves halves_of(running_sum sum, size_t products) {
    return (halves){sum.low - products * ((words)splat_real(0x1.8p52))[0],
                    sum.high - products * ((words)splat_real(0x1p103))[0]};
}

#include "accel/ntt/body.h"
