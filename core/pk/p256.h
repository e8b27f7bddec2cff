/* Points of NIST P-256 with both their coordinates, as the base OTs add and send them. */
#pragma once

#include "pk/group.h"

/* Uncompressed, which spares the receiver a square root. */
typedef struct psi_point_bytes {
    uint8_t bytes[65];
} psi_point_bytes;

/* out[i] = scalars[i * step] * points[i], where NULL stands for the generator. Here and below, out
 * may be points. */
PSI_MUST_USE psi_status psi_points_multiply(const psi_backend *be, psi_affine *out,
                                            const psi_affine *points, const psi_scalar *scalars,
                                            size_t step, size_t n, psi_error *err);
/* Draws the scalars, and gives the generator's multiples. */
PSI_MUST_USE psi_status psi_points_random(const psi_backend *be, psi_affine *out,
                                          psi_scalar *scalars, size_t n, const psi_rng *rng,
                                          psi_error *err);
/* out[i] = from[i * step] - points[i], in constant time. It blames the peer for the identity. */
PSI_MUST_USE psi_status psi_points_subtract(psi_affine *out, const psi_affine *from, size_t step,
                                            const psi_affine *points, size_t n, psi_error *err);
/* RFC 9380's map. Nobody knows the logarithm of the point that a hash maps to. */
PSI_MUST_USE psi_status psi_points_map(const psi_backend *be, psi_affine *out,
                                       const psi_uniform *strings, size_t n, psi_error *err);

void psi_point_encode(psi_point_bytes *out, const psi_affine *p);
/* These blame the peer for anything that is off the curve. */
PSI_MUST_USE psi_status psi_point_check(const psi_affine *p, psi_error *err);
PSI_MUST_USE psi_status psi_point_decode(psi_affine *out, const psi_point_bytes *in,
                                         psi_error *err);
PSI_MUST_USE psi_status psi_points_decompress(const psi_backend *be, psi_affine *out,
                                              const psi_compressed *in, size_t n, psi_error *err);
