/* Making a key. Each prime is 2 u v + 1 for a large prime u and a v of 32 bits. So the factors of
 * its group's order are known, and a generator can be certain. */
#include "pk/paillier.h"
#include "pk/prime_search.h"

enum { V_SIZE = 4, MAX_FACTORS = 12 };

typedef struct keygen {
    BN_CTX *ctx;
    psi_prime_search *search;
    BIGNUM *u, *p, *g, *x, *n;
    uint32_t v;
} keygen;

/* v is odd, so that p is 3 modulo 4. The top two bits of p are set. */
static psi_status find_prime(keygen *k, size_t size, psi_error *err) {
    PSI_TRY(psi_find_prime_vartime(k->search, k->u, size - V_SIZE, err));
    for (bool found = false; !found;) {
        PSI_TRY(psi_draw_number(k->search, k->x, V_SIZE, err));
        k->v = (uint32_t)BN_get_word(k->x) | 1;
        PSI_TRY(
            PSI_OPENSSL(BN_lshift1(k->p, k->u) && BN_mul_word(k->p, k->v) && BN_add_word(k->p, 1),
                        "make a prime", err));
        if (BN_num_bits(k->p) == (int)(8 * size) && BN_is_bit_set(k->p, (int)(8 * size - 2)))
            PSI_TRY(psi_test_prime_vartime(k->search, &found, k->p, err));
    }
    return PSI_OK;
}

/* The primes that divide 2 v, up to a 0. */
static void factorise(uint32_t out[MAX_FACTORS], uint32_t v) {
    *out++ = 2;
    for (uint32_t d = 3; d <= v / d; d += 2) {
        if (v % d == 0) *out++ = d;
        while (v % d == 0) v /= d;
    }
    if (v > 1) *out++ = v;
    *out = 0;
}

/* g generates unless g^((p - 1) / f) is 1 for some prime f. The last f is u. */
static psi_status find_generator(keygen *k, size_t size, psi_error *err) {
    uint32_t factors[MAX_FACTORS];
    factorise(factors, k->v);
    for (bool found = false; !found;) {
        PSI_TRY(psi_draw_number(k->search, k->g, size - 1, err));
        found = true;
        for (const uint32_t *f = factors; found; f++) {
            const bool ok = (*f ? BN_sub(k->x, k->p, BN_value_one()) && BN_div_word(k->x, *f) == 0
                                : BN_set_word(k->x, k->v) && BN_lshift1(k->x, k->x)) &&
                            BN_mod_exp_mont_consttime(k->x, k->g, k->x, k->p, k->ctx, NULL);
            PSI_TRY(PSI_OPENSSL(ok, "find a generator", err));
            found = !BN_is_one(k->x);
            if (*f == 0) break;
        }
    }
    return PSI_OK;
}

/* Primes of one length divide neither's predecessor, as Paillier needs. */
psi_status psi_paillier_key_vartime(psi_paillier_secret *secret, uint8_t *modulus, size_t size,
                                    const psi_rng *rng, psi_error *err) {
    PSI_SCRATCH(arena);
    const int half = (int)size / 2;
    keygen k;
    PSI_TRY(PSI_NEW_NUMBERS(&k.ctx, &arena, err, &k.u, &k.p, &k.g, &k.x, &k.n));
    PSI_TRY(psi_prime_search_new(&k.search, &arena, rng, err));
    for (size_t i = 0; i < 2; i++) {
        PSI_TRY(find_prime(&k, size / 2, err));
        PSI_TRY(find_generator(&k, size / 2, err));
        const bool ok = BN_bn2binpad(k.p, secret->primes[i], half) == half &&
                        BN_bn2binpad(k.g, secret->generators[i], half) == half &&
                        BN_mul(k.n, i > 0 ? k.n : BN_value_one(), k.p, k.ctx);
        PSI_TRY(PSI_OPENSSL(ok, "make a Paillier key", err));
    }
    return PSI_OPENSSL(BN_bn2binpad(k.n, modulus, (int)size) > 0, "make a Paillier key", err);
}
