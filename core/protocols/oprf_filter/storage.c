/* Building a database, changing its set, and changing its key. */
#include <inttypes.h>

#include "base/clock.h"
#include "protocol/stored_options.h"
#include "protocols/oprf_filter/log.h"
#include "protocols/oprf_filter/oprf_filter.h"
#include "sort/sorter.h"

typedef struct writer {
    psi_run *run;
    psi_db_writer *db;
    psi_db_header *header;
    psi_arena *arena;
    const psi_folder *folder;
    psi_encoder encoder;
    psi_log log;
    psi_changes items, values; /* since the base */
    psi_update update;
    psi_records changed_items, changed_values;
    psi_erasure_schedule schedule;
    uint64_t erased; /* the version up to which the log is to be forgotten, or 0 */
} writer;

static psi_status read_log(psi_ledger *ledger, void *context, psi_error *err) {
    (void)ledger;
    writer *w = context;
    PSI_TRY(psi_log_get_schedule(&w->log, &w->schedule, err));
    return psi_log_gather(&w->log, &w->items, &w->values, w->arena, w->header->base.version, err);
}

static psi_status write_log(psi_ledger *ledger, void *context, psi_error *err) {
    (void)ledger;
    writer *w = context;
    if (w->update.count > 0)
        PSI_TRY(psi_log_append(&w->log, &w->update, w->changed_items.bytes, w->changed_values.bytes,
                               err));
    return psi_log_erase(&w->log, &w->schedule, w->erased, err);
}

static void choose_encoder(writer *w) {
    const psi_encoder encoder = psi_encoder_of(w->run);
    w->log = (psi_log){w->db->db, w->header, encoder.side.oprf->value_size};
    w->encoder = encoder;
    w->encoder.side.key = &w->header->key;
}

static psi_status begin(writer *w, psi_run *run, psi_db_writer *db, psi_error *err) {
    *w = (writer){run, db, &db->header, db->arena, .folder = db->db->folder};
    choose_encoder(w);
    psi_begin_step(run, PSI_STORING);
    PSI_TRY(psi_ledger_read(db->db->ledger, read_log, w, err));
    PSI_TRY(psi_changes_normalise(&w->items, run->party.pool, err));
    return psi_changes_normalise(&w->values, run->party.pool, err);
}

/* ---- Writing a new base ---- */

static psi_status store_values(writer *w, psi_reader values, psi_error *err) {
    psi_db_header *h = w->header;
    psi_encoder *e = &w->encoder;
    psi_pool *pool = e->side.party->pool;
    const psi_setup_message m = psi_stored_message_of(e, h->size);
    PSI_SCRATCH(scratch);
    psi_draft *of_values;
    psi_draft *of_filter = NULL;
    PSI_TRY(psi_draft_new(&of_values, &scratch, w->folder, "values", h->size * values.width, err));
    PSI_TRY(psi_draft_share(of_values, &scratch, pool, !e->side.oprf->finish, err));
    psi_timed_sink to_values = {e->run, PSI_STORING, psi_draft_sink(of_values)};
    if (e->side.oprf->finish) {
        PSI_TRY(psi_put_message(e, &m, values, psi_timed(&to_values), err));
    } else {
        PSI_TRY(psi_draft_new(&of_filter, &scratch, w->folder, "filter", m.size, err));
        PSI_TRY(psi_draft_share(of_filter, &scratch, pool, false, err));
        psi_timed_sink to_filter = {e->run, PSI_STORING, psi_draft_sink(of_filter)};
        PSI_TRY(psi_reader_copying(&values, &scratch, values, psi_timed(&to_values), err));
        PSI_TRY(psi_put_message(e, &m, values, psi_timed(&to_filter), err));
    }

    psi_begin_step(e->run, PSI_STORING);
    h->base.version = h->version.number;
    h->base.changes = h->changes;
    h->base.filter = m.filter;
    if (of_filter) PSI_TRY(psi_draft_finish(of_filter, &h->base.files[PSI_DB_FILTER], err));
    return psi_draft_finish(of_values, &h->base.files[PSI_DB_VALUES], err);
}

