/* VAES on 256-bit vectors, two blocks an instruction. */
#define VEC_BLOCKS 2
#include "accel/registry.h"
#include "accel/symmetric/rows.h"
#include "accel/symmetric/x86_aes.h"

INLINE vec vec_round(vec state, vec key) {
    return (vec)_mm256_aesenc_epi128((__m256i)state, (__m256i)key);
}

INLINE vec vec_last_round(vec state, vec key) {
    return (vec)_mm256_aesenclast_epi128((__m256i)state, (__m256i)key);
}

const psi_backend psi_backend_vaes = {
    .name = "vaes",
    .variant = "avx2",
    .needs = PSI_CPU_AES | PSI_CPU_VAES | PSI_CPU_AVX2,
    .symmetric = &(const psi_symmetric_kernels){AES_KERNELS, ROW_KERNELS(avx2)},
    .ntt = &psi_ntt_avx2,
};
