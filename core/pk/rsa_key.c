
#include "pk/prime_search.h"

enum { E = 65537, PRIME_SIZE = sizeof(psi_big) / 2 };

typedef struct keygen {
    BN_CTX *ctx;
    psi_prime_search *search;
    BIGNUM *p, *q, *x, *y;
} keygen;

static psi_status find_prime(const keygen *k, BIGNUM *out, psi_error *err) {
    do PSI_TRY(psi_find_prime_vartime(k->search, out, PRIME_SIZE, err));
    while (BN_mod_word(out, E) == 1); /* e would have no inverse */
    return PSI_OK;
}

static bool store(uint8_t out[PRIME_SIZE], const BIGNUM *n) {
    return BN_bn2binpad(n, out, PRIME_SIZE) == PRIME_SIZE;
}

/* 1 / e modulo the prime less 1. */
static bool store_exponent(keygen *k, uint8_t out[PRIME_SIZE], const BIGNUM *prime) {
    return BN_set_word(k->x, E) && BN_sub(k->y, prime, BN_value_one()) &&
           BN_mod_inverse(k->x, k->x, k->y, k->ctx) && store(out, k->x);
}

/* Independent primes are too close for safety with probability under 2^-96, so that goes untested.
 */
psi_status psi_rsa_key_new_vartime(psi_rsa_primes *primes, psi_big *modulus, const psi_rng *rng,
                                   psi_error *err) {
    PSI_SCRATCH(arena);
    keygen *k = &(keygen){0};
    PSI_TRY(PSI_NEW_NUMBERS(&k->ctx, &arena, err, &k->p, &k->q, &k->x, &k->y));
    PSI_TRY(psi_prime_search_new(&k->search, &arena, rng, err));
    PSI_TRY(find_prime(k, k->p, err));
    PSI_TRY(find_prime(k, k->q, err));
    if (BN_cmp(k->p, k->q) < 0) BN_swap(k->p, k->q);
    const bool ok = store(primes->p, k->p) && store_exponent(k, primes->dp, k->p) &&
                    store(primes->q, k->q) && store_exponent(k, primes->dq, k->q) &&
                    BN_mod_inverse(k->x, k->q, k->p, k->ctx) && store(primes->q_inverse, k->x) &&
                    BN_mul(k->x, k->p, k->q, k->ctx) &&
                    BN_bn2binpad(k->x, modulus->bytes, sizeof *modulus) == sizeof *modulus;
    return PSI_OPENSSL(ok, "make an RSA key", err);
}
