#include "gc/sbox_gates.h"

/* Every value of the circuit has a number: the inputs, then each gate's result. */
#define NAME(out, a, b) out,
enum { u7, u6, u5, u4, u3, u2, u1, u0, PSI_SBOX_GATES(NAME, NAME) VALUES };
_Static_assert(VALUES == 8 + PSI_SBOX_GATE_COUNT, "the gate count is out of date");

#define XOR(out, a, b) {PSI_GATE_XOR, out, a, b},
#define AND(out, a, b) {PSI_GATE_AND, out, a, b},
static const psi_gate circuit[] = {PSI_SBOX_GATES(XOR, AND)};
static const uint8_t outputs[8] = {s7, s6, s5, s4, s3, s2, s1, s0};

/* Gives each value the first wire whose last value is no longer needed. */
void psi_sbox_gates_init(psi_sbox_gates *sbox) {
    uint8_t last_read[VALUES] = {0};
    for (size_t g = 0; g < PSI_SBOX_GATE_COUNT; g++)
        last_read[circuit[g].a] = last_read[circuit[g].b] = (uint8_t)g;
    for (size_t b = 0; b < 8; b++) last_read[outputs[b]] = UINT8_MAX;

    uint8_t wire_of[VALUES] = {0, 1, 2, 3, 4, 5, 6, 7};
    uint8_t busy_until[VALUES] = {0};
    for (size_t g = 0; g < PSI_SBOX_GATE_COUNT; g++) {
        const psi_gate gate = circuit[g];
        uint8_t wire = 8;
        while (busy_until[wire] > g) wire++;
        busy_until[wire] = last_read[gate.out];
        wire_of[gate.out] = wire;
        sbox->gates[g] = (psi_gate){gate.op, wire, wire_of[gate.a], wire_of[gate.b]};
    }
    for (size_t b = 0; b < 8; b++) sbox->outputs[b] = wire_of[outputs[b]];
}
