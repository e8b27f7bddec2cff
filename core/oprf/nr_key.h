/* The key of Naor and Reingold's PRF, and the exponent a_0 prod a_j^(x_j) that it gives an item. */
#pragma once

#include "accel/residue.h"
#include "base/secret.h"
#include "psilab.h"

enum { PSI_NR_SECRET_SIZE = 32 };

typedef struct psi_nr_key {
    psi_residue a_0, a[128];
    psi_residue windows[32][16]; /* the product for each value of four bits; the first has a_0 */
} psi_nr_key;

PSI_MUST_USE psi_status psi_nr_key_init(psi_nr_key *out, const psi_modulus *order,
                                        const uint8_t secret[PSI_NR_SECRET_SIZE], psi_error *err);
psi_scalar psi_nr_exponent(const psi_nr_key *key, const psi_modulus *order, const psi_block *x);

static inline psi_residue psi_ct_residue(psi_residue if0, psi_residue if1, unsigned bit) {
    const uint64_t mask = psi_ct_mask(bit);
    for (size_t i = 0; i < PSI_COUNT(if0.limbs); i++)
        if0.limbs[i] ^= mask & (if0.limbs[i] ^ if1.limbs[i]);
    return if0;
}
