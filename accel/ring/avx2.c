/* Four residues at a time, in AVX2's doubles. */
#define LANES 4
#include <immintrin.h>

#include "accel/registry.h"
#include "accel/ring/words.h"

typedef __m256d reals;
INLINE reals fused(reals a, reals b, reals c) { return _mm256_fmadd_pd(a, b, c); }

#include "accel/ring/doubles.h"

/* It needs the one before. */
#include "accel/ring/body.h"

const psi_ring_kernels psi_ring_avx2 = {
    .name = "avx2", .needs = PSI_CPU_AVX2 | PSI_CPU_FMA, .goes_with = PSI_CPU_AVX2, RING_KERNELS};
