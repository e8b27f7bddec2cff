#include "store/db.h"

#include "base/secret.h"

static const psi_ledger_format format = {
    .name = "database",
    .application_id = 0x50534944, /* PSID */
    .version = PSI_DB_FORMAT,
    .tables = {[PSI_DB_HEADER] = "header",
               [PSI_DB_UPDATES] = "updates",
               [PSI_DB_PRECOMPUTATIONS] = "stocks",
               [PSI_DB_BUDGETS] = "budgets"},
};
_Static_assert(sizeof(psi_db_header) == 1992, "a header has the same layout on every target");

psi_status psi_db_get_header(psi_ledger *ledger, void *header, psi_error *err) {
    const psi_db_header *h = header;
    PSI_TRY(psi_ledger_get(ledger, header, sizeof *h, PSI_DB_HEADER, (psi_block){0}, err));
    if (h->size <= PSI_MAX_ITEMS && h->base.version <= h->version.number &&
        h->log_start <= h->version.number && h->base.changes <= h->changes)
        return PSI_OK;
    return psi_fail(err, PSI_ERR_INPUT, "the database is damaged: its header contradicts itself");
}

/* In the header's table. It is written when the first key is replaced. */
static const psi_block identity_row = {.hi = 1};

static psi_status get_identity(psi_ledger *ledger, void *out, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_block *identity = out;
    psi_db_header *header;
    PSI_TRY(psi_ledger_get(ledger, identity, sizeof *identity, PSI_DB_HEADER, identity_row, err));
    if (!psi_same_block(*identity, (psi_block){0})) return PSI_OK;
    PSI_TRY(PSI_NEW(&scratch, header, 1, err));
    PSI_TRY(psi_db_get_header(ledger, header, err));
    *identity = header->version.key_id;
    return PSI_OK;
}

static psi_status keep_identity(psi_ledger *ledger, psi_block next_key_id, psi_error *err) {
    psi_block identity;
    PSI_TRY(get_identity(ledger, &identity, err));
    if (psi_same_block(identity, (psi_block){0}) || psi_same_block(identity, next_key_id))
        return PSI_OK;
    return psi_ledger_put(ledger, PSI_DB_HEADER, identity_row, &identity, sizeof identity, err);
}

psi_status psi_db_identity(psi_db *db, psi_block *out, psi_error *err) {
    return psi_ledger_read(db->ledger, get_identity, out, err);
}

psi_status psi_db_open(psi_db **out, const char *path, psi_error *err) {
    PSI_SCRATCH(arena);
    PSI_SCRATCH(scratch);
    psi_db *db;
    psi_db_header *header;
    *out = NULL;
    PSI_TRY(PSI_NEW(&arena, db, 1, err));
    PSI_TRY(PSI_NEW(&scratch, header, 1, err));
    PSI_TRY(psi_folder_open(&db->folder, &arena, path, false, err));
    PSI_TRY(psi_ledger_open(&db->ledger, &arena, db->folder, &format, false, err));
    PSI_TRY(psi_ledger_check(db->ledger, err));
    PSI_TRY(psi_ledger_read(db->ledger, psi_db_get_header, header, err));
    if (!header->parameters.protocol[0])
        return psi_fail(err, PSI_ERR_INPUT, "%s holds no database: its build has not finished",
                        path);
    db->parameters = header->parameters;
    psi_arena_adopt(&db->arena, &arena);
    *out = db;
    return PSI_OK;
}

void psi_db_free(psi_db *db) {
    if (db) psi_arena_release(&db->arena);
}

typedef struct opening {
    const psi_db *db;
    psi_arena *arena;
    psi_db_header *header;
    psi_view *views;
    size_t copies;
} opening;

/* Within the transaction that read the header, no writer can have replaced the files yet. */
static psi_status read_everything(psi_ledger *ledger, void *context, psi_error *err) {
    const opening *o = context;
    PSI_TRY(psi_db_get_header(ledger, o->header, err));
    for (size_t i = 0; i < o->copies * PSI_DB_FILES; i++)
        PSI_TRY(psi_bulk_open(&o->views[i], o->arena, o->db->folder,
                              &o->header->base.files[i % PSI_DB_FILES], err));
    return PSI_OK;
}

