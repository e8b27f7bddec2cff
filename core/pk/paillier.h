/* Paillier 1999, with g = 1 + N: a ciphertext of m is (1 + m N) r^N modulo N^2, for a uniform r.
 *
 * `size` is the modulus's, in bytes. A ciphertext has twice that, and a prime half. Numbers are
 * big-endian. What is made here never changes, so threads may share it. */
#pragma once

#include "base/pool.h"
#include "pk/mp.h"

enum { PSI_MAX_PAILLIER_SIZE = 384 };

/* Stores hold this as it lies in memory. Each number fills the start of its array. */
typedef struct psi_paillier_secret {
    uint8_t primes[2][PSI_MAX_PAILLIER_SIZE / 2];
    uint8_t generators[2][PSI_MAX_PAILLIER_SIZE / 2]; /* of all the units modulo each */
} psi_paillier_secret;

PSI_MUST_USE psi_status psi_paillier_key_vartime(psi_paillier_secret *secret, uint8_t *modulus,
                                                 size_t size, const psi_rng *rng, psi_error *err);

/* ---- The key's owner ---- */

typedef struct psi_encrypter psi_encrypter;
PSI_MUST_USE psi_status psi_encrypter_new(psi_encrypter **out, psi_arena *arena,
                                          const psi_backend *be, const psi_paillier_secret *secret,
                                          size_t size, psi_error *err);
/* Each of the n plaintexts is 0 or 1. */
PSI_MUST_USE psi_status psi_paillier_encrypt(const psi_encrypter *e, psi_pool *pool,
                                             const psi_rng *rng, uint8_t *out, const uint8_t *bits,
                                             size_t n, psi_error *err);
/* Gives each plaintext modulo the first prime, in half the size. That is half the work, and all of
 * a plaintext that is either short or uniform. The last step takes variable time. */
PSI_MUST_USE psi_status psi_paillier_decrypt_vartime(const psi_backend *be, psi_pool *pool,
                                                     const psi_paillier_secret *secret, size_t size,
                                                     uint8_t *out, const uint8_t *ciphertexts,
                                                     size_t n, psi_error *err);

/* ---- The other party, on batches of residues modulo N^2 ---- */

typedef struct psi_paillier_public {
    psi_mp square;
    psi_batch n_residue;
    size_t size;
    uint8_t modulus[PSI_MAX_PAILLIER_SIZE], bound[2 * PSI_MAX_PAILLIER_SIZE]; /* N and N^2 */
} psi_paillier_public;

/* The modulus comes from the peer. */
PSI_MUST_USE psi_status psi_paillier_public_new(psi_paillier_public **out, psi_arena *arena,
                                                const psi_backend *be, const uint8_t *modulus,
                                                size_t size, psi_error *err);
/* r^N for these numbers r below N: fresh ciphertexts of 0. `scratch` is as for psi_mp_power. */
void psi_paillier_zeros(const psi_paillier_public *key, uint64_t *out, const uint8_t *r,
                        size_t lanes, uint64_t *scratch);
/* Adds plaintexts of 16 bytes. */
void psi_paillier_add(const psi_paillier_public *key, uint64_t *x, const psi_block *plaintexts,
                      size_t lanes);
