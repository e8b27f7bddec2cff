/* vaes, with real AVX2 for all but the rounds. */
#define VEC_BLOCKS 2
#include "accel/tests/by_lane.h"

const psi_backend by_lane_avx2 = {
    .name = "vaes-by-lane",
    .variant = "avx2",
    .needs = PSI_CPU_AES | PSI_CPU_AVX2,
    .symmetric = &(const psi_symmetric_kernels){AES_KERNELS, ROW_KERNELS(avx2)},
};