/* Asks for all the space at once, since encoding may take hours. */
static psi_status draft_items(writer *w, psi_draft **out, uint64_t most, psi_error *err) {
    const psi_oprf *oprf = w->encoder.side.oprf;
    const uint64_t filter = oprf->finish ? 0 : psi_stored_message_of(&w->encoder, most).size;
    PSI_TRY(psi_folder_require_space(w->folder,
                                     most * (sizeof(psi_block) + oprf->value_size) + filter, err));
    PSI_TRY(psi_draft_new(out, w->arena, w->folder, "items", most * sizeof(psi_block), err));
    return psi_draft_share(*out, w->arena, w->run->party.pool, true, err);
}

static psi_status encode_under_new_key(writer *w, psi_reader items, uint64_t most, psi_error *err) {
    psi_db_header *h = w->header;
    const psi_oprf_side *side = &w->encoder.side;
    psi_draft *draft;
    psi_reader values;
    PSI_TRY(draft_items(w, &draft, most, err));
    h->key = (psi_key_pair){0};
    psi_begin_step(w->run, PSI_ENCRYPTION);
    PSI_TRY(side->oprf->make_key(side, &h->key, err));
    PSI_TRY(psi_random(side->party->rng, &h->version.key_id, sizeof(psi_block), err));
    PSI_TRY(psi_db_next_version(w->db, w->run->party.rng, err));
    h->log_start = h->version.number;

    PSI_TRY(psi_reader_copying(&items, w->arena, items, psi_draft_sink(draft), err));
    PSI_TRY(psi_encode(&w->encoder, &values, w->arena, w->folder->path, items, most, err));
    psi_begin_step(w->run, PSI_STORING);
    PSI_TRY(psi_draft_finish(draft, &h->base.files[PSI_DB_ITEMS], err));
    h->size = h->base.files[PSI_DB_ITEMS].size / sizeof(psi_block);
    PSI_TRY(store_values(w, values, err));
    psi_begin_step(w->run, PSI_STORING);
    return psi_db_commit(w->db, NULL, NULL, err);
}

static psi_status read_present(writer *w, psi_reader *out, size_t file, psi_error *err) {
    return psi_db_read_changed(out, w->arena, w->db->files[file], w->header->base.files[file].size,
                               file == PSI_DB_ITEMS ? w->items : w->values, err);
}

static psi_status add_to_sorter(void *sorter, const void *blocks, size_t size, psi_error *err) {
    return psi_sorter_add(sorter, blocks, size / sizeof(psi_block), err);
}

static psi_status build(psi_run *run, uint64_t *size, const char *folder,
                        const psi_db_parameters *parameters, const psi_item_source *items,
                        psi_error *err) {
    PSI_SCRATCH(arena);
    psi_db_writer *db;
    writer w;
    psi_sorter *sorter;
    psi_reader sorted;
    PSI_TRY(psi_db_begin_new(&db, &arena, folder, parameters, err));
    PSI_TRY(begin(&w, run, db, err));
    PSI_TRY(psi_sorter_new(&sorter, &arena, run->party.pool, folder, sizeof(psi_block), err));
    PSI_TRY(psi_item_source_stream(items, (psi_sink){add_to_sorter, sorter}, err));
    const uint64_t most = psi_sorter_count(sorter);
    PSI_TRY(psi_sorter_read(sorter, &sorted, err));
    PSI_TRY(encode_under_new_key(&w, sorted, most, err));
    *size = w.header->size;
    return PSI_OK;
}

static psi_status rotate(psi_run *run, psi_error *err) {
    PSI_SCRATCH(arena);
    psi_db_writer *db;
    writer w;
    psi_reader items;
    PSI_TRY(psi_begin_writing(&db, &arena, run, err));
    PSI_TRY(begin(&w, run, db, err));
    PSI_TRY(read_present(&w, &items, PSI_DB_ITEMS, err));
    PSI_TRY(psi_rotate_options(run, db, err));
    choose_encoder(&w);
    return encode_under_new_key(&w, items, w.header->size, err);
}

/* ---- Changing the set ---- */

