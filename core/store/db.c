/* Opening a database, and reading it for a client. */
#include "store/db.h"

#include "base/secret.h"
#include "store/log.h"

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

psi_status psi_db_found(psi_db *db, const char *path, psi_error *err) {
    PSI_TRY(psi_folder_open(&db->folder, &db->arena, path, true, err));
    PSI_TRY(psi_folder_lock(db->folder, &db->arena, err));
    return psi_ledger_open(&db->ledger, &db->arena, db->folder, &format, true, err);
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

void psi_release_db(void *db) { psi_db_free(db); }

psi_status psi_db_read_changed(psi_reader *out, psi_arena *arena, psi_view file, uint64_t size,
                               psi_changes changes, psi_error *err) {
    const size_t width = changes.added.width;
    psi_reader base;
    PSI_TRY(psi_reader_of_view(&base, arena, file, size / width, width, err));
    return psi_reader_changed(out, arena, base, changes.added, changes.removed, err);
}

typedef struct opening {
    const psi_db *db;
    psi_arena *arena;
    psi_db_header *header;
    psi_view *views;
    size_t copies;
} opening;

/* Within the transaction that read the header, no writer can have replaced them yet. */
static psi_status open_files(const opening *o, psi_error *err) {
    for (size_t i = 0; i < o->copies * PSI_DB_FILES; i++)
        PSI_TRY(psi_bulk_open(&o->views[i], o->arena, o->db->folder,
                              &o->header->base.files[i % PSI_DB_FILES], err));
    return PSI_OK;
}

static psi_status read_everything(psi_ledger *ledger, void *context, psi_error *err) {
    const opening *o = context;
    PSI_TRY(psi_db_get_header(ledger, o->header, err));
    return open_files(o, err);
}

psi_status psi_db_open_files(psi_db *db, psi_db_header *header, psi_view *views, size_t copies,
                             psi_arena *arena, psi_error *err) {
    return psi_ledger_read(db->ledger, read_everything,
                           &(opening){db, arena, header, views, copies}, err);
}

static size_t published_file(const psi_db_header *h) {
    return h->base.files[PSI_DB_FILTER].kind[0] ? PSI_DB_FILTER : PSI_DB_VALUES;
}

psi_status psi_db_check(psi_db *db, psi_db_header *out, bool every_file, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_view files[PSI_DB_FILES];
    const psi_status opened = psi_db_open_files(db, out, files, 1, &scratch, err);
    psi_wipe(&out->key, sizeof out->key);
    PSI_TRY(opened);
    for (size_t i = 0; i < PSI_DB_FILES; i++)
        if (every_file || i == published_file(out))
            PSI_TRY(psi_bulk_check(files[i], 0, out->base.files[i].size, err));
    return PSI_OK;
}

typedef struct reading {
    const psi_db *db;
    psi_arena *arena;
    psi_snapshot *offer;
    const psi_encoder *encoder;
    const psi_sync_state *sync;
} reading;

/* A client is sent changes for as long as all that it would hold of them is less than a new filter.
 * That is also how a full filter grows. */
static bool changes_will_do(const reading *r, uint64_t changes) {
    const uint64_t held = psi_min(r->sync->backlog, PSI_MAX_BACKLOG) + changes;
    return changes == 0 || (held <= PSI_MAX_BACKLOG &&
                            held * r->encoder->side.oprf->value_size <= r->offer->publication.size);
}

static psi_status read_offer(psi_ledger *ledger, void *context, psi_error *err) {
    const reading *r = context;
    psi_snapshot *offer = r->offer;
    psi_db_header *h = &offer->header;
    const psi_log log = {r->db, h, r->encoder->side.oprf->value_size};
    uint64_t changes;
    PSI_TRY(psi_db_get_header(ledger, h, err));
    PSI_TRY(psi_log_distance(&log, &changes, &r->sync->version, err));
    offer->publication = psi_publication_of(r->encoder, h->size, psi_stored_capacity(h->size));
    offer->whole = changes == PSI_UNREACHABLE || !changes_will_do(r, changes);
    if (offer->whole) PSI_TRY(open_files(&(opening){r->db, r->arena, h, offer->files, 1}, err));
    return psi_log_gather(&log, NULL, &offer->changes, r->arena,
                          offer->whole ? h->base.version : r->sync->version.number, err);
}

psi_status psi_db_snapshot(psi_db *db, psi_snapshot *out, const psi_encoder *e,
                           const psi_sync_state *sync, psi_error *err) {
    const psi_party *party = e->side.party;
    reading r = {db, party->arena, out, e, sync};
    PSI_TRY(psi_ledger_read(db->ledger, read_offer, &r, err));
    return psi_changes_normalise(&out->changes, party->pool, err);
}

static psi_status copy_pieces(psi_view file, const psi_publication *p, psi_sink pieces,
                              psi_error *err) {
    for (uint64_t at = 0; at < p->size; at += p->piece) {
        const size_t size = (size_t)psi_min(p->size - at, p->piece);
        const uint8_t *bytes;
        PSI_TRY(file.at(file.context, &bytes, at, size, err));
        PSI_TRY(pieces.put(pieces.context, bytes, size, err));
    }
    return PSI_OK;
}

/* The base and the log would be cheaper to send than a filter that is built again, but would tell a
 * new client which of its items came late, and which were once there. */
psi_status psi_snapshot_publish(const psi_snapshot *offer, psi_encoder *e, psi_sink pieces,
                                psi_error *err) {
    const psi_db_header *h = &offer->header;
    const psi_publication *p = &offer->publication;
    psi_begin_step(e, PSI_STORING);
    if (offer->changes.added.count + offer->changes.removed.count == 0 &&
        memcmp(&h->base.filter, &p->filter, sizeof p->filter) == 0)
        return copy_pieces(offer->files[published_file(h)], p, pieces, err);

    PSI_SCRATCH(scratch);
    psi_reader values;
    PSI_TRY(psi_db_read_changed(&values, &scratch, offer->files[PSI_DB_VALUES],
                                h->base.files[PSI_DB_VALUES].size, offer->changes, err));
    return psi_publish(e, p, values, pieces, err);
}
