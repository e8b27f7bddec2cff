/* A server's database: its key, its encoded set, and what it remembers of its clients.
 *
 * Bulk files hold the set as it stood at some base version, and the log holds each update since.
 * Writers take turns by the folder's lock. Readers see one edition whole, and wait for no writer.
 * docs/formats.md gives the layout. */
#ifndef PSI_STORE_DB_H
#define PSI_STORE_DB_H

#include "base/setting.h"
#include "store/bulk.h"
#include "store/changes.h"
#include "store/encoder.h"
#include "store/ledger.h"
#include "store/sync_state.h"

enum { PSI_DB_FORMAT = 1 };
enum {
    PSI_DB_HEADER,
    PSI_DB_UPDATES,
    PSI_DB_PRECOMPUTATIONS,
    PSI_DB_BUDGETS
}; /* the ledger's tables */
enum { PSI_DB_ITEMS, PSI_DB_VALUES, PSI_DB_FILTER, PSI_DB_FILES };

/* What a database was built for, which never changes. */
typedef struct psi_db_parameters {
    char protocol[PSI_NAME_SIZE], item_kind[PSI_NAME_SIZE];
    psi_setting settings[PSI_MAX_OPTIONS];
} psi_db_parameters;

typedef struct psi_db_header {
    psi_db_parameters parameters;
    psi_key_pair key;
    psi_db_version version;
    uint64_t size;
    uint64_t changes;   /* items added or removed, ever */
    uint64_t log_start; /* the log leads from this version to the present one */
    struct {
        uint64_t version, changes;
        psi_filter filter;
        psi_bulk files[PSI_DB_FILES];
    } base;
} psi_db_header;

struct psi_db {
    psi_arena arena;
    psi_folder *folder;
    psi_ledger *ledger;
    psi_db_parameters parameters;
};

/* Of its bulk files, in bytes. */
static inline uint64_t psi_db_size(const psi_db_header *h) {
    uint64_t size = 0;
    for (size_t i = 0; i < PSI_DB_FILES; i++) size += h->base.files[i].size;
    return size;
}

/* psi_db_free, in the form that psi_defer takes. */
void psi_release_db(void *db);

/* A transaction's body, which reads the header into its context. */
psi_transaction psi_db_get_header;
/* Checks the ledger, and every page of every file or of those that serving sends. */
PSI_MUST_USE psi_status psi_db_check(psi_db *db, psi_db_header *out, bool every_file,
                                     psi_error *err);
/* The header, and this many views of each file that it names: PSI_DB_FILES, and so on again. */
PSI_MUST_USE psi_status psi_db_open_files(psi_db *db, psi_db_header *header, psi_view *views,
                                          size_t copies, psi_arena *arena, psi_error *err);
/* One of the base's sorted files, with the changes since worked in. */
PSI_MUST_USE psi_status psi_db_read_changed(psi_reader *out, psi_arena *arena, psi_view file,
                                            uint64_t size, psi_changes changes, psi_error *err);

/* ---- Serving ---- */

/* What one client is to get: the changes since its edition, or else the whole publication. */
typedef struct psi_snapshot {
    psi_db_header header;
    psi_publication publication;
    bool whole;
    psi_changes changes;          /* of values; for a whole publication, those since the base */
    psi_view files[PSI_DB_FILES]; /* open if they are needed */
} psi_snapshot;

/* The offer lies in the party's arena. */
PSI_MUST_USE psi_status psi_db_snapshot(psi_db *db, psi_snapshot *out, const psi_encoder *e,
                                        const psi_sync_state *sync, psi_error *err);
PSI_MUST_USE psi_status psi_snapshot_publish(const psi_snapshot *offer, psi_encoder *e,
                                             psi_sink pieces, psi_error *err);

/* ---- Writing. Each lends the encoder the database's key. ---- */

/* Puts the digests of some items, in any order and with any repeats. */
typedef struct psi_digests {
    psi_status (*pour)(const void *context, psi_sink into, psi_error *err);
    const void *context;
} psi_digests;

/* For the builder, who holds the folder's lock: an open database that need have no header yet. */
PSI_MUST_USE psi_status psi_db_found(psi_db *db, const char *path, psi_error *err);

PSI_MUST_USE psi_status psi_db_create(const char *path, uint64_t *size, psi_encoder *e,
                                      const psi_db_parameters *parameters, psi_digests items,
                                      psi_error *err);
/* The items are distinct. Those that are already as they should be do not count as changed. */
PSI_MUST_USE psi_status psi_db_change(psi_db *db, uint64_t *changed, psi_encoder *e, bool adding,
                                      const psi_block *items, size_t n, psi_error *err);
PSI_MUST_USE psi_status psi_db_rekey(psi_db *db, psi_encoder *e, psi_error *err);

/* For a database that keeps no log: a rewrite puts new files in the header, and its size and key.
 * If it has named any, they take effect as the next version. */
typedef struct psi_rewriting {
    const psi_folder *folder;
    psi_db_header *header;
    const psi_view *files; /* as they were */
    psi_arena *arena;
} psi_rewriting;
typedef psi_status psi_rewrite(void *context, const psi_rewriting *on, psi_error *err);

PSI_MUST_USE psi_status psi_db_create_by(const char *path, psi_encoder *e,
                                         const psi_db_parameters *parameters, psi_rewrite *rewrite,
                                         void *context, psi_error *err);
PSI_MUST_USE psi_status psi_db_rewrite(psi_db *db, psi_encoder *e, psi_rewrite *rewrite,
                                       void *context, psi_error *err);

#endif
