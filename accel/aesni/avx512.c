/* Without VAES, AES reaches only the first 16 registers; the other 16 hold what would spill. */
#include "accel/aesni/aesni.h"

const psi_backend psi_backend_aesni_avx512 = {
    .name = "aesni",
    .variant = "avx512",
    .needs = PSI_CPU_AES | PSI_CPU_AVX2 | PSI_CPU_AVX512,
    AES_KERNELS,
    ROW_KERNELS(avx512),
};
