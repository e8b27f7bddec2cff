/* The word-by-word arithmetic behind residue.h. It is inline, so that a modulus that is known at
 * compile time folds into it. */
#pragma once

#include "accel/residue.h"
#include "base/secret.h"

/* Carries come from a sum of twice the width, as a comparison might become a branch. */
#ifdef __SIZEOF_INT128__
typedef uint64_t word;
typedef unsigned __int128 two_words;
#else
typedef uint32_t word;
typedef uint64_t two_words;
#endif
enum { WORD_BITS = 8 * sizeof(word), WORDS = 256 / WORD_BITS };

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 40")

ALWAYS_INLINE word word_at(const psi_residue *a, size_t i) {
    return (word)(a->limbs[i * WORD_BITS / 64] >> (i * WORD_BITS % 64));
}

ALWAYS_INLINE psi_residue from_words(const word *words) {
    psi_residue a;
    memcpy(&a, words, sizeof a);
    return a;
}

/* A big-endian number of whole limbs, as it is. */
static inline psi_residue read_number(const uint8_t *bytes, size_t size) {
    psi_residue a = {{0}};
    psi_reverse_bytes(&a, bytes, size);
    return a;
}

ALWAYS_INLINE psi_residue select_number(psi_residue if0, psi_residue if1, unsigned bit) {
    const uint64_t mask = psi_ct_mask(bit);
    UNROLLED for (size_t i = 0; i < 4; i++) if0.limbs[i] ^= mask & (if0.limbs[i] ^ if1.limbs[i]);
    return if0;
}

/* Modulo 2^256. */
ALWAYS_INLINE psi_residue subtract_numbers(psi_residue a, psi_residue b, unsigned *borrow) {
    word difference[WORDS], borrowed = 0;
    UNROLLED for (size_t i = 0; i < WORDS; i++) {
        const two_words step = (two_words)word_at(&a, i) - word_at(&b, i) - borrowed;
        difference[i] = (word)step;
        borrowed = (word)(step >> WORD_BITS) & 1;
    }
    *borrow = (unsigned)borrowed;
    return from_words(difference);
}

/* Reduces top * 2^256 + a, which is less than twice the prime. */
ALWAYS_INLINE psi_residue reduce_once(const psi_modulus *m, psi_residue a, word top) {
    unsigned borrow;
    const psi_residue less = subtract_numbers(a, m->prime, &borrow);
    return select_number(less, a, borrow & ~(unsigned)top);
}

/* Gives the low word of a * b + c + *carry, and leaves the high word in *carry. */
ALWAYS_INLINE word multiply_add(word a, word b, word c, word *carry) {
    const two_words sum = (two_words)a * b + c + *carry;
    *carry = (word)(sum >> WORD_BITS);
    return (word)sum;
}

ALWAYS_INLINE psi_residue modular_add(const psi_modulus *m, psi_residue a, psi_residue b) {
    word sum[WORDS], carry = 0;
    UNROLLED for (size_t i = 0; i < WORDS; i++) {
        sum[i] = multiply_add(word_at(&a, i), 1, word_at(&b, i), &carry);
    }
    return reduce_once(m, from_words(sum), carry);
}

/* a * b / 2^256, where only one of them need be reduced. */
ALWAYS_INLINE psi_residue montgomery_product(const psi_modulus *m, psi_residue a, psi_residue b) {
    word t[2 * WORDS] = {0}, top = 0;
    UNROLLED for (size_t i = 0; i < WORDS; i++) {
        UNROLLED for (size_t j = 0; j < WORDS; j++) {
            t[i + j] = multiply_add(word_at(&a, i), word_at(&b, j), t[i + j], &t[i + WORDS]);
        }
    }
    UNROLLED for (size_t i = 0; i < WORDS; i++) {
        const word clears = t[i] * (word)m->factor;
        word carry = 0;
        UNROLLED for (size_t j = 0; j < WORDS; j++) {
            t[i + j] = multiply_add(clears, word_at(&m->prime, j), t[i + j], &carry);
        }
        t[i + WORDS] = multiply_add(carry, 1, t[i + WORDS], &top);
    }
    return reduce_once(m, from_words(t + WORDS), top);
}
