/* Computing on ciphertexts, without the secret key. */
#include "base/secret.h"
#include "pk/bn.h"
#include "pk/paillier.h"

psi_status psi_paillier_public_new(psi_paillier_public **out, psi_arena *arena,
                                   const psi_backend *be, const uint8_t *modulus, size_t size,
                                   psi_error *err) {
    PSI_SCRATCH(scratch);
    BN_CTX *ctx;
    BIGNUM *n;
    BIGNUM *square;
    if (modulus[0] < 0x80 || modulus[size - 1] % 2 == 0)
        return psi_fail(err, PSI_ERR_PEER, "the client's modulus is short, or even");
    PSI_TRY(PSI_NEW(arena, *out, 1, err));
    psi_paillier_public *key = *out;
    psi_mp *w = &key->square;
    key->size = size;
    memcpy(key->modulus, modulus, size);
    PSI_TRY(PSI_NEW_NUMBERS(&ctx, &scratch, err, &n, &square));
    PSI_TRY(PSI_OPENSSL(BN_bin2bn(modulus, (int)size, n) && BN_sqr(square, n, ctx) &&
                            BN_bn2binpad(square, key->bound, (int)(2 * size)) > 0,
                        "square a number", err));
    PSI_TRY(psi_mp_init(w, be, square, 2 * size, ctx, err));
    PSI_TRY(psi_mp_broadcast(w, key->n_residue.limbs, n, err));
    psi_mp_multiply(w, key->n_residue.limbs, key->n_residue.limbs, w->square.limbs, PSI_MP_LANES);
    return PSI_OK;
}

void psi_paillier_zeros(const psi_paillier_public *key, uint64_t *out, const uint8_t *r,
                        size_t lanes, uint64_t *scratch) {
    const psi_mp *w = &key->square;
    for (size_t l = 0; l < lanes; l++)
        psi_mp_load(out, w->modulus.limbs, l, r + l * key->size, key->size);
    psi_mp_multiply(w, out, out, w->square.limbs, lanes);
    psi_mp_power(w, out, (psi_exponents){key->modulus, key->size, 0}, lanes, scratch);
}

void psi_paillier_add(const psi_paillier_public *key, uint64_t *x, const psi_block *plaintexts,
                      size_t lanes) {
    const psi_mp *w = &key->square;
    uint8_t bytes[2 * PSI_MAX_PAILLIER_SIZE];
    psi_batch term = {0};
    for (size_t l = 0; l < lanes; l++)
        psi_mp_load(term.limbs, w->modulus.limbs, l, (const uint8_t *)&plaintexts[l],
                    sizeof *plaintexts);
    psi_mp_multiply(w, term.limbs, term.limbs, key->n_residue.limbs, lanes);
    for (size_t l = 0; l < lanes; l++) {
        term.limbs[l]++;
        psi_mp_store(w, bytes, term.limbs + l, 1);
        psi_mp_load(term.limbs, w->modulus.limbs, l, bytes, w->size);
    }
    psi_mp_multiply(w, term.limbs, term.limbs, w->square.limbs, lanes);
    psi_mp_multiply(w, x, x, term.limbs, lanes);
    psi_wipe(bytes, sizeof bytes);
    psi_wipe(&term, sizeof term);
}
