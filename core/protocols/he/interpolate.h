/* The polynomials of one partition, modulo t, for PSI_NTT_STEP slots side by side.
 *
 * Every array is rows of that many residues, so that each step is one call of a kernel. */
#pragma once

#include "bfv/rns.h"

enum { PSI_STRIP = PSI_NTT_STEP };

typedef struct psi_interpolation {
    const psi_rns *r;
    size_t rows, fragments;
    /* The caller fills these two. A point may repeat only where its values do not matter. */
    uint64_t *points;
    uint64_t *values; /* the rows of each fragment in turn; they are used up */
    /* rows + 1 coefficients of each polynomial, from the constant up. The first has the points as
     * its roots, and each further one takes a fragment's values there. */
    uint64_t *coefficients;
    uint64_t *basis, *scratch;
} psi_interpolation;

PSI_MUST_USE psi_status psi_interpolation_new(psi_interpolation *out, psi_arena *arena,
                                              const psi_rns *r, size_t rows, size_t fragments,
                                              psi_error *err);
void psi_interpolate(const psi_interpolation *c);