psi_status psi_db_open_files(psi_db *db, psi_db_header *header, psi_view *views, size_t copies,
                             psi_arena *arena, psi_error *err) {
    return psi_ledger_read(db->ledger, read_everything,
                           &(opening){db, arena, header, views, copies}, err);
}

psi_status psi_db_check_files(psi_db *db, psi_db_header *out, bool every_file, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_view files[PSI_DB_FILES];
    const psi_status opened = psi_db_open_files(db, out, files, 1, &scratch, err);
    psi_wipe(&out->key, sizeof out->key);
    PSI_TRY(opened);
    for (size_t i = 0; i < PSI_DB_FILES; i++)
        if (every_file || i == psi_db_sent_file(out))
            PSI_TRY(psi_bulk_check(files[i], 0, out->base.files[i].size, err));
    return PSI_OK;
}

psi_status psi_db_check(psi_db *db, psi_error *err) {
    return psi_db_check_files(db, &(psi_db_header){0}, false, err);
}

/* ---- Writing ---- */

/* Whether the writer succeeded or not, the ledger knows which files count. */
static void sweep(void *object) {
    psi_db_writer *w = object;
    psi_error err;
    if (psi_ledger_read(w->db->ledger, psi_db_get_header, &w->header, &err) == PSI_OK)
        psi_bulk_sweep(w->db->folder, w->header.base.files, PSI_DB_FILES);
}

static psi_status begin_locked(psi_db_writer **out, psi_arena *arena, psi_db *db, psi_error *err) {
    PSI_TRY(PSI_NEW(arena, *out, 1, err));
    psi_db_writer *w = *out;
    *w = (psi_db_writer){.db = db, .arena = arena};
    PSI_TRY(psi_db_open_files(db, &w->header, w->files, 1, arena, err));
    psi_bulk_sweep(db->folder, w->header.base.files, PSI_DB_FILES);
    return psi_defer(arena, sweep, w, err);
}

psi_status psi_db_begin(psi_db_writer **out, psi_arena *arena, psi_db *db, psi_error *err) {
    PSI_TRY(psi_folder_lock(db->folder, arena, err));
    return begin_locked(out, arena, db, err);
}

psi_status psi_db_begin_new(psi_db_writer **out, psi_arena *arena, const char *path,
                            const psi_db_parameters *parameters, psi_error *err) {
    psi_db *db;
    PSI_TRY(PSI_NEW(arena, db, 1, err));
    PSI_TRY(psi_folder_open(&db->folder, arena, path, true, err));
    PSI_TRY(psi_folder_lock(db->folder, arena, err));
    PSI_TRY(psi_ledger_open(&db->ledger, arena, db->folder, &format, true, err));
    PSI_TRY(begin_locked(out, arena, db, err));
    if ((*out)->header.parameters.protocol[0])
        return psi_fail(err, PSI_ERR_INPUT, "%s holds a database already; add to it, or delete it",
                        path);
    (*out)->header.parameters = *parameters;
    return PSI_OK;
}

psi_status psi_db_next_version(psi_db_writer *w, const psi_rng *rng, psi_error *err) {
    w->header.version.number++;
    return psi_random(rng, &w->header.version.id, sizeof(psi_block), err);
}

typedef struct commit {
    const psi_db_header *header;
    psi_transaction *update;
    void *context;
} commit;

static psi_status write_rows(psi_ledger *ledger, void *context, psi_error *err) {
    const commit *c = context;
    PSI_TRY(keep_identity(ledger, c->header->version.key_id, err));
    if (c->update) {
        PSI_TRY(c->update(ledger, c->context, err));
    } else {
        PSI_TRY(psi_ledger_forget(ledger, PSI_DB_UPDATES, 0, err));
        PSI_TRY(psi_ledger_forget(ledger, PSI_DB_PRECOMPUTATIONS, 0, err));
    }
    return psi_ledger_put(ledger, PSI_DB_HEADER, (psi_block){0}, c->header, sizeof *c->header, err);
}

psi_status psi_db_commit(psi_db_writer *w, psi_transaction *update, void *context, psi_error *err) {
    return psi_ledger_write(w->db->ledger, write_rows, &(commit){&w->header, update, context}, err);
}
