/* A database's log of updates. Every function works within a transaction on its ledger. */
#pragma once

#include "protocols/oprf_filter/erasure.h"
#include "protocols/oprf_filter/storage.h"

typedef struct psi_log {
    const psi_db *db;
    psi_db_header *header;
    size_t value_size;
} psi_log;

/* How many changes lead from a version to the present one, if the log does. */
#define PSI_UNREACHABLE UINT64_MAX
PSI_MUST_USE psi_status psi_log_distance(const psi_log *log, uint64_t *changes,
                                         const psi_db_version *from, psi_error *err);

/* Concatenates the updates since a version, for psi_changes_normalise. items may be NULL. */
PSI_MUST_USE psi_status psi_log_gather(const psi_log *log, psi_changes *items, psi_changes *values,
                                       psi_arena *arena, uint64_t since, psi_error *err);

/* One `db add` or `db remove`. */
typedef struct psi_update {
    psi_block follows;       /* the id of the version before it */
    uint64_t changes_before; /* the header's count at that version */
    uint64_t adding, count;
} psi_update;

/* Notes the update that led to the header's version, and forgets the oldest if the log is then too
 * long. What the base lacks stays. */
PSI_MUST_USE psi_status psi_log_append(const psi_log *log, const psi_update *update,
                                       const void *items, const void *values, psi_error *err);

/* A removal that was logged without a deadline is due. */
PSI_MUST_USE psi_status psi_log_get_schedule(const psi_log *log, psi_erasure_schedule *out,
                                             psi_error *err);
/* Forgets the updates up to a version, which the base must have, or with 0 none. Erases the digests
 * of removed items if the base no longer has them, and then stores the schedule. */
PSI_MUST_USE psi_status psi_log_erase(const psi_log *log, psi_erasure_schedule *schedule,
                                      uint64_t through, psi_error *err);
