#include "pk/prime_search.h"

#include "base/stop.h"

enum {
    SIEVE = 4096, /* more divisions would cost more than the powers that they save */
    ROUNDS = 8,   /* of Miller-Rabin, which a random composite hardly ever passes once */
};

struct psi_prime_search {
    struct {
        uint8_t seed[32];
        uint64_t counter;
    } stream;
    uint8_t drawn[192];
    bool composite[SIEVE];
    BN_CTX *ctx;
    BIGNUM *x, *y;
};

psi_status psi_prime_search_new(psi_prime_search **out, psi_arena *arena, const psi_rng *rng,
                                psi_error *err) {
    PSI_TRY(PSI_NEW(arena, *out, 1, err));
    psi_prime_search *s = *out;
    PSI_TRY(PSI_NEW_NUMBERS(&s->ctx, arena, err, &s->x, &s->y));
    for (size_t d = 3; d * d < SIEVE; d += 2)
        for (size_t multiple = d * d; multiple < SIEVE; multiple += d)
            s->composite[multiple] = true;
    return psi_random(rng, s->stream.seed, sizeof s->stream.seed, err);
}

static psi_status draw(psi_prime_search *s, BIGNUM *out, size_t size, bool candidate,
                       psi_error *err) {
    s->stream.counter++;
    PSI_TRY(psi_expand_message(s->drawn, size, PSI_TEXT("psilab/rsa/key/v1"), &s->stream,
                               sizeof s->stream, err));
    if (candidate) {
        s->drawn[0] |= 0xc0;
        s->drawn[size - 1] |= 3;
    }
    return PSI_OPENSSL(BN_bin2bn(s->drawn, (int)size, out), "load a number", err);
}

psi_status psi_draw_number(psi_prime_search *s, BIGNUM *out, size_t size, psi_error *err) {
    return draw(s, out, size, false, err);
}

static bool passes_sieve(const psi_prime_search *s, const BIGNUM *n) {
    for (size_t d = 3; d < SIEVE; d += 2)
        if (!s->composite[d] && BN_mod_word(n, d) == 0) return false;
    return true;
}

/* For n = 3 modulo 4, a round asks only whether base^((n - 1) / 2) is 1 or -1. */
psi_status psi_test_prime_vartime(psi_prime_search *s, bool *prime, const BIGNUM *n,
                                  psi_error *err) {
    PSI_TRY(psi_check_stop(err));
    *prime = passes_sieve(s, n);
    for (int round = 0; round < ROUNDS && *prime; round++) {
        PSI_TRY(psi_draw_number(s, s->x, (size_t)BN_num_bytes(n), err));
        const bool ok = BN_rshift1(s->y, n) &&
                        BN_mod_exp_mont_consttime(s->x, s->x, s->y, n, s->ctx, NULL) &&
                        BN_sub(s->y, n, s->x);
        PSI_TRY(PSI_OPENSSL(ok, "test a prime", err));
        *prime = BN_is_one(s->x) || BN_is_one(s->y);
    }
    return PSI_OK;
}

psi_status psi_find_prime_vartime(psi_prime_search *s, BIGNUM *out, size_t size, psi_error *err) {
    for (bool found = false; !found;) {
        PSI_TRY(draw(s, out, size, true, err));
        PSI_TRY(psi_test_prime_vartime(s, &found, out, err));
    }
    return PSI_OK;
}
