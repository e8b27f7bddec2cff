/* Paillier as the book has it, on OpenSSL's numbers. The arena owns them. */
#pragma once

#include "pk/bn.h"
#include "pk/paillier.h"
#include "tests/fixtures.h"

typedef struct textbook {
    BN_CTX *temporaries;
    size_t size;
    BIGNUM *primes[2], *n, *square, *order;
} textbook;

static inline BIGNUM *number(const textbook *t, const void *bytes, size_t size) {
    BIGNUM *x = BN_CTX_get(t->temporaries);
    CHECK(x && BN_bin2bn(bytes, (int)size, x));
    return x;
}

static inline BIGNUM *new_number(const textbook *t) { return number(t, "", 0); }

static inline textbook textbook_of(psi_arena *arena, const psi_paillier_secret *key, size_t size) {
    psi_error err;
    textbook t = {.size = size};
    CHECK_OK(PSI_NEW_NUMBERS(&t.temporaries, arena, &err, &t.n, &t.square, &t.order));
    for (size_t i = 0; i < 2; i++) t.primes[i] = number(&t, key->primes[i], size / 2);
    CHECK(BN_mul(t.n, t.primes[0], t.primes[1], t.temporaries) &&
          BN_sqr(t.square, t.n, t.temporaries) && BN_sub(t.order, t.n, t.primes[0]) &&
          BN_sub(t.order, t.order, t.primes[1]) && BN_add_word(t.order, 1));
    return t;
}

static inline BIGNUM *plaintext_of(const textbook *t, const void *ciphertext) {
    BIGNUM *m = number(t, ciphertext, 2 * t->size);
    BIGNUM *inverse = new_number(t);
    CHECK(BN_cmp(m, t->square) < 0 && BN_mod_exp(m, m, t->order, t->square, t->temporaries) &&
          BN_div(m, NULL, m, t->n, t->temporaries) &&
          BN_mod_inverse(inverse, t->order, t->n, t->temporaries) &&
          BN_mod_mul(m, m, inverse, t->n, t->temporaries));
    return m;
}

/* Whether the ciphertext's r is a square modulo each prime, in two bits. Only the key's owner can
 * tell, and a uniform r has each of the four characters. */
static inline unsigned character_of(const textbook *t, const void *ciphertext) {
    const BIGNUM *c = number(t, ciphertext, 2 * t->size);
    return (BN_kronecker(c, t->primes[0], t->temporaries) == 1) +
           2 * (BN_kronecker(c, t->primes[1], t->temporaries) == 1);
}
