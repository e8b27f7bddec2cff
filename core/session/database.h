/* Databases, by the options of a party. psilab.h declares the public side. */
#ifndef PSI_SESSION_DATABASE_H
#define PSI_SESSION_DATABASE_H

#include "session/config.h"

/* What building or changing a database came to. */
typedef struct psi_work {
    uint64_t items; /* that were encoded, added or removed */
    double steps[PSI_STEPS];
} psi_work;

/* The protocol that a build with these options is for. */
const psi_protocol *psi_db_protocol(const psi_config *cfg);

/* psi_db_build, which tells of its work. */
PSI_MUST_USE psi_status psi_db_build_of(const char *folder, psi_work *out, const psi_set *set,
                                        const psi_config *cfg, psi_error *err);
/* The same from items that need not fit in memory, for a protocol that has no keeper. */
PSI_MUST_USE psi_status psi_db_build_from(const char *folder, psi_work *out, psi_digests items,
                                          psi_key_form form, const psi_config *cfg, psi_error *err);

/* Fails, and names the protocols that can, unless this one can keep a database. */
PSI_MUST_USE psi_status psi_require_storable(const psi_protocol *protocol, psi_error *err);

/* Fails, and names both, unless the database's keys are of this form. */
PSI_MUST_USE psi_status psi_db_require_form(const psi_db *db, psi_key_form form, psi_error *err);

/* The options of a server that holds this database: its own, under those that were given. Fails if
 * one that the database fixes was given another value. */
PSI_MUST_USE psi_status psi_db_config(psi_config *out, const psi_db *db, const psi_config *given,
                                      psi_error *err);

#endif
