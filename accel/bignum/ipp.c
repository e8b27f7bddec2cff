/* IPP's powers. RSA's private operation is our own, which is faster with one key in all lanes. */
#include <crypto_mb/exp.h>
#include <crypto_mb/rsa.h>
#include <stdlib.h>

#include "accel/bignum/rsa_ifma.h"
#include "accel/shared/ipp_lanes.h"

enum { BITS = 8 * PSI_MODULUS_SIZE, BIG_WORDS = BITS / 64 };

/* IPP leaves powers of the bases in its working space. */
static void free_space(int8u *space, int size) {
    if (space) psi_wipe(space, (size_t)size);
    free(space);
}

static bool power(psi_big *out, const psi_big *bases, const psi_scalar *exponents, size_t step,
                  const psi_big *modulus, size_t n) {
    struct {
        int64u modulus[BIG_WORDS], x[LANES][BIG_WORDS], e[LANES][SCALAR_WORDS];
    } w;
    psi_reverse_bytes(w.modulus, modulus, sizeof *modulus);
    const int size = mbx_exp_BufferSize(BITS);
    int8u *const space = malloc((size_t)size);
    bool ok = space;
    for (size_t i = 0; ok && i < n; i += LANES) {
        read_scalars(w.e, exponents + i * step, step, n - i);
        for (size_t l = 0; l < LANES; l++)
            psi_reverse_bytes(w.x[l], &bases[psi_min(i + l, n - 1)], sizeof *bases);
        ok = mbx_exp2048_mb8((int64u *[])EACH(w.x), (const int64u *[])EACH(w.x),
                             (const int64u *[])EACH(w.e), 8 * sizeof *exponents,
                             (const int64u *[])SAME(w.modulus), BITS, space, size) == MBX_STATUS_OK;
        for (size_t l = 0; l < psi_min(n - i, LANES); l++)
            psi_reverse_bytes(&out[i + l], w.x[l], sizeof *out);
    }
    free_space(space, size);
    psi_wipe(&w, sizeof w);
    return ok;
}

static bool rsa_private(psi_big *out, const psi_big *in, const psi_rsa_primes *key, size_t n) {
    psi_rsa_private_ifma(out, in, key, n);
    return wiped(true);
}

static bool rsa_public(psi_big *out, const psi_big *in, const psi_big *modulus, size_t n) {
    int64u words[BIG_WORDS];
    int8u x[LANES][PSI_MODULUS_SIZE];
    psi_reverse_bytes(words, modulus, sizeof words);
    const mbx_RSA_Method *const method = mbx_RSA2K_pub65537_Method();
    const int size = mbx_RSA_Method_BufSize(method);
    int8u *const space = malloc((size_t)size);
    bool ok = space;
    for (size_t i = 0; ok && i < n; i += LANES) {
        for (size_t l = 0; l < LANES; l++) memcpy(x[l], &in[psi_min(i + l, n - 1)], sizeof *in);
        ok =
            mbx_rsa_public_mb8((const int8u *[])EACH(x), (int8u *[])EACH(x),
                               (const int64u *[])SAME(words), BITS, method, space) == MBX_STATUS_OK;
        memcpy(out + i, x, psi_min(n - i, LANES) * sizeof *out);
    }
    free_space(space, size);
    psi_wipe(x, sizeof x);
    return ok;
}

const psi_bignum_kernels psi_bignum_ipp = {
    .name = "ipp",
    .vendor = true,
    .needs = IPP_NEEDS,
    .fallback = &psi_bignum_openssl,
    .lanes = LANES,
    .power = power,
    .rsa_private = rsa_private,
    .rsa_public = rsa_public,
};
