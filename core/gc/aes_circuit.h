/* AES-128 as a garbled circuit of 5,120 AND gates.
 *
 * A group of circuits goes through the kernels together, all 16 S-boxes of each side by side. The
 * round keys are the garbler's inputs. They enter only by XOR, so they cost no traffic: the garbler
 * swaps a wire's two labels where a key bit is 1, and the evaluator does nothing. */
#ifndef PSI_GC_AES_CIRCUIT_H
#define PSI_GC_AES_CIRCUIT_H

#include "accel/kernels.h"

enum {
    PSI_CIRCUIT_ANDS = PSI_AES_ROUNDS * 16 * 32,
    PSI_CIRCUIT_BLOCKS = 2 * PSI_CIRCUIT_ANDS, /* of garbled tables */
    PSI_GROUP = 2                              /* circuits */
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

typedef struct psi_group {
    size_t count;       /* 1 to PSI_GROUP */
    psi_block hash_key; /* public, and never used for another group */
    psi_block *tables;
    const psi_labels *inputs;
    psi_block *colours; /* of the output labels */
} psi_group;

/* From the input labels of 0, writes the tables and the colours of the output labels of 0. */
PSI_MUST_USE psi_status psi_aes_circuit_garble(psi_aes_circuit *c, const psi_group *group,
                                               const psi_garbled_key *key, psi_error *err);
/* From the active input labels, writes the colours. XORed with the garbler's, they are AES(x). */
PSI_MUST_USE psi_status psi_aes_circuit_evaluate(psi_aes_circuit *c, const psi_group *group,
                                                 psi_error *err);

#endif
