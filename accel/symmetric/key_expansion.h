/* FIPS 197's KeyExpansion for AES-128, over any SubWord. */
#pragma once

#include "accel/symmetric/table.h"

static inline void expand_key(psi_block round_keys[PSI_AES_ROUNDS + 1], const psi_block *key,
                              uint32_t (*substitute)(uint32_t)) {
    static const uint8_t rcon[PSI_AES_ROUNDS] = {1, 2, 4, 8, 16, 32, 64, 128, 0x1b, 0x36};
    uint32_t w0 = (uint32_t)key->lo, w1 = (uint32_t)(key->lo >> 32);
    uint32_t w2 = (uint32_t)key->hi, w3 = (uint32_t)(key->hi >> 32);
    round_keys[0] = *key;
    for (size_t round = 0; round < PSI_AES_ROUNDS; round++) {
        w0 ^= substitute(w3 >> 8 | w3 << 24) ^ rcon[round];
        w1 ^= w0;
        w2 ^= w1;
        w3 ^= w2;
        round_keys[round + 1] = (psi_block){(uint64_t)w1 << 32 | w0, (uint64_t)w3 << 32 | w2};
    }
}
