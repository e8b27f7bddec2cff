/* Arithmetic for body.h in integers, with Harvey's (2014) lazy reduction: a partly reduced value is
 * below 2q, and an unreduced one below 4q. Define first the two halves of a product of 52-bit
 * numbers:
 *
 *     words high(words a, words b);   floor(a b / 2^52)
 *     words low(words a, words b);    a b modulo 2^52 */
#pragma once

#include "accel/ntt/words.h"

typedef struct modulus {
    words q, barrett;
    unsigned bits;
} modulus;

typedef struct factor {
    words value, quotient;
} factor;

INLINE modulus modulus_of(const psi_prime *p) {
    return (modulus){splat(p->q), splat(p->barrett), p->bits};
}

INLINE factor factor_of(words value, words quotient) { return (factor){value, quotient}; }
INLINE words low_bits(words x) { return x & ((UINT64_C(1) << 52) - 1); }

INLINE words subtract_if_above(words x, words bound) {
    words sign = (words)((signed_words)(x - bound) >> 63);
#if LANES == 1 && UINTPTR_MAX == UINT64_MAX
    __asm__("" : "+r"(sign)); /* Clang would otherwise see a choice, and might branch */
#endif
    return x - bound + (bound & sign);
}

INLINE words to_lazy(words x) { return x; }
INLINE words partial_reduce(words x, modulus m) { return subtract_if_above(x, 2 * m.q); }
INLINE words from_lazy(words x, modulus m) { return subtract_if_above(partial_reduce(x, m), m.q); }
INLINE words add(words a, words b) { return a + b; }
INLINE words sub(words a, words b, modulus m) { return a + 2 * m.q - b; }

INLINE words mul_shoup(words x, factor w, modulus m) {
    return low_bits(low(x, w.value) - low(high(x, w.quotient), m.q));
}

/* Barrett's estimate falls short by less than 2.5, so a sum may still be added. */
INLINE words mul_add(words a, words b, words sum, modulus m) {
    const words bottom = low(a, b);
    const words top = high(a, b) << (53 - m.bits) | bottom >> (m.bits - 1);
    return low_bits(bottom - low(high(top, m.barrett), m.q)) + sum;
}

/* ---- For mp.h ---- */

INLINE words as_left(words limb) { return limb; }

#if LANES == 1 && defined(__SIZEOF_INT128__)
typedef __uint128_t running_sum;
INLINE words as_right(words limb) { return limb; }
INLINE void add_product(running_sum *sum, words a, words b) { *sum += (running_sum)a * b; }

INLINE halves halves_of(running_sum sum, size_t products) {
    (void)products;
    return (halves){(words)sum & ((UINT64_C(1) << PSI_MP_BITS) - 1), (words)(sum >> PSI_MP_BITS)};
}
#else
/* Doubling one factor makes a product split at bit 51. */
typedef halves running_sum;
INLINE words as_right(words limb) { return limb << 1; }

INLINE void add_product(running_sum *sum, words a, words b) {
    sum->low += low(a, b);
    sum->high += high(a, b);
}

INLINE halves halves_of(running_sum sum, size_t products) {
    (void)products;
    return (halves){sum.low >> 1, sum.high};
}
#endif

#include "accel/ntt/body.h"
