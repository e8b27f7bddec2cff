/* VEX encoding spares the copies between registers. */
#include "accel/aesni/aesni.h"

const psi_backend psi_backend_aesni_avx2 = {
    .name = "aesni",
    .variant = "avx2",
    .needs = PSI_CPU_AES | PSI_CPU_AVX2,
    AES_KERNELS,
    ROW_KERNELS(avx2),
};
