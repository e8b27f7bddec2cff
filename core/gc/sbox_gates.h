/* The S-box as a list of gates for the kernels, on few enough wires to stay in the L1 cache. */
#pragma once

#include "accel/backend.h"
#include "accel/symmetric/sbox.h"

enum { PSI_SBOX_GATE_COUNT = 113, PSI_SBOX_WIRES = 40 };

/* Bit b of the input is on wire b, which no gate overwrites. Bit b of the output is on outputs[b].
 */
typedef struct psi_sbox_gates {
    psi_gate gates[PSI_SBOX_GATE_COUNT];
    uint8_t outputs[8];
} psi_sbox_gates;

void psi_sbox_gates_init(psi_sbox_gates *sbox);
