#include "accel/tests/reference.h"

static uint8_t times_x(uint8_t a) { return (uint8_t)(a << 1 ^ (a >> 7) * 0x1b); }

/* The powers of the generator x + 1 give each inverse; the affine map follows. */
uint8_t reference_sbox(uint8_t byte) {
    static uint8_t table[256];
    if (!table[0]) {
        uint8_t powers[255] = {1};
        for (size_t i = 1; i < 255; i++) powers[i] = powers[i - 1] ^ times_x(powers[i - 1]);
        for (size_t i = 0; i < 255; i++) {
            const unsigned b = powers[(255 - i) % 255], sum = b ^ b << 1 ^ b << 2 ^ b << 3 ^ b << 4;
            table[powers[i]] = (uint8_t)(sum ^ sum >> 8 ^ 0x63);
        }
        table[0] = 0x63;
    }
    return table[byte];
}

bool reference_set_key(void *schedule, const psi_block *key) {
    uint8_t *const w = memcpy(schedule, key, sizeof *key), rcon = 1;
    for (size_t i = 16; i < REFERENCE_SCHEDULE_SIZE; i++) {
        const size_t position = i % 16;
        w[i] = w[i - 16] ^
               (position < 4 ? reference_sbox(w[i - position - 4 + (position + 1) % 4]) : w[i - 4]);
        if (position == 0) {
            w[i] ^= rcon;
            rcon = times_x(rcon);
        }
    }
    return true;
}

psi_block reference_aes(const void *schedule, psi_block block) {
    const uint8_t *const w = schedule;
    uint8_t s[16], t[16];
    memcpy(s, &block, sizeof s);
    for (size_t i = 0; i < 16; i++) s[i] ^= w[i];
    for (size_t round = 1; round <= 10; round++) {
        for (size_t i = 0; i < 16; i++) t[i] = reference_sbox(s[(i + 4 * (i % 4)) % 16]);
        for (size_t i = 0; i < 16; i++) {
            const uint8_t *const column = &t[i - i % 4], below = column[(i + 1) % 4];
            const uint8_t mixed =
                times_x(t[i]) ^ times_x(below) ^ below ^ column[(i + 2) % 4] ^ column[(i + 3) % 4];
            s[i] = (round < 10 ? mixed : t[i]) ^ w[16 * round + i];
        }
    }
    return psi_load_block(s);
}
