/* Making a key. Each prime is 2 u v + 1 for a large prime u and a v of 32 bits. So the factors of
 * its group's order are known, and a generator can be certain. */
#include "base/hash.h"
#include "pk/paillier.h"
#include "pk/prime_search.h"

enum { V_SIZE = 4, MAX_FACTORS = 12 };

typedef struct maker {
    BN_CTX *temporaries;
    psi_prime_search *search;
    BIGNUM *u, *p, *g, *x, *n;
    uint32_t v;
} maker;

/* v is odd, so that p is 3 modulo 4. The top two bits of p are set. */
static psi_status find_prime(maker *m, size_t size, psi_error *err) {
    PSI_TRY(psi_find_prime_vartime(m->search, m->u, size - V_SIZE, err));
    for (bool found = false; !found;) {
        PSI_TRY(psi_draw_number(m->search, m->x, V_SIZE, err));
        m->v = (uint32_t)BN_get_word(m->x) | 1;
        PSI_TRY(
            PSI_OPENSSL(BN_lshift1(m->p, m->u) && BN_mul_word(m->p, m->v) && BN_add_word(m->p, 1),
                        "make a prime", err));
        if (BN_num_bits(m->p) == (int)(8 * size) && BN_is_bit_set(m->p, (int)(8 * size - 2)))
            PSI_TRY(psi_test_prime_vartime(m->search, &found, m->p, err));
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
static psi_status find_generator(maker *m, size_t size, psi_error *err) {
    uint32_t factors[MAX_FACTORS];
    factorise(factors, m->v);
    for (bool found = false; !found;) {
        PSI_TRY(psi_draw_number(m->search, m->g, size - 1, err));
        found = true;
        for (const uint32_t *f = factors; found; f++) {
            const bool ok = (*f ? BN_sub(m->x, m->p, BN_value_one()) && BN_div_word(m->x, *f) == 0
                                : BN_set_word(m->x, m->v) && BN_lshift1(m->x, m->x)) &&
                            BN_mod_exp_mont_consttime(m->x, m->g, m->x, m->p, m->temporaries, NULL);
            PSI_TRY(PSI_OPENSSL(ok, "find a generator", err));
            found = !BN_is_one(m->x);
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
    maker m;
    PSI_TRY(psi_temporaries_new(&m.temporaries, &arena, err));
    PSI_TRY(PSI_SECRET_NUMBERS(m.temporaries, err, &m.u, &m.p, &m.g, &m.x, &m.n));
    PSI_TRY(psi_prime_search_new(&m.search, &arena, m.temporaries, rng, err));
    for (size_t i = 0; i < 2; i++) {
        PSI_TRY(find_prime(&m, size / 2, err));
        PSI_TRY(find_generator(&m, size / 2, err));
        const bool ok = BN_bn2binpad(m.p, secret->primes[i], half) == half &&
                        BN_bn2binpad(m.g, secret->generators[i], half) == half &&
                        BN_mul(m.n, i > 0 ? m.n : BN_value_one(), m.p, m.temporaries);
        PSI_TRY(PSI_OPENSSL(ok, "make a Paillier key", err));
    }
    return PSI_OPENSSL(BN_bn2binpad(m.n, modulus, (int)size) > 0, "make a Paillier key", err);
}
