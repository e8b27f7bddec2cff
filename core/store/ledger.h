/* A store's small, changing records, in SQLite.
 *
 * Each table maps a block to some bytes. SQLite keeps no checksums, so every row carries a seal
 * over its table, key and bytes. */
#pragma once

#include "base/bits.h"
#include "store/folder.h"

#define PSI_LEDGER_FILE "ledger.sqlite"

typedef struct psi_ledger_format {
    const char *name;                /* of this kind of store, for messages: "database" */
    int32_t application_id, version; /* a new ledger has this version; any from 1 up to it opens */
    const char *tables[5];           /* up to the first NULL */
} psi_ledger_format;

/* Any number of threads and processes may share a ledger. They wait for it by store/wait.h. */
typedef struct psi_ledger psi_ledger;

/* One that is absent, damaged, newer or of another kind is PSI_ERR_INPUT, and is left as it was. A
 * caller that asks to create an absent one holds the folder's lock. */
PSI_MUST_USE psi_status psi_ledger_open(psi_ledger **out, psi_arena *arena,
                                        const psi_folder *folder, const psi_ledger_format *format,
                                        bool create, psi_error *err);
/* Checks SQLite's structure and every seal. Only this finds all damage that hides a row. */
PSI_MUST_USE psi_status psi_ledger_check(psi_ledger *ledger, psi_error *err);

/* Runs body as one transaction. If all succeeds, what it wrote is on the disk; if not, none is. */
typedef psi_status psi_transaction(psi_ledger *ledger, void *context, psi_error *err);
PSI_MUST_USE psi_status psi_ledger_read(psi_ledger *ledger, psi_transaction *body, void *context,
                                        psi_error *err);
PSI_MUST_USE psi_status psi_ledger_write(psi_ledger *ledger, psi_transaction *body, void *context,
                                         psi_error *err);

/* ---- Within a transaction. A table is its index in the format. ---- */

PSI_MUST_USE psi_status psi_ledger_version(psi_ledger *ledger, int64_t *out, psi_error *err);
/* Gives the ledger the format's version. Programs that know only earlier ones then refuse it. */
PSI_MUST_USE psi_status psi_ledger_raise_version(psi_ledger *ledger, psi_error *err);

/* Shows a row's bytes, at any alignment, until the next call. They are NULL if there is no row. */
PSI_MUST_USE psi_status psi_ledger_show(psi_ledger *ledger, psi_item *out, unsigned table,
                                        psi_block key, psi_error *err);
/* Copies a row that must be of this size, or gives zeros if there is none. */
PSI_MUST_USE psi_status psi_ledger_get(psi_ledger *ledger, void *out, size_t size, unsigned table,
                                       psi_block key, psi_error *err);
PSI_MUST_USE psi_status psi_ledger_put(psi_ledger *ledger, unsigned table, psi_block key,
                                       const void *bytes, size_t size, psi_error *err);
PSI_MUST_USE psi_status psi_ledger_delete(psi_ledger *ledger, unsigned table, psi_block key,
                                          psi_error *err);
/* Deletes all but this many rows, those that were put last. It takes a pass over them.
 * SQLite zeroes a deleted row, but not the copies that it left when it moved the row between pages.
 * Only keeping no row zeroes all of the table's pages. */
PSI_MUST_USE psi_status psi_ledger_forget(psi_ledger *ledger, unsigned table, uint64_t rows,
                                          psi_error *err);
