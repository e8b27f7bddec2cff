/* AES in x86's round order, at any vector width. The including file first defines
 * VEC_AES(round, state, key), where the round is aesenc or aesenclast. */
#pragma once

#include <immintrin.h>

#include "accel/symmetric/in_registers.h"

/* ShiftRows changes nothing when all four columns are equal. */
static inline uint32_t sub_word(uint32_t word) {
    const __m128i columns = _mm_set1_epi32((int)word);
    return (uint32_t)_mm_cvtsi128_si32(_mm_aesenclast_si128(columns, _mm_setzero_si128()));
}

INLINE void encrypt_batch(const psi_block keys[ROUND_KEYS], vec x[BATCH_VECS]) {
    UNROLLED
    for (size_t round = 0; round < ROUND_KEYS; round++) {
        const vec key = vec_broadcast(&keys[round]);
        UNROLLED
        for (size_t i = 0; i < BATCH_VECS; i++)
            x[i] = round == 0               ? x[i] ^ key
                   : round < PSI_AES_ROUNDS ? (vec)VEC_AES(aesenc, x[i], key)
                                            : (vec)VEC_AES(aesenclast, x[i], key);
    }
}
