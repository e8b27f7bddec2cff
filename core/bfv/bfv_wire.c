/* The sizes of BFV's messages, and their packing. */
#include "bfv/bfv.h"

uint64_t psi_fresh_size(const psi_bfv_params *s) {
    return (uint64_t)s->degree / 8 * s->modulus_bits;
}

uint64_t psi_relin_key_size(const psi_bfv_params *s) {
    const uint64_t part = (uint64_t)s->degree / 8 * (s->modulus_bits + s->special_bits);
    return s->special_bits ? psi_narrow_limbs(s) * part : 0;
}

/* Rounding c0 adds at most 1/16 of a step to the noise. Rounding c1, which the secret multiplies,
 * adds a deviation of sqrt(n / 18), or at most 1/128 of a step. */
unsigned psi_reply_bits(const psi_bfv_params *s, size_t c) {
    return psi_ceil_log2(s->plain_modulus) + (c == 0 ? 3 : s->degree > 4096 ? 12 : 11);
}

uint64_t psi_reply_size(const psi_bfv_params *s) {
    return (uint64_t)s->degree / 8 * (psi_reply_bits(s, 0) + psi_reply_bits(s, 1));
}

uint8_t *psi_pack_numbers(uint8_t *out, const uint64_t *numbers, size_t n, unsigned bits) {
    uint64_t waiting = 0;
    unsigned count = 0;
    for (size_t i = 0; i < n; i++) {
        waiting |= numbers[i] << count;
        for (count += bits; count >= 8; count -= 8, waiting >>= 8) *out++ = (uint8_t)waiting;
    }
    return out;
}

const uint8_t *psi_unpack_numbers(uint64_t *numbers, size_t n, unsigned bits, const uint8_t *in) {
    for (size_t i = 0, at = 0; i < n; i++, at += bits)
        numbers[i] = psi_load64(in + at / 8) >> at % 8 & ((UINT64_C(1) << bits) - 1);
    return in + n * bits / 8;
}
