/* Inputs for the kernels' tests. */
#pragma once

#include "accel/kernels.h"
#include "accel/symmetric/sbox.h"
#include "tests/check.h"

/* Seeded blocks, aligned as a psi_block must be and no better, that end where their allocation
 * does, so that a sanitizer sees any step past them. */
static inline psi_block *new_blocks(psi_arena *arena, size_t n, uint64_t seed) {
    psi_error err = {0};
    uint64_t *const memory = malloc(sizeof *memory + n * sizeof(psi_block));
    CHECK(memory);
    CHECK_OK(psi_defer(arena, free, memory, &err));
    seeded_bytes(&seed, memory + 1, n * sizeof(psi_block));
    return (psi_block *)(memory + 1);
}

static inline psi_aes *new_aes(psi_arena *arena, const psi_backend *be, const psi_block *keys,
                               size_t count) {
    psi_error err = {0};
    psi_aes *aes = NULL;
    CHECK_OK(psi_aes_new(&aes, arena, be, keys, count, &err));
    return aes;
}

static inline bool same_blocks(const psi_block *a, const psi_block *b, size_t n) {
    return memcmp(a, b, n * sizeof *a) == 0;
}

/* The S-box as a circuit, with a wire of its own for each gate. */
#define SBOX_WIRE(out, a, b) WIRE_##out,
#define SBOX_XOR(out, a, b) {PSI_GATE_XOR, WIRE_##out, WIRE_##a, WIRE_##b},
#define SBOX_AND(out, a, b) {PSI_GATE_AND, WIRE_##out, WIRE_##a, WIRE_##b},
/* clang-format off */
enum {
    WIRE_u0, WIRE_u1, WIRE_u2, WIRE_u3, WIRE_u4, WIRE_u5, WIRE_u6, WIRE_u7,
    PSI_SBOX_GATES(SBOX_WIRE, SBOX_WIRE) SBOX_WIRES
};
/* clang-format on */
enum { SBOX_AND_GATES = 32 };
static const psi_gate sbox_gates[] = {PSI_SBOX_GATES(SBOX_XOR, SBOX_AND)};
