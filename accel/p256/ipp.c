/* IPP's multiples of the generator. It has no hash to the curve, and gives only x for a multiple of
 * another point, so those kernels are our own. */
#include <crypto_mb/ec_nistp256.h>

#include "accel/shared/ipp_lanes.h"

static bool map_to_curve(psi_affine *out, const psi_uniform *strings, size_t n) {
    return wiped(psi_p256_map_ifma(out, strings, n));
}

static bool generate(psi_jacobian out[LANES], const psi_scalar *scalars, size_t step, size_t n) {
    struct {
        int64u k[LANES][SCALAR_WORDS], x[LANES][SCALAR_WORDS], y[LANES][SCALAR_WORDS],
            z[LANES][SCALAR_WORDS];
    } w = {0};
    read_scalars(w.k, scalars, step, n);
    const mbx_status status =
        mbx_nistp256_ecpublic_key_mb8((int64u *[])EACH(w.x), (int64u *[])EACH(w.y),
                                      (int64u *[])EACH(w.z), (const int64u *[])EACH(w.k), NULL);
    for (size_t l = 0; l < LANES; l++) {
        psi_reverse_bytes(&out[l].x, w.x[l], sizeof out->x);
        psi_reverse_bytes(&out[l].y, w.y[l], sizeof out->y);
        psi_reverse_bytes(&out[l].z, w.z[l], sizeof out->z);
    }
    psi_wipe(&w, sizeof w);
    return status == MBX_STATUS_OK;
}

static bool multiply(psi_affine *out, const psi_affine *points, const psi_scalar *scalars,
                     size_t step, size_t n) {
    return wiped(psi_p256_multiply_ifma(out, points, scalars, step, n));
}

static bool multiply_generator(psi_affine *out, const psi_scalar *scalars, size_t step, size_t n) {
    psi_jacobian results[PSI_JACOBIAN_BATCH];
    bool ok = true;
    for (size_t done = 0; ok && done < n; done += PSI_JACOBIAN_BATCH) {
        const size_t count = psi_min(n - done, PSI_JACOBIAN_BATCH);
        for (size_t i = 0; ok && i < count; i += LANES)
            ok = generate(results + i, scalars + (done + i) * step, step, count - i);
        ok = ok && psi_p256_to_affine_ifma(out + done, results, count);
    }
    psi_wipe(results, sizeof results);
    return wiped(ok);
}

const psi_p256_kernels psi_p256_ipp = {
    .name = "ipp",
    .vendor = true,
    .needs = IPP_NEEDS,
    .fallback = &psi_p256_openssl,
    .lanes = PSI_IFMA_LANES,
    .map_to_curve = map_to_curve,
    .decompress = psi_p256_decompress_ifma,
    .multiply = multiply,
    .multiply_generator = multiply_generator,
};
