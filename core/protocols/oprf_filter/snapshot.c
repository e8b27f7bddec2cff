/* Reading a database for a client. */
#include "protocols/oprf_filter/log.h"

psi_status psi_db_read_changed(psi_reader *out, psi_arena *arena, psi_view file, uint64_t size,
                               psi_changes changes, psi_error *err) {
    const size_t width = changes.added.width;
    psi_reader base;
    PSI_TRY(psi_reader_of_view(&base, arena, file, size / width, width, err));
    return psi_reader_changed(out, arena, base, changes.added, changes.removed, err);
}

typedef struct reading {
    const psi_db *db;
    psi_arena *arena;
    psi_snapshot *snapshot;
    const psi_encoder *encoder;
    const psi_sync_state *sync;
} reading;

/* A client is sent changes for as long as all that it would hold of them is less than a new filter.
 * That is also how a full filter grows. */
static bool changes_will_do(const reading *r, uint64_t changes) {
    const uint64_t held = psi_min(r->sync->backlog, PSI_MAX_BACKLOG) + changes;
    return changes == 0 || (held <= PSI_MAX_BACKLOG && held * r->encoder->side.oprf->value_size <=
                                                           r->snapshot->publication.size);
}

static psi_status read_snapshot(psi_ledger *ledger, void *context, psi_error *err) {
    const reading *r = context;
    psi_snapshot *snapshot = r->snapshot;
    psi_db_header *h = &snapshot->header;
    const psi_log log = {r->db, h, r->encoder->side.oprf->value_size};
    uint64_t changes;
    PSI_TRY(psi_db_get_header(ledger, h, err));
    PSI_TRY(psi_log_distance(&log, &changes, &r->sync->version, err));
    snapshot->publication = psi_publication_of(r->encoder, h->size, psi_stored_capacity(h->size));
    snapshot->whole = changes == PSI_UNREACHABLE || !changes_will_do(r, changes);
    for (size_t i = 0; snapshot->whole && i < PSI_DB_FILES; i++)
        PSI_TRY(
            psi_bulk_open(&snapshot->files[i], r->arena, r->db->folder, &h->base.files[i], err));
    return psi_log_gather(&log, NULL, &snapshot->changes, r->arena,
                          snapshot->whole ? h->base.version : r->sync->version.number, err);
}

psi_status psi_db_snapshot(psi_snapshot *out, const psi_encoder *e, psi_error *err) {
    const psi_party *party = e->side.party;
    reading r = {e->run->db, party->arena, out, e, &e->run->sync};
    PSI_TRY(psi_ledger_read(r.db->ledger, read_snapshot, &r, err));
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
psi_status psi_snapshot_publish(const psi_snapshot *snapshot, psi_encoder *e, psi_sink pieces,
                                psi_error *err) {
    const psi_db_header *h = &snapshot->header;
    const psi_publication *p = &snapshot->publication;
    psi_begin_step(e->run, PSI_STORING);
    if (snapshot->changes.added.count + snapshot->changes.removed.count == 0 &&
        memcmp(&h->base.filter, &p->filter, sizeof p->filter) == 0)
        return copy_pieces(snapshot->files[psi_db_sent_file(h)], p, pieces, err);

    PSI_SCRATCH(scratch);
    psi_reader values;
    PSI_TRY(psi_db_read_changed(&values, &scratch, snapshot->files[PSI_DB_VALUES],
                                h->base.files[PSI_DB_VALUES].size, snapshot->changes, err));
    return psi_publish(e, p, values, pieces, err);
}
