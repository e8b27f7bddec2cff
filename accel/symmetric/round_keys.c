/* Key expansion without AES instructions or tables. */
#include "accel/symmetric/key_expansion.h"
#include "accel/symmetric/sbox.h"

/* Bit 0 of each byte of a variable is one wire of that byte's S-box; the other bits are noise. */
static inline uint32_t sub_word(uint32_t word) {
    const uint32_t u0 = word >> 7, u1 = word >> 6, u2 = word >> 5, u3 = word >> 4;
    const uint32_t u4 = word >> 3, u5 = word >> 2, u6 = word >> 1, u7 = word;
#define XOR(out, a, b) const uint32_t out = (a) ^ (b);
#define AND(out, a, b) const uint32_t out = (a) & (b);
    PSI_SBOX_GATES(XOR, AND)

    const uint32_t each_byte = 0x01010101, bits[8] = {s7, s6, s5, s4, s3, s2, s1, s0};
    uint32_t result = PSI_SBOX_CONSTANT * each_byte;
    for (unsigned i = 0; i < 8; i++) result ^= (bits[i] & each_byte) << i;
    return result;
}

void psi_aes_round_keys(psi_block round_keys[PSI_AES_ROUNDS + 1], const psi_block *key) {
    expand_key(round_keys, key, sub_word);
}
