/* RSA's private operation on eight numbers under one key, with AVX-512 IFMA. */
#include "accel/bignum/rsa_ifma.h"
#include "accel/bignum/ifma_ring.h"

enum { LANES = 8, HALF = PSI_MODULUS_SIZE / 2, WINDOW = 5, POWERS = 1 << WINDOW };

static void load_half(limb out[LIMBS], const uint8_t bytes[HALF]) {
    for (size_t i = 0; i < LIMBS; i++) out[i] = splat(psi_bits_at(bytes, HALF, 52 * i, 52));
}

/* Lanes from n on repeat the last. */
static void load(limb out[WIDE], const psi_big *in, size_t n) {
    for (size_t l = 0; l < LANES; l++)
        for (size_t i = 0; i < WIDE; i++)
            out[i][l] = psi_bits_at(in[psi_min(l, n - 1)].bytes, sizeof *in, 52 * i, 52);
}

static void store(psi_big *out, const limb t[WIDE], size_t n) {
    for (size_t b = 0; b < sizeof *out; b++) {
        const size_t i = 8 * b / 52, shift = 8 * b % 52;
        const limb byte = shift > 44 ? t[i] >> shift | t[i + 1] << (52 - shift) : t[i] >> shift;
        for (size_t l = 0; l < psi_min(n, LANES); l++)
            out[l].bytes[sizeof *out - 1 - b] = (uint8_t)byte[l];
    }
}

typedef struct table {
    limb powers[POWERS][LIMBS];
} table;

/* Reads one of WINDOW parts of every power, to find that part of one. */
static void look_up(limb out[LIMBS], const table *t, int64_t index, int part) {
    enum { PART = LIMBS / WINDOW };
    limb found[PART], distance = splat(index);
    EACH(i, PART) found[i] = splat(0);
    for (int j = 0; j < POWERS; j++, distance -= 1) {
        const limb mask = barrier(distance == 0);
        EACH(i, PART) found[i] |= mask & t->powers[j][PART * part + i];
    }
    EACH(i, PART) out[PART * part + i] = found[i];
}

/* x ^ d, reduced. A part of each look-up follows each squaring, where the multipliers would
 * otherwise wait for its carries. */
static void power(limb out[LIMBS], const limb x[WIDE], const uint8_t d[HALF], const ring *r) {
    const limb one[LIMBS] = {splat(1)};
    table t;
    product(t.powers[0], one, r->r_squared, r);
    reduce(t.powers[1], x, r);
    product(t.powers[1], t.powers[1], r->r_cubed, r);
    for (int j = 2; j < POWERS; j++) product(t.powers[j], t.powers[j - 1], t.powers[1], r);

    size_t bit = 8 * HALF / WINDOW * (size_t)WINDOW;
    for (int i = 0; i < WINDOW; i++) look_up(out, &t, psi_bits_at(d, HALF, bit, WINDOW), i);
    while (bit > 0) {
        bit -= WINDOW;
        const int64_t index = psi_bits_at(d, HALF, bit, WINDOW);
        limb term[LIMBS];
        for (int i = 0; i < WINDOW; i++) {
            square(out, r);
            look_up(term, &t, index, i);
        }
        product(out, out, term, r);
    }
    product(out, out, one, r);
    subtract_once(out, r);
}

/* RFC 8017, 5.1.2. Adding 2 p, which is more than q, keeps the difference positive. */
void psi_rsa_private_ifma(psi_big *out, const psi_big *in, const psi_rsa_primes *key, size_t n) {
    ring p, q;
    limb q_inverse[LIMBS], x[WIDE], h[LIMBS], m2[LIMBS];
    load_half(p.p, key->p);
    load_half(q.p, key->q);
    load_half(q_inverse, key->q_inverse);
    complete_ring(&p);
    complete_ring(&q);
    product(q_inverse, q_inverse, p.r_squared, &p);

    for (size_t done = 0; done < n; done += LANES) {
        load(x, in + done, n - done);
        power(h, x, key->dp, &p);
        power(m2, x, key->dq, &q);
        for (int i = 0; i < LIMBS; i++) h[i] += 2 * p.p[i] - m2[i];
        carry(h, h, LIMBS);
        product(h, h, q_inverse, &p);
        subtract_once(h, &p);
        wide_product(x, h, q.p);
        for (int i = 0; i < LIMBS; i++) x[i] += m2[i];
        carry(x, x, WIDE);
        store(out + done, x, n - done);
    }
}
