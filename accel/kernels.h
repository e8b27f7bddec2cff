/* What the protocols call: keys that an arena owns, and kernels that report errors.
 * backend.h defines what each kernel computes. */
#ifndef PSI_ACCEL_KERNELS_H
#define PSI_ACCEL_KERNELS_H

#include "accel/backend.h"
#include "base/memory.h"

/* One or more AES-128 keys. For one thread at a time, as vendors' contexts are. */
typedef struct psi_aes psi_aes;

/* The back end must outlive the arena. */
PSI_MUST_USE psi_status psi_aes_new(psi_aes **out, psi_arena *arena, const psi_backend *be,
                                    const psi_block *keys, size_t count, psi_error *err);
PSI_MUST_USE psi_status psi_aes_rekey(psi_aes *aes, size_t index, const psi_block *key,
                                      psi_error *err);

PSI_MUST_USE psi_status psi_aes_encrypt(psi_aes *aes, size_t index, psi_block *out,
                                        const psi_block *in, size_t n, psi_error *err);
/* The streams of keys first to first + keys - 1, `blocks` blocks of each from `counter` on. */
PSI_MUST_USE psi_status psi_aes_prg(psi_aes *aes, size_t first, size_t keys, psi_block *out,
                                    uint64_t counter, size_t blocks, psi_error *err);

/* Both hash under key 0 of pi. */
PSI_MUST_USE psi_status psi_garble(psi_aes *pi, const psi_circuits *circuits, psi_block *tables,
                                   const psi_block *delta, psi_error *err);
PSI_MUST_USE psi_status psi_evaluate(psi_aes *pi, const psi_circuits *circuits,
                                     const psi_block *tables, psi_error *err);

/* The back end's arithmetic, once that has passed a known-answer check. Only the first call in a
 * process pays for the check. Any thread may call this. */
PSI_MUST_USE psi_status psi_arithmetic_of(const psi_arithmetic **out, const psi_backend *be,
                                          psi_error *err);
/* The same for a caller that uses only the curve's kernels, whose check takes far less time. */
PSI_MUST_USE psi_status psi_curve_arithmetic_of(const psi_arithmetic **out, const psi_backend *be,
                                                psi_error *err);
/* The error for a kernel of arithmetic that has just given false. */
PSI_MUST_USE psi_status psi_arithmetic_failed(const psi_arithmetic *kernels, const char *doing,
                                              psi_error *err);

/* Checked in the same way, the kernels for polynomials. */
PSI_MUST_USE psi_status psi_ring_kernels_of(const psi_ring_kernels **out, const psi_backend *be,
                                            psi_error *err);

/* FIPS 197's key expansion, in constant time. */
enum { PSI_AES_ROUNDS = 10 };
void psi_aes_round_keys(psi_block round_keys[PSI_AES_ROUNDS + 1], const psi_block *key);

#endif
