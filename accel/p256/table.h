/* The p256 family: the curve P-256. Numbers are big-endian. Any thread may call a kernel, a count
 * may be zero, and an output may be the input of its own type. A step of 0 gives all points one
 * scalar, and a step of 1 gives each its own. */
#pragma once

#include "accel/kernel_list.h"
#include "accel/residue.h"

/* A point other than the identity. */
typedef struct psi_affine {
    uint8_t x[32], y[32];
} psi_affine;

/* SEC 1: 2 or 3 for the parity of y, then x. */
typedef struct psi_compressed {
    uint8_t bytes[33];
} psi_compressed;

/* What RFC 9380's expand_message gives for two field elements. */
typedef struct psi_uniform {
    uint8_t bytes[96];
} psi_uniform;

typedef struct psi_p256_kernels {
    PSI_TABLE_OF(p256)
    size_t lanes; /* a smaller batch takes as long as one of this size; 0 means 1 */
} psi_p256_kernels;

extern const psi_p256_kernels psi_p256_openssl, psi_p256_ipp;
