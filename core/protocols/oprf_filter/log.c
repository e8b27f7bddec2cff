/* Row v holds the update that made version v: a psi_update, its items, and their values. Once the
 * base has an update, its items are never read again, and may be zeros. */
#include "protocols/oprf_filter/log.h"

#include "base/clock.h"

enum { MAX_BYTES = 32 << 20, MAX_UPDATES = 1 << 16 };

static uint64_t size_of(const psi_log *log, uint64_t changes) {
    return changes * (sizeof(psi_block) + log->value_size);
}

static psi_status read_row(const psi_log *log, psi_update *update, const uint8_t **items,
                           uint64_t version, psi_error *err) {
    psi_item row;
    *update = (psi_update){0};
    PSI_TRY(psi_ledger_show(log->db->ledger, &row, PSI_DB_UPDATES, (psi_block){version, 0}, err));
    if (row.bytes && row.length >= sizeof *update) memcpy(update, row.bytes, sizeof *update);
    if (!row.bytes || row.length != sizeof *update + size_of(log, update->count))
        return psi_damaged(err, log->db->folder, PSI_LEDGER_FILE, "its log lacks an update");
    *items = (const uint8_t *)row.bytes + sizeof *update;
    return PSI_OK;
}

/* What the update after this version says of it, or would say. */
static psi_status describe(const psi_log *log, psi_update *next, uint64_t version, psi_error *err) {
    const psi_db_header *h = log->header;
    const uint8_t *items;
    *next = (psi_update){.follows = h->version.id, .changes_before = h->changes};
    return version == h->version.number ? PSI_OK : read_row(log, next, &items, version + 1, err);
}

psi_status psi_log_distance(const psi_log *log, uint64_t *changes, const psi_db_version *from,
                            psi_error *err) {
    const psi_db_header *h = log->header;
    psi_update next;
    *changes = PSI_UNREACHABLE;
    if (!psi_same_block(from->key_id, h->version.key_id) || from->number < h->log_start ||
        from->number > h->version.number)
        return PSI_OK;
    PSI_TRY(describe(log, &next, from->number, err));
    if (psi_same_block(from->id, next.follows)) *changes = h->changes - next.changes_before;
    return PSI_OK;
}

psi_status psi_log_gather(const psi_log *log, psi_changes *items, psi_changes *values,
                          psi_arena *arena, uint64_t since, psi_error *err) {
    const psi_db_header *h = log->header;
    psi_update update;
    PSI_TRY(describe(log, &update, since, err));
    uint64_t capacity = h->changes - update.changes_before;
    if (items) PSI_TRY(psi_changes_new(items, arena, capacity, sizeof(psi_block), err));
    PSI_TRY(psi_changes_new(values, arena, capacity, log->value_size, err));

    for (uint64_t version = since + 1; version <= h->version.number; version++) {
        const uint8_t *bytes;
        PSI_TRY(read_row(log, &update, &bytes, version, err));
        if (update.count > capacity)
            return psi_damaged(err, log->db->folder, PSI_LEDGER_FILE, "its log does not add up");
        capacity -= update.count;
        const size_t n = (size_t)update.count;
        if (items) psi_records_append(update.adding ? &items->added : &items->removed, bytes, n);
        psi_records_append(update.adding ? &values->added : &values->removed,
                           bytes + n * sizeof(psi_block), n);
    }
    return PSI_OK;
}

static psi_status trim(const psi_log *log, psi_error *err) {
    for (psi_db_header *h = log->header; h->log_start < h->base.version;) {
        psi_update oldest;
        PSI_TRY(describe(log, &oldest, h->log_start, err));
        if (size_of(log, h->changes - oldest.changes_before) <= MAX_BYTES &&
            h->version.number - h->log_start <= MAX_UPDATES)
            break;
        PSI_TRY(psi_ledger_delete(log->db->ledger, PSI_DB_UPDATES, (psi_block){++h->log_start, 0},
                                  err));
    }
    return PSI_OK;
}

