/* OpenSSL's constant-time exponentiation. */
#include "accel/shared/openssl_numbers.h"

typedef struct ring {
    BIGNUM *modulus;
    BN_MONT_CTX *montgomery; /* NULL if the ring could not be made */
} ring;

static ring new_ring(BN_CTX *numbers, const uint8_t *modulus, int size) {
    const ring r = {new_secret(numbers), BN_MONT_CTX_new()};
    if (r.montgomery && from_bytes(r.modulus, modulus, size) &&
        BN_MONT_CTX_set(r.montgomery, r.modulus, numbers))
        return r;
    BN_MONT_CTX_free(r.montgomery);
    return (ring){0};
}

static bool power(psi_big *out, const psi_big *bases, const psi_scalar *exponents, size_t step,
                  const psi_big *modulus, size_t n) {
    BN_CTX *const numbers = open_numbers();
    const ring r = new_ring(numbers, modulus->bytes, sizeof *modulus);
    BIGNUM *const x = new_secret(numbers), *const e = new_secret(numbers);
    bool ok = r.montgomery;
    for (size_t i = 0; ok && i < n; i++)
        ok = READ(x, bases[i].bytes) && READ(e, exponents[i * step].bytes) &&
             BN_mod_exp_mont_consttime(x, x, e, r.modulus, numbers, r.montgomery) &&
             WRITE(out[i].bytes, x);
    BN_MONT_CTX_free(r.montgomery);
    close_numbers(numbers);
    return ok;
}

typedef struct signer {
    BN_CTX *numbers;
    ring p, q;
    BIGNUM *dp, *dq, *q_inverse, *four_p;
    BIGNUM *x, *xp, *xq;
} signer;

/* RFC 8017, 5.1.2. Adding 4 p keeps the difference positive, and of one length in words. */
static bool sign_one(const signer *s, psi_big *out, const psi_big *in) {
    return READ(s->x, in->bytes) && BN_mod(s->xp, s->x, s->p.modulus, s->numbers) &&
           BN_mod(s->xq, s->x, s->q.modulus, s->numbers) &&
           BN_mod_exp_mont_consttime_x2(s->xp, s->xp, s->dp, s->p.modulus, s->p.montgomery, s->xq,
                                        s->xq, s->dq, s->q.modulus, s->q.montgomery, s->numbers) &&
           BN_uadd(s->x, s->four_p, s->xp) && BN_usub(s->x, s->x, s->xq) &&
           BN_mod(s->xp, s->x, s->p.modulus, s->numbers) &&
           BN_mod_mul_montgomery(s->xp, s->xp, s->q_inverse, s->p.montgomery, s->numbers) &&
           BN_mul(s->x, s->xp, s->q.modulus, s->numbers) && BN_uadd(s->x, s->x, s->xq) &&
           WRITE(out->bytes, s->x);
}

static bool rsa_private(psi_big *out, const psi_big *in, const psi_rsa_primes *key, size_t n) {
    signer s = {.numbers = open_numbers()};
    s.p = new_ring(s.numbers, key->p, sizeof key->p);
    s.q = new_ring(s.numbers, key->q, sizeof key->q);
    BIGNUM **const secrets[] = {&s.dp, &s.dq, &s.q_inverse, &s.four_p, &s.x, &s.xp, &s.xq};
    for (size_t i = 0; i < PSI_COUNT(secrets); i++) *secrets[i] = new_secret(s.numbers);
    bool ok = s.p.montgomery && s.q.montgomery && s.xq && READ(s.dp, key->dp) &&
              READ(s.dq, key->dq) && READ(s.q_inverse, key->q_inverse) &&
              BN_to_montgomery(s.q_inverse, s.q_inverse, s.p.montgomery, s.numbers) &&
              BN_lshift(s.four_p, s.p.modulus, 2);
    for (size_t i = 0; ok && i < n; i++) ok = sign_one(&s, &out[i], &in[i]);
    BN_MONT_CTX_free(s.p.montgomery);
    BN_MONT_CTX_free(s.q.montgomery);
    close_numbers(s.numbers);
    return ok;
}

/* The last product, with a plain number, also leaves Montgomery's form. */
static bool rsa_public(psi_big *out, const psi_big *in, const psi_big *modulus, size_t n) {
    BN_CTX *const numbers = open_numbers();
    const ring r = new_ring(numbers, modulus->bytes, sizeof *modulus);
    BIGNUM *const x = new_secret(numbers), *const y = new_secret(numbers);
    bool ok = r.montgomery && y;
    for (size_t i = 0; ok && i < n; i++) {
        ok = READ(x, in[i].bytes) && BN_to_montgomery(y, x, r.montgomery, numbers);
        for (int k = 0; ok && k < 16; k++)
            ok = BN_mod_mul_montgomery(y, y, y, r.montgomery, numbers);
        ok = ok && BN_mod_mul_montgomery(y, y, x, r.montgomery, numbers) && WRITE(out[i].bytes, y);
    }
    BN_MONT_CTX_free(r.montgomery);
    close_numbers(numbers);
    return ok;
}

const psi_bignum_kernels psi_bignum_openssl = {
    .name = "openssl",
    .vendor = true,
    .power = power,
    .rsa_private = rsa_private,
    .rsa_public = rsa_public,
};
