#include "pk/rsa_key.h"

#include "base/hash.h"
#include "pk/prime_search.h"

enum { E = 65537, PRIME_SIZE = sizeof(psi_big) / 2 };

typedef struct maker {
    BN_CTX *temporaries;
    psi_prime_search *search;
    BIGNUM *p, *q, *x, *y;
} maker;

static psi_status find_prime(const maker *m, BIGNUM *out, psi_error *err) {
    do PSI_TRY(psi_find_prime_vartime(m->search, out, PRIME_SIZE, err));
    while (BN_mod_word(out, E) == 1); /* e would have no inverse */
    return PSI_OK;
}

static bool store(uint8_t out[PRIME_SIZE], const BIGNUM *n) {
    return BN_bn2binpad(n, out, PRIME_SIZE) == PRIME_SIZE;
}

/* 1 / e modulo the prime less 1. */
static bool store_exponent(maker *m, uint8_t out[PRIME_SIZE], const BIGNUM *prime) {
    return BN_set_word(m->x, E) && BN_sub(m->y, prime, BN_value_one()) &&
           BN_mod_inverse(m->x, m->x, m->y, m->temporaries) && store(out, m->x);
}

/* Independent primes are too close for safety with probability under 2^-96, so that goes untested.
 */
psi_status psi_rsa_key_new_vartime(psi_rsa_primes *primes, psi_big *modulus, const psi_rng *rng,
                                   psi_error *err) {
    PSI_SCRATCH(arena);
    maker *m = &(maker){0};
    PSI_TRY(psi_temporaries_new(&m->temporaries, &arena, err));
    PSI_TRY(PSI_SECRET_NUMBERS(m->temporaries, err, &m->p, &m->q, &m->x, &m->y));
    PSI_TRY(psi_prime_search_new(&m->search, &arena, m->temporaries, rng, err));
    PSI_TRY(find_prime(m, m->p, err));
    PSI_TRY(find_prime(m, m->q, err));
    if (BN_cmp(m->p, m->q) < 0) BN_swap(m->p, m->q);
    const bool ok = store(primes->p, m->p) && store_exponent(m, primes->dp, m->p) &&
                    store(primes->q, m->q) && store_exponent(m, primes->dq, m->q) &&
                    BN_mod_inverse(m->x, m->q, m->p, m->temporaries) &&
                    store(primes->q_inverse, m->x) && BN_mul(m->x, m->p, m->q, m->temporaries) &&
                    BN_bn2binpad(m->x, modulus->bytes, sizeof *modulus) == sizeof *modulus;
    return PSI_OPENSSL(ok, "make an RSA key", err);
}
