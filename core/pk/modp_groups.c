/* The two groups modulo a 2,048-bit prime. An element from outside the subgroup would give away
 * the exponent modulo its own small order, so each is tested before it is raised. */
#include "accel/kernels.h"
#include "pk/bn.h"
#include "pk/group.h"
#include "pk/primes.h"
#include "pk/ring.h"

static psi_status power(const psi_backend *be, psi_big *out, const psi_big *bases,
                        const psi_scalar *exponents, size_t step, const psi_big *prime, size_t n,
                        psi_error *err) {
    const psi_bignum_kernels *kernels;
    PSI_TRY(psi_bignum_kernels_of(&kernels, be, err));
    if (kernels->power(out, bases, exponents, step, prime, n)) return PSI_OK;
    return psi_kernel_failed(kernels->name, "compute a power", err);
}

static psi_status not_in_group(psi_error *err) {
    return psi_fail(err, PSI_ERR_PEER, "the peer sent a number that is 1 or not in the group");
}

/* ---- The squares ---- */

static psi_status hash_and_raise(const psi_backend *be, void *out, psi_messages messages,
                                 const psi_scalar *exponents, size_t step, size_t n,
                                 psi_error *err) {
    PSI_SCRATCH(arena);
    psi_big *hashes;
    psi_ring ring;
    PSI_TRY(PSI_NEW(&arena, hashes, psi_pk_batch(n), err));
    psi_ring_init(&ring, &psi_ffdhe2048);
    const uint8_t *message = messages.bytes;
    for (size_t i = 0; i < n; i += PSI_PK_BATCH) {
        const size_t count = psi_pk_batch(n - i);
        for (psi_big *h = hashes; h < hashes + count; h++, message += messages.length) {
            PSI_TRY(psi_ring_hash(&ring, h, messages.label, message, messages.length, err));
            const psi_multiplier itself = psi_ring_multiplier(&ring, h);
            psi_ring_multiply(&ring, h, h, &itself);
        }
        PSI_TRY(power(be, (psi_big *)out + i, hashes, exponents + i * step, step, &psi_ffdhe2048,
                      count, err));
    }
    return PSI_OK;
}

static psi_status check_squares(const psi_backend *be, const void *elements, size_t n,
                                psi_error *err) {
    (void)be;
    const psi_big *x = elements;
    for (size_t i = 0; i < n; i++)
        if (!psi_big_between_vartime(1, &x[i], &psi_ffdhe2048) ||
            psi_jacobi_vartime(&x[i], &psi_ffdhe2048) != 1)
            return not_in_group(err);
    return PSI_OK;
}

static psi_status raise_squares(const psi_backend *be, void *out, const void *elements,
                                const psi_scalar *exponents, size_t step, size_t n,
                                psi_error *err) {
    PSI_TRY(check_squares(be, elements, n, err));
    return power(be, out, elements, exponents, step, &psi_ffdhe2048, n, err);
}

/* The ratio is as long as the order, and the kernels take only short exponents. */
static psi_status raise_squares_to_ratio(const psi_backend *be, void *elements, const psi_scalar *a,
                                         const psi_scalar *b, size_t n, psi_error *err) {
    PSI_SCRATCH(arena);
    BN_CTX *ctx;
    BIGNUM *prime, *order, *ratio, *x, *y;
    PSI_TRY(check_squares(be, elements, n, err));
    PSI_TRY(PSI_NEW_NUMBERS(&ctx, &arena, err, &prime, &order, &ratio, &x, &y));
    bool ok = BN_bin2bn(psi_ffdhe2048.bytes, sizeof psi_ffdhe2048, prime) &&
              BN_rshift1(order, prime) && BN_bin2bn(b->bytes, sizeof *b, x) &&
              BN_mod_inverse(y, x, order, ctx) && BN_bin2bn(a->bytes, sizeof *a, x) &&
              BN_mod_mul(ratio, x, y, order, ctx);
    for (psi_big *e = elements; ok && n > 0; e++, n--)
        ok = BN_bin2bn(e->bytes, sizeof *e, x) &&
             BN_mod_exp_mont_consttime(y, x, ratio, prime, ctx, NULL) &&
             BN_bn2binpad(y, e->bytes, sizeof *e) > 0;
    return PSI_OPENSSL(ok, "compute a power", err);
}

/* Any exponent of 256 bits is far below the order, so P-256's bound serves as well as another. */
const psi_prime_group psi_group_squares = {
    .element_size = PSI_MODP_SIZE,
    .bound = &psi_p256_order,
    .hash_and_raise = hash_and_raise,
    .raise = raise_squares,
    .raise_to_ratio = raise_squares_to_ratio,
    .check = check_squares,
};

/* ---- The Schnorr group ---- */

static psi_status check_order(const psi_backend *be, const void *elements, size_t n,
                              psi_error *err) {
    static const psi_big one = {.bytes[sizeof one - 1] = 1};
    const psi_big *x = elements;
    for (size_t i = 0; i < n; i++)
        if (!psi_big_between_vartime(1, &x[i], &psi_schnorr_prime)) return not_in_group(err);

    PSI_SCRATCH(arena);
    psi_big *powers;
    PSI_TRY(PSI_NEW(&arena, powers, psi_pk_batch(n), err));
    for (size_t i = 0; i < n; i += PSI_PK_BATCH) {
        const size_t count = psi_pk_batch(n - i);
        PSI_TRY(power(be, powers, x + i, &psi_schnorr_order, 0, &psi_schnorr_prime, count, err));
        for (size_t j = 0; j < count; j++)
            if (memcmp(&powers[j], &one, sizeof one) != 0) return not_in_group(err);
    }
    return PSI_OK;
}

static psi_status raise_schnorr(const psi_backend *be, void *out, const void *elements,
                                const psi_scalar *exponents, size_t step, size_t n,
                                psi_error *err) {
    PSI_TRY(check_order(be, elements, n, err));
    return power(be, out, elements, exponents, step, &psi_schnorr_prime, n, err);
}

static psi_status raise_generator(const psi_backend *be, void *out, const psi_scalar *exponents,
                                  size_t n, psi_error *err) {
    psi_big *x = out;
    for (size_t i = 0; i < n; i++) x[i] = psi_schnorr_generator;
    return power(be, x, x, exponents, 1, &psi_schnorr_prime, n, err);
}

const psi_prime_group psi_group_schnorr = {
    .element_size = PSI_MODP_SIZE,
    .bound = &psi_schnorr_order,
    .raise = raise_schnorr,
    .check = check_order,
    .raise_generator = raise_generator,
};
