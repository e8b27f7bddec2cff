/* Batches of multi-precision numbers modulo one odd number, in constant time.
 * accel/ntt/table.h has the layout.
 *
 * A batch "of residues" is in Montgomery's form, and below twice the modulus. Bytes are big-endian,
 * and a batch's lie end to end. */
#pragma once

#include <openssl/bn.h>

#include "accel/kernels.h"
#include "base/random.h"

enum { PSI_WINDOW_BITS = 5 };

typedef struct psi_batch {
    _Alignas(64) uint64_t limbs[PSI_MAX_MP_LIMBS * PSI_MP_LANES];
} psi_batch;

typedef struct psi_mp {
    const psi_ntt_kernels *k;
    psi_mp_modulus modulus;
    size_t size;                 /* of a number, in bytes */
    psi_batch unit, one, square; /* 1, R and R^2, in every lane */
} psi_mp;

/* The modulus has all the bits of so many bytes, or one fewer. */
PSI_MUST_USE psi_status psi_mp_init(psi_mp *w, const psi_backend *be, const BIGNUM *modulus,
                                    size_t size, BN_CTX *ctx, psi_error *err);
static inline size_t psi_batch_words(const psi_mp *w) { return w->modulus.limbs * PSI_MP_LANES; }

/* Plain numbers, into and out of so many limbs of one lane. Storing first reduces them from below
 * four times the modulus, and their limbs may be sums of two. */
void psi_mp_load(uint64_t *batch, size_t limbs, size_t lane, const uint8_t *bytes, size_t size);
void psi_mp_store(const psi_mp *w, uint8_t *bytes, const uint64_t *batch, size_t lanes);
/* The same in every lane. */
PSI_MUST_USE psi_status psi_mp_broadcast(const psi_mp *w, uint64_t *batch, const BIGNUM *x,
                                         psi_error *err);

static inline void psi_mp_multiply(const psi_mp *w, uint64_t *out, const uint64_t *a,
                                   const uint64_t *b, size_t lanes) {
    w->k->montgomery(&w->modulus, out, a, b, lanes);
}

/* Lane l's is `size` bytes from bytes + l * step. */
typedef struct psi_exponents {
    const uint8_t *bytes;
    size_t size, step;
} psi_exponents;

/* Raises residues, in place. `scratch` is for PSI_MAX_LOOKUP batches. */
void psi_mp_power(const psi_mp *w, uint64_t *x, psi_exponents e, size_t lanes, uint64_t *scratch);

/* Every window's multiples of one base, so that a power needs no squaring. */
typedef struct psi_fixed_base {
    uint64_t *entries;
    size_t windows;
} psi_fixed_base;
/* For exponents of this size. The base is a residue, in the first lane. */
PSI_MUST_USE psi_status psi_fixed_base_new(psi_fixed_base *out, psi_arena *arena, const psi_mp *w,
                                           const uint64_t *base, size_t size, psi_error *err);
/* Gives n residues, in as many batches as they need. */
void psi_fixed_power(const psi_mp *w, const psi_fixed_base *base, psi_batch *out, psi_exponents e,
                     size_t n);

/* n numbers, each uniform below a bound whose top bit is set. */
PSI_MUST_USE psi_status psi_draw_below(const psi_rng *rng, uint8_t *out, const uint8_t *bound,
                                       size_t size, size_t n, psi_error *err);