static psi_status drop_unchanged_items(writer *w, bool adding, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_records *wanted = &w->changed_items;
    psi_block *items = (psi_block *)wanted->bytes;
    const psi_lookup in_base = {w->db->files[PSI_DB_ITEMS],
                                w->header->base.files[PSI_DB_ITEMS].size / sizeof *items};
    const psi_records *added = &w->items.added;
    const psi_records *removed = &w->items.removed;
    uint8_t *present;
    PSI_TRY(PSI_NEW(&scratch, present, wanted->count, err));
    PSI_TRY(psi_records_sort_vartime(w->run->party.pool, *wanted, err));
    PSI_TRY(
        psi_blocks_find_vartime(in_base.sorted, in_base.count, present, items, wanted->count, err));
    PSI_TRY(psi_apply_changes_vartime(
        present, (psi_lookup){psi_memory_view(added->bytes), added->count},
        (psi_lookup){psi_memory_view(removed->bytes), removed->count}, items, wanted->count, err));
    size_t kept = 0;
    for (size_t i = 0; i < wanted->count; i++)
        if (present[i] != adding) items[kept++] = items[i];
    wanted->count = kept;
    return PSI_OK;
}

static psi_status encode_changed_items(writer *w, psi_error *err) {
    PSI_SCRATCH(scratch);
    const size_t n = w->changed_items.count;
    psi_records *values = &w->changed_values;
    psi_reader items;
    psi_reader sorted;
    values->width = w->encoder.side.oprf->value_size;
    PSI_TRY(PSI_NEW(w->arena, values->bytes, (uint64_t)n * values->width, err));
    PSI_TRY(psi_reader_of_view(&items, &scratch, psi_memory_view(w->changed_items.bytes), n,
                               sizeof(psi_block), err));
    PSI_TRY(psi_encode(&w->encoder, &sorted, &scratch, NULL, items, n, err));
    return sorted.read(sorted.context, values->bytes, n, &values->count, err);
}

static psi_status read_after_update(writer *w, psi_reader *out, size_t file, psi_error *err) {
    const psi_records changed = file == PSI_DB_ITEMS ? w->changed_items : w->changed_values;
    const psi_records none = {changed.bytes, 0, changed.width};
    PSI_TRY(read_present(w, out, file, err));
    if (w->update.count == 0) return PSI_OK;
    return psi_reader_changed(out, w->arena, *out, w->update.adding ? changed : none,
                              w->update.adding ? none : changed, err);
}

static psi_status rewrite_base(writer *w, psi_error *err) {
    psi_draft *draft;
    psi_reader items;
    psi_reader values;
    psi_begin_step(w->run, PSI_STORING);
    PSI_TRY(read_after_update(w, &items, PSI_DB_ITEMS, err));
    PSI_TRY(read_after_update(w, &values, PSI_DB_VALUES, err));
    PSI_TRY(draft_items(w, &draft, w->header->size, err));
    PSI_TRY(psi_reader_drain(items, 4096, psi_draft_sink(draft), err));
    PSI_TRY(psi_draft_finish(draft, &w->header->base.files[PSI_DB_ITEMS], err));
    return store_values(w, values, err);
}

/* Commits the update, if there is one, and erases the removals that are due. */
static psi_status commit(writer *w, psi_error *err) {
    const psi_db_header *h = w->header;
    w->erased = psi_take_due_erasures(&w->schedule, psi_calendar());
    if (w->update.count == 0 && w->erased == 0) return PSI_OK;
    if (w->erased > h->base.version || h->changes - h->base.changes > psi_merge_threshold(h->size))
        PSI_TRY(rewrite_base(w, err));
    return psi_db_commit(w->db, write_log, w, err);
}

static psi_status make_update(writer *w, bool adding, psi_error *err) {
    psi_db_header *h = w->header;
    const uint64_t count = w->changed_items.count;
    w->update = (psi_update){h->version.id, h->changes, adding, count};
    h->size = adding ? h->size + count : h->size - count;
    h->changes += count;
    if (h->size > PSI_MAX_ITEMS)
        return psi_fail(err, PSI_ERR_INPUT, "that makes %" PRIu64 " items; the limit is %" PRIu64,
                        h->size, PSI_MAX_ITEMS);
    PSI_TRY(psi_db_next_version(w->db, w->run->party.rng, err));
    return encode_changed_items(w, err);
}

