/* Polynomials modulo X^n + 1 and a product of primes, in the residue number system.
 *
 * A polynomial is a limb of n residues for each prime, one limb after another. The primes are those
 * of q, then the special one if there is one, then enough more to hold a product of ciphertexts. */
#pragma once

#include "accel/kernels.h"

enum { PSI_MAX_LIMBS = 12, PSI_MAX_PLAIN_BITS = 25 };

/* BFV's parameters, as they are sent and stored. The primes follow from them. */
typedef struct psi_bfv_params {
    uint32_t degree, plain_modulus; /* n and t */
    uint32_t modulus_bits;          /* of q */
    uint32_t special_bits;          /* of the prime for relinearising; 0 if nothing is multiplied */
} psi_bfv_params;

/* The most bits that q and the special prime may have together, or 0 for a degree that we lack. */
unsigned psi_secure_bits(uint32_t degree);
/* The few bits less that new parameters keep to. Published and stored ones may have the above. */
unsigned psi_recommended_bits(uint32_t degree);
bool psi_bfv_params_valid(const psi_bfv_params *params);
size_t psi_narrow_limbs(const psi_bfv_params *params);
size_t psi_wide_limbs(const psi_bfv_params *params);
/* The limb's prime is the greatest of at most these bits that is not taken. */
unsigned psi_limb_bits(const psi_bfv_params *params, size_t limb);

/* It never changes, so threads may share it. */
typedef struct psi_rns {
    const psi_ntt_kernels *k;
    psi_bfv_params params;
    size_t n, narrow, wide; /* the limbs of q, and of all the primes */
    psi_prime plain, primes[PSI_MAX_LIMBS];
    uint64_t inverses[PSI_MAX_LIMBS][PSI_MAX_LIMBS]; /* of prime i modulo prime j */
} psi_rns;

/* The parameters are valid. */
PSI_MUST_USE psi_status psi_rns_new(psi_rns **out, psi_arena *arena, const psi_backend *be,
                                    const psi_bfv_params *params, psi_error *err);

/* A set of limbs, a bit each. */
typedef unsigned psi_limbs;
static inline psi_limbs psi_first_limbs(size_t count) { return (1U << count) - 1; }
#define PSI_EACH_LIMB(i, limbs)                                                                    \
    for (size_t i = 0; (limbs) >> (i); (i)++)                                                      \
        if ((limbs) >> (i)&1)

void psi_rns_forward(const psi_rns *r, uint64_t *x, psi_limbs limbs);
void psi_rns_inverse(const psi_rns *r, uint64_t *x, psi_limbs limbs);
/* The NTT of n small coefficients. */
void psi_rns_of_small(const psi_rns *r, uint64_t *out, const int32_t *small, psi_limbs limbs);
/* out = sum + a b, on NTTs. A sum that is NULL is zero. */
void psi_rns_multiply_add(const psi_rns *r, uint64_t *out, const uint64_t *sum, const uint64_t *a,
                          const uint64_t *b, psi_limbs limbs);
/* out = sum + a w, likewise, in either form. w is below 2^50 in size. */
void psi_rns_scale_add(const psi_rns *r, uint64_t *out, const uint64_t *sum, const uint64_t *a,
                       int64_t w, psi_limbs limbs);
/* The product of these limbs' primes, modulo q. */
uint64_t psi_rns_product(const psi_rns *r, psi_limbs limbs, uint64_t q);

/* ---- On coefficients, which are public. `work` holds a wide polynomial and one limb. ---- */

/* Takes each coefficient of the limbs `from` as its least representative, and writes its residues
 * to the limbs `to`, which are others. One within 2^-48 of a tie may go either way. */
void psi_rns_convert(const psi_rns *r, uint64_t *out, psi_limbs to, const uint64_t *x,
                     psi_limbs from, uint64_t *work);
/* Divides by the product of the primes `by` and rounds, in the limbs `kept`. */
void psi_rns_divide(const psi_rns *r, uint64_t *x, psi_limbs kept, psi_limbs by, uint64_t *work);
/* out = 2^bits x / q, rounded, modulo 2^bits. */
void psi_rns_switch(const psi_rns *r, uint64_t *out, unsigned bits, const uint64_t *x,
                    uint64_t *work);
