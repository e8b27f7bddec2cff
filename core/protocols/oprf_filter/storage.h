/* The stores of the protocols with a filter. docs/formats.md gives their layout.
 *
 * A database's bulk files hold the set as it stood at some base version, and its log holds each
 * update since. At a client, updates wait beside the filter, as exact lists of tags, until there
 * are enough to be worth a pass over it. What the filter cannot take, or cannot forget, stays
 * there. */
#pragma once

#include "protocols/oprf_filter/changes.h"
#include "protocols/oprf_filter/encoder.h"

enum { PSI_DB_ITEMS, PSI_DB_VALUES, PSI_DB_FILTER };

extern const psi_storage psi_oprf_filter_storage;

/* Writes the bulk files again, with the log worked in and a filter at the run's rate. It evaluates
 * no PRF, and commits nothing. */
PSI_MUST_USE psi_status psi_db_rewrite_base(psi_run *run, psi_db_writer *db, psi_error *err);

/* upgrade.c. The default rate of format 1, which its clients' states leave out of their hash. */
#define PSI_FORMAT_1_RATE 1e-9
PSI_MUST_USE psi_status psi_oprf_filter_upgrade(psi_run *run, psi_error *err);

/* One of the base's sorted files, with the changes since worked in. */
PSI_MUST_USE psi_status psi_db_read_changed(psi_reader *out, psi_arena *arena, psi_view file,
                                            uint64_t size, psi_changes changes, psi_error *err);

/* What one client is to get: the changes since its version, or else the setup message. */
typedef struct psi_snapshot {
    psi_db_header header;
    psi_setup_message message;
    bool whole;
    psi_changes changes;          /* of values; with the setup message, those since the base */
    psi_view files[PSI_DB_FILES]; /* open if they are needed */
} psi_snapshot;

/* Of the run's database, for its client. The snapshot lies in the party's arena. */
PSI_MUST_USE psi_status psi_db_snapshot(psi_snapshot *out, const psi_encoder *e, psi_error *err);
PSI_MUST_USE psi_status psi_snapshot_put_message(const psi_snapshot *snapshot, psi_encoder *e,
                                                 psi_sink pieces, psi_error *err);

/* Takes in the server's changes, as tags in any order. */
PSI_MUST_USE psi_status psi_state_update_vartime(psi_state *state, psi_pool *pool,
                                                 psi_changes changes, psi_error *err);
PSI_MUST_USE psi_status psi_state_find_vartime(const psi_state *state, uint8_t *found,
                                               const psi_block *tags, size_t n, psi_error *err);
