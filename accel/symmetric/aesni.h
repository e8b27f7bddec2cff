/* AES-NI, one block an instruction. The variants differ in their compiler flags and row kernels. */
#ifndef PSI_ACCEL_SYMMETRIC_AESNI_H
#define PSI_ACCEL_SYMMETRIC_AESNI_H

#define VEC_BLOCKS 1
#include "accel/registry.h"
#include "accel/symmetric/rows.h"
#include "accel/symmetric/x86_aes.h"

INLINE vec vec_round(vec state, vec key) {
    return (vec)_mm_aesenc_si128((__m128i)state, (__m128i)key);
}

INLINE vec vec_last_round(vec state, vec key) {
    return (vec)_mm_aesenclast_si128((__m128i)state, (__m128i)key);
}

#endif
