#include "protocols/he/labels.h"

uint32_t psi_label_chunk(const uint8_t *ciphertext, size_t size, size_t chunk, unsigned bits) {
    const size_t first = chunk * bits / 8;
    uint32_t word = 0;
    for (size_t i = 0; i < 4 && first + i < size; i++)
        word |= (uint32_t)ciphertext[first + i] << 8 * i;
    return word >> chunk * bits % 8 & ((1U << bits) - 1);
}

void psi_put_label_chunk(uint8_t *ciphertext, size_t size, size_t chunk, unsigned bits,
                         uint64_t value) {
    const size_t first = chunk * bits / 8;
    value = (value & ((1U << bits) - 1)) << chunk * bits % 8;
    for (size_t i = 0; i < 4 && first + i < size; i++)
        ciphertext[first + i] |= (uint8_t)(value >> 8 * i);
}
