/* AES-128 as a garbled circuit of 5,120 AND gates.
 *
 * A round's 16 S-boxes go through the kernels side by side. The
 * round keys are the garbler's inputs. They enter only by XOR, so they cost no traffic: the garbler
 * swaps a wire's two labels where a key bit is 1, and the evaluator does nothing. */
#pragma once

#include "accel/kernels.h"

enum {
    PSI_CIRCUIT_ANDS = PSI_AES_ROUNDS * 16 * 32,
    PSI_CIRCUIT_BLOCKS = 2 * PSI_CIRCUIT_ANDS /* of garbled tables */
};

/* The label of each bit of a block. */
typedef struct psi_labels {
    psi_block of[128];
} psi_labels;

/* An AES key in the garbler's form: each round key's bits, times delta. */
typedef struct psi_garbled_key {
    psi_block delta;
    psi_labels rounds[PSI_AES_ROUNDS + 1];
} psi_garbled_key;
void psi_garbled_key_init(psi_garbled_key *out, const psi_block *key, const psi_block *delta);

/* Working space, for one thread at a time. */
typedef struct psi_aes_circuit psi_aes_circuit;
PSI_MUST_USE psi_status psi_aes_circuit_new(psi_aes_circuit **out, psi_arena *arena,
                                            const psi_backend *be, psi_error *err);

/* What the garbler sends for one circuit. */
typedef struct psi_garbling {
    psi_block tables[PSI_CIRCUIT_BLOCKS];
    psi_block hash_key; /* public, and never used for another circuit */
    psi_block colours;  /* of the output labels of 0 */
} psi_garbling;

/* From the input labels of 0 and the garbling's hash key, writes the rest of the garbling. */
PSI_MUST_USE psi_status psi_aes_circuit_garble(psi_aes_circuit *c, psi_garbling *garbling,
                                               const psi_labels *inputs, const psi_garbled_key *key,
                                               psi_error *err);
/* From the input labels of x, writes AES(x). */
PSI_MUST_USE psi_status psi_aes_circuit_evaluate(psi_aes_circuit *c, psi_block *out,
                                                 const psi_garbling *garbling,
                                                 const psi_labels *inputs, psi_error *err);
