/* For CPUs without AVX2, back to Westmere. */
#include "accel/aesni/aesni.h"

const psi_backend psi_backend_aesni_sse = {
    .name = "aesni",
    .variant = "sse",
    .needs = PSI_CPU_AES | PSI_CPU_SSSE3,
    AES_KERNELS,
    ROW_KERNELS(ssse3),
};
