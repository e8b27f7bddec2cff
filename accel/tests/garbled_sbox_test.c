/* Tables could agree and all be useless: a garbled S-box must give the S-box on every byte. */
#include "accel/tests/fixtures.h"
#include "accel/tests/reference.h"
#include "accel/tests/variants.h"
#include "base/secret.h"

static void check_lanes(const psi_backend *garbler, const psi_backend *evaluator, unsigned first) {
    enum { LANES = PSI_MAX_LANES, LABELS = SBOX_WIRES * LANES };
    static const size_t outputs[8] = {WIRE_s0, WIRE_s1, WIRE_s2, WIRE_s3,
                                      WIRE_s4, WIRE_s5, WIRE_s6, WIRE_s7};
    CONTEXT("%s/%s to %s/%s, from byte %u", garbler->name, garbler->variant, evaluator->name,
            evaluator->variant, first);
    PSI_SCRATCH(arena);
    psi_error err = {0};
    psi_block *const secrets = new_blocks(&arena, 2, ~first), *const tables = new_blocks(
                                                                  &arena,
                                                                  2 * SBOX_AND_GATES * LANES, 0);
    psi_block *const zero = new_blocks(&arena, LABELS, first), *const active =
                                                                   new_blocks(&arena, LABELS, 1);
    const psi_block delta = {secrets[1].lo | 1, secrets[1].hi};
    for (size_t i = 0; i < 8 * LANES; i++)
        active[i] =
            psi_xor(zero[i], psi_ct_times((first + i % LANES) >> (7 - i / LANES) & 1, delta));

    psi_circuits circuits = {
        sbox_gates, PSI_COUNT(sbox_gates), zero, LANES, first, new_blocks(&arena, 2 * LABELS, 0)};
    CHECK_OK(psi_garble(new_aes(&arena, garbler, secrets, 1), &circuits, tables, &delta, &err));
    circuits.wires = active;
    CHECK_OK(psi_evaluate(new_aes(&arena, evaluator, secrets, 1), &circuits, tables, &err));

    for (size_t i = 0; i < 8 * LANES; i++) {
        const size_t lane = i % LANES, bit = i / LANES, at = outputs[bit] * LANES + lane;
        const unsigned byte = reference_sbox((uint8_t)(first + lane)) ^ PSI_SBOX_CONSTANT;
        const psi_block expected = psi_xor(zero[at], psi_ct_times(byte >> (7 - bit) & 1, delta));
        CHECK(same_blocks(&active[at], &expected, 1));
    }
}

static void every_byte(void) {
    for (const psi_backend *be = variants(); be->name; be++) {
        for (unsigned first = 0; first < 256; first += PSI_MAX_LANES) {
            check_lanes(be, &psi_backend_portable, first);
            check_lanes(&psi_backend_portable, be, first);
        }
    }
}

int main(void) { RUN(every_byte); }
