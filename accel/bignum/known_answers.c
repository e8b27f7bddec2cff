#include "accel/shared/known_answers.h"

enum { MAX_LANES = 16 };

typedef struct state {
    size_t n;
    struct {
        psi_scalar exponent;
        psi_big number, modulus;
        psi_rsa_primes key; /* RSA's formula is defined for any odd p and q */
    } in;
    psi_big x[MAX_LANES], out[MAX_LANES];
} state;

static bool gave(const state *s, uint64_t answer) {
    return all_have_digest(s->out, sizeof *s->out, s->n, answer);
}

static bool check_power(const psi_bignum_kernels *k, state *s) {
    return k->power(s->out, s->x, &s->in.exponent, 0, &s->in.modulus, s->n) &&
           gave(s, 0xbbe8746d8554d512);
}

static bool check_rsa_private(const psi_bignum_kernels *k, state *s) {
    return k->rsa_private(s->out, s->x, &s->in.key, s->n) && gave(s, 0xb4fa5df194cb4dfc);
}

static bool check_rsa_public(const psi_bignum_kernels *k, state *s) {
    return k->rsa_public(s->out, s->x, &s->in.modulus, s->n) && gave(s, 0x5dfb6a23beb70d76);
}

const char *psi_wrong_bignum_kernel(const psi_bignum_kernels *k) {
    state s = {.n = psi_min(psi_max(k->lanes, 1), MAX_LANES)};
    psi_rsa_primes *const key = &s.in.key;
    fill_input(&s.in, sizeof s.in);
    s.in.exponent.bytes[0] = s.in.number.bytes[0] = key->q_inverse[0] = 0x7f;
    s.in.modulus.bytes[0] = key->p[0] = key->q[0] = 0xff;
    s.in.modulus.bytes[PSI_MODULUS_SIZE - 1] |= 1;
    key->p[sizeof key->p - 1] |= 1;
    key->q[sizeof key->q - 1] |= 1;
    for (size_t i = 0; i < s.n; i++) s.x[i] = s.in.number;
    return FIRST_WRONG_KERNEL(bignum);
}
