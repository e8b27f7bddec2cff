/* The part of BFV (Brakerski 2012; Fan and Vercauteren 2012) that Cong et al. 2021 need.
 *
 * A ciphertext (c0, c1) of m has c0 + c1 s = q m / t + e modulo q. The owner of the secret key s
 * encrypts. The other party multiplies, and sends back replies under a small modulus. A plaintext
 * is n slots, each a residue modulo t, on which all of this acts side by side. */
#pragma once

#include "base/random.h"
#include "bfv/rns.h"

/* ---- The wire. Numbers are packed end to end, from the lowest bit. ---- */

/* A fresh ciphertext travels as c0 alone. c1 comes from a stream whose seed is public, and serves
 * for nothing else. The key for relinearising is one such ciphertext for each prime of q. */
uint64_t psi_fresh_size(const psi_bfv_params *params);
uint64_t psi_relin_key_size(const psi_bfv_params *params);
/* A reply's polynomial c0 or c1 is modulo 2 to this power. */
unsigned psi_reply_bits(const psi_bfv_params *params, size_t c);
uint64_t psi_reply_size(const psi_bfv_params *params);

/* Each gives the end of the bytes. Unpacking may read a word past that. */
uint8_t *psi_pack_numbers(uint8_t *out, const uint64_t *numbers, size_t n, unsigned bits);
const uint8_t *psi_unpack_numbers(uint64_t *numbers, size_t n, unsigned bits, const uint8_t *in);

/* ---- Sampling ---- */

typedef struct psi_uniform_stream {
    psi_aes *aes;
    uint64_t counter;
} psi_uniform_stream;
PSI_MUST_USE psi_status psi_uniform_stream_open(psi_uniform_stream *out, psi_arena *arena,
                                                const psi_backend *be, psi_block seed,
                                                psi_error *err);
PSI_MUST_USE psi_status psi_draw_uniform(psi_uniform_stream *from, const psi_rns *r, uint64_t *out,
                                         psi_limbs limbs, psi_error *err);

/* Each turns a random word into a coefficient, in constant time. A secret's is uniform in -1, 0 and
 * 1. An error's is centred binomial, from -21 to 21, with a deviation of 3.24. */
void psi_sample_secret(int32_t *out, const uint64_t *random, size_t n);
void psi_sample_error(int32_t *out, const uint64_t *random, size_t n);

/* The polynomial that has these slots, with its coefficients between -t / 2 and t / 2. It uses the
 * slots up. */
void psi_encode_slots(const psi_rns *r, int32_t *out, uint64_t *slots);

/* ---- The key's owner, on one thread, in constant time ---- */

typedef struct psi_bfv_owner {
    const psi_rns *r;
    const psi_rng *rng;
    psi_block seed;
    psi_uniform_stream uniforms;
    uint64_t *secret; /* a wide NTT */
    uint64_t *body, *other;
    int32_t *small;
} psi_bfv_owner;

/* Draws a key and a seed. The two functions after it take the seed's stream in turn. */
PSI_MUST_USE psi_status psi_bfv_owner_new(psi_bfv_owner *out, psi_arena *arena, const psi_rns *r,
                                          const psi_backend *be, const psi_rng *rng,
                                          psi_error *err);
PSI_MUST_USE psi_status psi_make_relin_key(psi_bfv_owner *o, uint8_t *out, psi_error *err);
PSI_MUST_USE psi_status psi_bfv_encrypt(psi_bfv_owner *o, uint8_t *out, const uint64_t *slots,
                                        psi_error *err);
/* Gives the greatest noise, as a share of the step between two plaintexts. It is at most 1/2, which
 * is what noise that has swamped the plaintext gives. */
double psi_bfv_decrypt(psi_bfv_owner *o, uint64_t *slots, const uint8_t *reply);

/* ---- The other party ---- */

/* NTTs, in the limbs of q or, once its basis is extended, in all. */
typedef struct psi_ciphertext {
    uint64_t *c[2];
} psi_ciphertext;
PSI_MUST_USE psi_status psi_ciphertext_new(psi_ciphertext *out, psi_arena *arena, const psi_rns *r,
                                           size_t limbs, psi_error *err);
/* Of 1 in every slot, under any key. */
void psi_ciphertext_of_one(const psi_rns *r, psi_ciphertext out);
/* Reads what psi_bfv_encrypt wrote, or with one limb more, a part of the key. */
PSI_MUST_USE psi_status psi_ciphertext_read(const psi_rns *r, psi_ciphertext out, size_t limbs,
                                            const uint8_t **in, psi_uniform_stream *uniforms,
                                            psi_error *err);

typedef struct psi_relin_key {
    psi_ciphertext parts[PSI_MAX_LIMBS];
} psi_relin_key;
PSI_MUST_USE psi_status psi_relin_key_read(psi_relin_key *out, psi_arena *arena, const psi_rns *r,
                                           const uint8_t *in, psi_uniform_stream *uniforms,
                                           psi_error *err);

/* One thread's working space. It holds a sum of products, which is scaled and relinearised once. */
typedef struct psi_evaluator {
    const psi_rns *r;
    const psi_relin_key *key;
    uint64_t *sum[3], *poly, *work;
    psi_ciphertext switched;
    size_t products;
} psi_evaluator;
PSI_MUST_USE psi_status psi_evaluator_new(psi_evaluator *out, psi_arena *arena, const psi_rns *r,
                                          const psi_relin_key *key, psi_error *err);

/* out = x times the encoded plaintext, or with `adding`, that much more. */
void psi_multiply_plain(psi_evaluator *e, psi_ciphertext out, bool adding, psi_ciphertext x,
                        const int32_t *plain);
void psi_extend_basis(psi_evaluator *e, psi_ciphertext x);
/* Adds the product of two extended ciphertexts to the sum, which takes up to 512. */
void psi_add_product(psi_evaluator *e, psi_ciphertext a, psi_ciphertext b);
/* Scales and relinearises the sum, which is not empty, into `out`, or with `adding` adds it. */
void psi_relinearise_sum(psi_evaluator *e, psi_ciphertext out, bool adding);
/* It uses the ciphertext up. */
void psi_make_reply(psi_evaluator *e, uint8_t *out, psi_ciphertext x);
