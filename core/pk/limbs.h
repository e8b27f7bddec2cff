/* Numbers of 2,048 bits in the machine's words, least significant first. */
#pragma once

#include "accel/bignum/table.h"

#ifdef __SIZEOF_INT128__
typedef uint64_t psi_limb;
typedef int64_t psi_signed_limb;
typedef __uint128_t psi_product;
typedef __int128_t psi_signed_product;
#else
typedef uint32_t psi_limb;
typedef int32_t psi_signed_limb;
typedef uint64_t psi_product;
typedef int64_t psi_signed_product;
#endif

enum { PSI_LIMB_BITS = 8 * sizeof(psi_limb), PSI_LIMBS = sizeof(psi_big) / sizeof(psi_limb) };

typedef struct psi_limbs {
    psi_limb of[PSI_LIMBS];
} psi_limbs;

/* Turns big-endian into little-endian, or back. */
static inline void psi_reverse_big(void *restrict out, const void *restrict in) {
    psi_reverse_bytes(out, in, sizeof(psi_big));
}

/* The Jacobi symbol (x / odd): 1, -1, or 0 if they share a factor. Both must be public. It tells
 * squares from other numbers far faster than a power could. */
int psi_jacobi_vartime(const psi_big *x, const psi_big *odd);
