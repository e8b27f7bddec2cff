/* A database for `he`: its entries, its plan and its table, each a bulk file (docs/formats.md).
 *
 * It has no log, as a client keeps nothing. Every change writes the three anew, and holds all the
 * entries in memory meanwhile. */
#ifndef PSI_PROTOCOLS_HE_STORAGE_H
#define PSI_PROTOCOLS_HE_STORAGE_H

#include "items/set.h"
#include "protocols/he/plan.h"
#include "store/db.h"

enum { PSI_HE_ENTRIES, PSI_HE_PLAN, PSI_HE_TABLE };

/* These are as in a psi_keeper. */
PSI_MUST_USE psi_status psi_he_db_build(const char *path, psi_encoder *e,
                                        const psi_db_parameters *parameters, const double *options,
                                        const psi_set *set, psi_error *err);
PSI_MUST_USE psi_status psi_he_db_change(psi_db *db, uint64_t *changed, psi_encoder *e,
                                         const double *options, bool adding, const psi_set *set,
                                         psi_error *err);
PSI_MUST_USE psi_status psi_he_db_rotate(psi_db *db, psi_encoder *e, const double *options,
                                         psi_error *err);

/* One version of the database, with this many views of its table. */
PSI_MUST_USE psi_status psi_he_db_open(psi_db *db, psi_db_header *header, psi_he_plan *plan,
                                       psi_view *tables, size_t count, psi_arena *arena,
                                       psi_error *err);

#endif