psi_status psi_log_append(const psi_log *log, const psi_update *update, const void *items,
                          const void *values, psi_error *err) {
    psi_db_header *h = log->header;
    const uint64_t size = sizeof *update + size_of(log, update->count);
    if (size > MAX_BYTES) { /* far past psi_merge_threshold, so the base has it */
        h->log_start = h->version.number;
        return psi_ledger_forget(log->db->ledger, PSI_DB_UPDATES, 0, err);
    }

    PSI_SCRATCH(scratch);
    const size_t n = (size_t)update->count;
    uint8_t *row;
    PSI_TRY(PSI_NEW(&scratch, row, size, err));
    memcpy(row, update, sizeof *update);
    memcpy(row + sizeof *update, items, n * sizeof(psi_block));
    memcpy(row + sizeof *update + n * sizeof(psi_block), values, n * log->value_size);
    PSI_TRY(psi_ledger_put(log->db->ledger, PSI_DB_UPDATES, (psi_block){h->version.number, 0}, row,
                           (size_t)size, err));
    return trim(log, err);
}

/* ---- Erasing ---- */

static const psi_block schedule_key = {0, 1};

psi_status psi_log_get_schedule(const psi_log *log, psi_erasure_schedule *out, psi_error *err) {
    const psi_db_header *h = log->header;
    PSI_TRY(psi_ledger_get(log->db->ledger, out, sizeof *out, PSI_DB_UPDATES, schedule_key, err));
    if (out->version > h->version.number) out->version = 0;
    for (const psi_deadline *d = out->deadlines; d < out->deadlines + PSI_MAX_DEADLINES; d++)
        if (d->version > h->version.number)
            return psi_damaged(err, log->db->folder, PSI_LEDGER_FILE, "its log does not add up");
    for (uint64_t v = h->version.number; v > psi_max(out->version, h->log_start); v--) {
        psi_update update;
        PSI_TRY(describe(log, &update, v - 1, err));
        if (update.adding) continue;
        psi_schedule_erasure(out, v, psi_calendar(), 0);
        break;
    }
    return PSI_OK;
}

/* Writes the rows into an emptied table, since changing them in place could leave old copies. */
static psi_status rewrite_rows(const psi_log *log, psi_error *err) {
    PSI_SCRATCH(scratch);
    const psi_db_header *h = log->header;
    psi_item *rows;
    const uint64_t count = h->version.number - h->log_start;
    PSI_TRY(PSI_NEW(&scratch, rows, count, err));
    for (uint64_t i = 0, version = h->log_start + 1; i < count; i++, version++) {
        psi_update update;
        const uint8_t *items;
        uint8_t *row;
        PSI_TRY(read_row(log, &update, &items, version, err));
        const size_t size = sizeof update + (size_t)size_of(log, update.count);
        PSI_TRY(PSI_NEW(&scratch, row, size, err));
        rows[i] = (psi_item){memcpy(row, items - sizeof update, size), size};
        if (version <= h->base.version)
            memset(row + sizeof update, 0, (size_t)update.count * sizeof(psi_block));
    }
    PSI_TRY(psi_ledger_forget(log->db->ledger, PSI_DB_UPDATES, 0, err));
    for (uint64_t i = 0; i < count; i++)
        PSI_TRY(psi_ledger_put(log->db->ledger, PSI_DB_UPDATES,
                               (psi_block){h->log_start + 1 + i, 0}, rows[i].bytes, rows[i].length,
                               err));
    return PSI_OK;
}

psi_status psi_log_erase(const psi_log *log, psi_erasure_schedule *schedule, uint64_t through,
                         psi_error *err) {
    psi_db_header *h = log->header;
    const bool digests_can_go =
        schedule->has_digests && psi_last_removal(schedule) <= h->base.version;
    h->log_start = psi_max(h->log_start, through);
    /* A log without a schedule may have traces of removals that it has long forgotten. */
    if (through > 0 || digests_can_go || schedule->version == 0) PSI_TRY(rewrite_rows(log, err));
    if (digests_can_go) schedule->has_digests = false;
    schedule->version = h->version.number;
    return psi_ledger_put(log->db->ledger, PSI_DB_UPDATES, schedule_key, schedule, sizeof *schedule,
                          err);
}
