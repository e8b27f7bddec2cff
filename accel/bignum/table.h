/* The bignum family: powers modulo an odd number of 2,048 bits. Numbers are big-endian, and inputs
 * are reduced. Any thread may call a kernel, a count may be zero, and the output may be the input.
 * A step of 0 gives all numbers one exponent, and a step of 1 gives each its own. */
#pragma once

#include "accel/kernel_list.h"
#include "accel/residue.h"

enum { PSI_MODULUS_SIZE = 256 };
typedef struct psi_big {
    uint8_t bytes[PSI_MODULUS_SIZE];
} psi_big;

/* An RSA key of two 1,024-bit primes, in the form of RFC 8017's second representation. */
typedef struct psi_rsa_primes {
    uint8_t p[128], q[128], dp[128], dq[128], q_inverse[128];
} psi_rsa_primes;

typedef struct psi_bignum_kernels {
    PSI_TABLE_OF(bignum)
    size_t lanes; /* a smaller batch takes as long as one of this size; 0 means 1 */
} psi_bignum_kernels;

extern const psi_bignum_kernels psi_bignum_openssl, psi_bignum_ipp;
