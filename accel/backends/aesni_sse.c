/* For CPUs without AVX2, back to Westmere. */
#include "accel/symmetric/aesni.h"

const psi_backend psi_backend_aesni_sse = {
    .name = "aesni",
    .variant = "sse",
    .needs = PSI_CPU_AES | PSI_CPU_SSSE3,
    .symmetric = &(const psi_symmetric_kernels){AES_KERNELS, ROW_KERNELS(ssse3)},
};
