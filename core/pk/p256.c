#include "pk/p256.h"

#include "accel/kernels.h"
#include "accel/p256/native.h"

enum { UNCOMPRESSED = 4 }; /* SEC 1's first byte */

psi_status psi_points_multiply(const psi_backend *be, psi_affine *out, const psi_affine *points,
                               const psi_scalar *scalars, size_t step, size_t n, psi_error *err) {
    const psi_p256_kernels *kernels;
    PSI_TRY(psi_p256_kernels_of(&kernels, be, err));
    if (points ? kernels->multiply(out, points, scalars, step, n)
               : kernels->multiply_generator(out, scalars, step, n))
        return PSI_OK;
    return psi_kernel_failed(kernels->name, "multiply points", err);
}

psi_status psi_points_random(const psi_backend *be, psi_affine *out, psi_scalar *scalars, size_t n,
                             const psi_rng *rng, psi_error *err) {
    PSI_TRY(psi_exponents_random(&psi_group_p256, scalars, n, rng, err));
    return psi_points_multiply(be, out, NULL, scalars, 1, n, err);
}

psi_status psi_points_subtract(psi_affine *out, const psi_affine *from, size_t step,
                               const psi_affine *points, size_t n, psi_error *err) {
    if (psi_p256_subtract(out, from, step, points, n)) return PSI_OK;
    return psi_fail(err, PSI_ERR_PEER, "the peer sent a degenerate point");
}

psi_status psi_points_map(const psi_backend *be, psi_affine *out, const psi_uniform *strings,
                          size_t n, psi_error *err) {
    const psi_p256_kernels *kernels;
    PSI_TRY(psi_p256_kernels_of(&kernels, be, err));
    if (kernels->map_to_curve(out, strings, n)) return PSI_OK;
    return psi_kernel_failed(kernels->name, "hash to P-256", err);
}

void psi_point_encode(psi_point_bytes *out, const psi_affine *p) {
    out->bytes[0] = UNCOMPRESSED;
    memcpy(out->bytes + 1, p, sizeof *p);
}

static psi_status off_the_curve(psi_error *err) {
    return psi_fail(err, PSI_ERR_PEER, "the peer sent a point that is not on the curve");
}

psi_status psi_point_check(const psi_affine *p, psi_error *err) {
    return psi_p256_on_curve(p) ? PSI_OK : off_the_curve(err);
}

psi_status psi_point_decode(psi_affine *out, const psi_point_bytes *in, psi_error *err) {
    memcpy(out, in->bytes + 1, sizeof *out);
    return in->bytes[0] == UNCOMPRESSED ? psi_point_check(out, err) : off_the_curve(err);
}

psi_status psi_points_decompress(const psi_backend *be, psi_affine *out, const psi_compressed *in,
                                 size_t n, psi_error *err) {
    const psi_p256_kernels *kernels;
    PSI_TRY(psi_p256_kernels_of(&kernels, be, err));
    return kernels->decompress(out, in, n) ? PSI_OK : off_the_curve(err);
}
