/* VEX encoding spares the copies between registers. */
#include "accel/symmetric/aesni.h"

const psi_backend psi_backend_aesni_avx2 = {
    .name = "aesni",
    .variant = "avx2",
    .needs = PSI_CPU_AES | PSI_CPU_AVX2,
    .symmetric = &(const psi_symmetric_kernels){AES_KERNELS, ROW_KERNELS(avx2)},
    .ntt = &psi_ntt_avx2,
};

/* Only the row kernels are wider. Given AVX-512, the compiler clears structs with it, and that one
 * instruction lowers a Skylake's clock for all the garbling that follows. */
const psi_backend psi_backend_aesni_avx512 = {
    .name = "aesni",
    .variant = "avx512",
    .needs = PSI_CPU_AES | PSI_CPU_AVX2 | PSI_CPU_AVX512,
    .symmetric = &(const psi_symmetric_kernels){AES_KERNELS, ROW_KERNELS(avx512)},
    .ntt = &psi_ntt_ifma,
};
