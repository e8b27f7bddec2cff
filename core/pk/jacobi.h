/* Telling squares from other numbers, far faster than a power could. */
#ifndef PSI_PK_JACOBI_H
#define PSI_PK_JACOBI_H

#include "accel/bignum/table.h"

/* The Jacobi symbol (x / odd): 1, -1, or 0 if they share a factor. Both must be public. */
int psi_jacobi_vartime(const psi_big *x, const psi_big *odd);

#endif
