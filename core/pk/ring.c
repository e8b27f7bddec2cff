#include "pk/ring.h"

#include <openssl/bn.h>
#include <openssl/err.h>

#include "base/secret.h"

enum { EXTRA_BYTES = 16 };

/* out = x + top R, less the modulus unless that would be negative. */
static void reduce_once(const psi_ring *ring, psi_limbs *out, const psi_limbs *x, psi_limb top) {
    psi_limbs less;
    psi_limb borrow = 0;
    for (size_t i = 0; i < PSI_LIMBS; i++) {
        const psi_product difference = (psi_product)x->of[i] - ring->modulus.of[i] - borrow;
        less.of[i] = (psi_limb)difference;
        borrow = (psi_limb)(difference >> PSI_LIMB_BITS) & 1;
    }
    const psi_limb keep = (psi_limb)psi_ct_mask((unsigned)(borrow & ~top));
    for (size_t i = 0; i < PSI_LIMBS; i++) out->of[i] = (x->of[i] & keep) | (less.of[i] & ~keep);
}

static void add(const psi_ring *ring, psi_limbs *out, const psi_limbs *a, const psi_limbs *b) {
    psi_product sum = 0;
    for (size_t i = 0; i < PSI_LIMBS; i++) {
        sum = (sum >> PSI_LIMB_BITS) + a->of[i] + b->of[i];
        out->of[i] = (psi_limb)sum;
    }
    reduce_once(ring, out, out, (psi_limb)(sum >> PSI_LIMB_BITS));
}

/* out = a b, shifted down by as many limbs as a has. Each row adds one limb's share of the product,
 * and with it the multiple of the modulus that clears the lowest limb. */
static void add_rows(const psi_ring *ring, psi_limbs *out, const psi_limbs *a, size_t limbs,
                     const psi_limbs *b) {
    psi_limbs t = {{0}};
    psi_limb top = 0;
    for (size_t i = 0; i < limbs; i++) {
        psi_product row = (psi_product)a->of[i] * b->of[0] + t.of[0];
        const psi_limb m = (psi_limb)row * ring->factor;
        psi_product cleared = (psi_product)m * ring->modulus.of[0] + (psi_limb)row;
        for (size_t j = 1; j < PSI_LIMBS; j++) {
            row = (psi_product)a->of[i] * b->of[j] + t.of[j] + (psi_limb)(row >> PSI_LIMB_BITS);
            cleared = (psi_product)m * ring->modulus.of[j] + (psi_limb)row +
                      (psi_limb)(cleared >> PSI_LIMB_BITS);
            t.of[j - 1] = (psi_limb)cleared;
        }
        const psi_product last = (row >> PSI_LIMB_BITS) + (cleared >> PSI_LIMB_BITS) + top;
        t.of[PSI_LIMBS - 1] = (psi_limb)last;
        top = (psi_limb)(last >> PSI_LIMB_BITS);
    }
    reduce_once(ring, out, &t, top);
}

/* out = a b / R. */
static void montgomery(const psi_ring *ring, psi_limbs *out, const psi_limbs *a,
                       const psi_limbs *b) {
    add_rows(ring, out, a, PSI_LIMBS, b);
}

static psi_limbs load(const psi_big *x) {
    psi_limbs limbs;
    psi_reverse_big(&limbs, x);
    return limbs;
}

void psi_ring_init(psi_ring *out, const psi_big *modulus) {
    out->modulus = load(modulus);
    out->factor = (psi_limb)psi_negative_inverse(out->modulus.of[0]);

    /* From R - modulus, which is R, to 2 R, and by squaring to 2^2048 R. */
    psi_limbs *x = &out->square;
    for (size_t i = 0; i < PSI_LIMBS; i++) x->of[i] = ~out->modulus.of[i];
    x->of[0] |= 1;
    add(out, x, x, x);
    for (size_t bits = 1; bits < 8 * sizeof *modulus; bits *= 2) {
        if (bits == 8 * (size_t)EXTRA_BYTES) out->shifted = *x;
        montgomery(out, x, x, x);
    }
}

psi_multiplier psi_ring_multiplier(const psi_ring *ring, const psi_big *x) {
    psi_multiplier out;
    psi_limbs limbs = load(x);
    montgomery(ring, &limbs, &limbs, &ring->square);
    psi_reverse_big(&out, &limbs);
    return out;
}

void psi_ring_multiply(const psi_ring *ring, psi_big *out, const psi_big *a,
                       const psi_multiplier *b) {
    psi_limbs x = load(a);
    const psi_limbs y = load(&b->times_r);
    montgomery(ring, &x, &x, &y);
    psi_reverse_big(out, &x);
}

psi_status psi_ring_hash(const psi_ring *ring, psi_big *out, psi_piece label, const void *data,
                         size_t size, psi_error *err) {
    psi_big wide[2] = {0};
    PSI_TRY(psi_expand_message((uint8_t *)wide + sizeof *wide - EXTRA_BYTES,
                               sizeof *wide + EXTRA_BYTES, label, data, size, err));
    psi_limbs high = load(&wide[0]);
    psi_limbs low = load(&wide[1]);
    add_rows(ring, &high, &high, EXTRA_BYTES / sizeof(psi_limb), &ring->shifted);
    reduce_once(ring, &low, &low, 0);
    add(ring, &low, &low, &high);
    psi_reverse_big(out, &low);
    return PSI_OK;
}

static psi_status invert_vartime(const psi_ring *ring, psi_limbs *x, psi_error *err) {
    BIGNUM *number = BN_lebin2bn((const uint8_t *)x, sizeof *x, NULL);
    BIGNUM *modulus = BN_lebin2bn((const uint8_t *)&ring->modulus, sizeof *x, NULL);
    BIGNUM *inverse = number && modulus ? BN_mod_inverse(NULL, number, modulus, NULL) : NULL;
    const bool ok = inverse && BN_bn2lebinpad(inverse, (uint8_t *)x, sizeof *x) > 0;
    BN_clear_free(inverse);
    BN_clear_free(number);
    BN_free(modulus);
    if (ok || ERR_GET_REASON(ERR_peek_last_error()) != BN_R_NO_INVERSE)
        return PSI_OPENSSL(ok, "invert a number", err);
    ERR_clear_error();
    return psi_fail(err, PSI_ERR_PEER, "the peer's modulus has a small factor");
}

/* The factors of R that the running product gains on the way up cancel on the way down. */
psi_status psi_ring_invert(const psi_ring *ring, psi_big *out, const psi_big *in, size_t n,
                           const psi_big *mask, psi_error *err) {
    psi_limbs running = load(mask);
    for (size_t i = 0; i < n; i++) {
        const psi_limbs x = load(&in[i]);
        psi_reverse_big(&out[i], &running);
        montgomery(ring, &running, &running, &x);
    }
    PSI_TRY(invert_vartime(ring, &running, err));
    for (size_t i = n; i-- > 0;) {
        const psi_limbs x = load(&in[i]);
        psi_limbs before = load(&out[i]);
        montgomery(ring, &before, &before, &running);
        montgomery(ring, &running, &running, &x);
        psi_reverse_big(&out[i], &before);
    }
    return PSI_OK;
}

bool psi_big_between_vartime(uint8_t floor, const psi_big *x, const psi_big *modulus) {
    const psi_big low = {.bytes[sizeof low - 1] = floor};
    return memcmp(&low, x, sizeof *x) < 0 && memcmp(x, modulus, sizeof *x) < 0;
}
