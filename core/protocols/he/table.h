/* The server's table: every coefficient of every polynomial, as encoded plaintexts.
 *
 * A plaintext is n signed 32-bit numbers. They lie in the order of their bundle, partition,
 * polynomial and power. */
#pragma once

#include "protocols/he/bin_assignment.h"

static inline uint64_t psi_he_table_size(const psi_he_plan *p) {
    return p->bundles * psi_he_bundle_size(p);
}

/* Puts the whole table. It computes the assignment's wanted bins, and takes any others from
 * `old`. */
PSI_MUST_USE psi_status psi_he_build_table(const psi_he_worker *w, const psi_rns *r,
                                           const psi_bin_assignment *assignment, psi_view old,
                                           psi_sink table, psi_error *err);