psi_status psi_db_rewrite_base(psi_run *run, psi_db_writer *db, psi_error *err) {
    writer w;
    PSI_TRY(begin(&w, run, db, err));
    return rewrite_base(&w, err);
}

static psi_status change(psi_run *run, uint64_t *changed, bool adding, const psi_set *set,
                         psi_error *err) {
    PSI_SCRATCH(arena);
    psi_db_writer *db;
    writer *w = &(writer){0};
    PSI_TRY(psi_begin_writing(&db, &arena, run, err));
    PSI_TRY(begin(w, run, db, err));
    w->changed_items.width = sizeof *set->items;
    PSI_TRY(PSI_NEW(&arena, w->changed_items.bytes, (uint64_t)set->size * sizeof *set->items, err));
    psi_records_append(&w->changed_items, set->items, set->size);
    PSI_TRY(drop_unchanged_items(w, adding, err));
    const uint64_t count = w->changed_items.count;
    if (count > 0) PSI_TRY(make_update(w, adding, err));
    /* The items may have been removed before, and then an erasure that is to be at once is theirs.
     */
    const uint64_t removal = count > 0 ? w->header->version.number : psi_last_removal(&w->schedule);
    if (!adding && removal > 0 && (count > 0 || run->erase_after == 0))
        psi_schedule_erasure(&w->schedule, removal, psi_calendar(), run->erase_after);
    PSI_TRY(commit(w, err));
    *changed = count;
    return PSI_OK;
}

/* ---- Erasing removed items, when nothing else changes ---- */

static psi_status read_schedule(psi_ledger *ledger, void *context, psi_error *err) {
    writer *w = context;
    psi_run *run = w->run;
    PSI_TRY(psi_db_get_header(ledger, w->header, err));
    PSI_TRY(
        psi_follow_rotations(run->options, run->protocol, run->db, &w->header->parameters, err));
    w->log = (psi_log){run->db, w->header, psi_encoder_of(run).side.oprf->value_size};
    return psi_log_get_schedule(&w->log, &w->schedule, err);
}

static psi_status time_to_erasure(psi_run *run, double *seconds, psi_error *err) {
    writer w = {.run = run};
    PSI_TRY(PSI_NEW(run->party.arena, w.header, 1, err));
    PSI_TRY(psi_ledger_read(run->db->ledger, read_schedule, &w, err));
    *seconds = psi_seconds_to_erasure(&w.schedule, psi_calendar());
    return PSI_OK;
}

static psi_status erase_due(psi_run *run, psi_error *err) {
    PSI_SCRATCH(arena);
    psi_db_writer *db;
    writer w;
    PSI_TRY(psi_begin_writing(&db, &arena, run, err));
    PSI_TRY(begin(&w, run, db, err));
    return commit(&w, err);
}

static psi_status describe(psi_run *run, psi_values *out, const psi_db_header *h, psi_error *err) {
    (void)err;
    const psi_encoder e = psi_encoder_of(run);
    const psi_setup_message m = psi_stored_message_of(&e, h->size);
    psi_add_number(out, "updates_from", (double)h->log_start);
    psi_add_number(out, "filter_bytes", (double)psi_filter_size(&m.filter));
    psi_add_number(out, "download_bytes", (double)m.size);
    return PSI_OK;
}

static const char *budget_weakness(const psi_case *c) {
    const psi_oprf_side side = psi_encoder_of_case(c).side;
    if (side.malicious || !psi_option_named(c->protocol, "adversary")) return NULL;
    return "with --adversary semi-honest, a client that cheats can take the key and so evade the "
           "budget";
}

const psi_storage psi_oprf_filter_storage = {build,
                                             change,
                                             rotate,
                                             describe,
                                             time_to_erasure,
                                             erase_due,
                                             .upgrade = psi_oprf_filter_upgrade,
                                             .state_size = psi_oprf_filter_state_size,
                                             .budget_weakness = budget_weakness};
