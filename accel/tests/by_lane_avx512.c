/* vaes512, with real AVX-512 for all but the rounds. */
#define VEC_BLOCKS 4
#include "accel/tests/by_lane.h"

const psi_backend by_lane_avx512 = {
    .name = "vaes512-by-lane",
    .variant = "avx512",
    .needs = PSI_CPU_AES | PSI_CPU_AVX2 | PSI_CPU_AVX512,
    .symmetric = &(const psi_symmetric_kernels){AES_KERNELS, ROW_KERNELS(avx512)},
};
