#include "protocols/he/storage.h"

#include <inttypes.h>

#include "protocols/he/options.h"
#include "protocols/he/table.h"

enum { USUAL_QUERY = 1024, MOST_ASKED = 1 << 16, PIECE = 1 << 20 };

typedef struct job {
    psi_encoder *encoder;
    const double *options;
    const psi_set *set;
    bool adding;
    uint64_t changed;

    const psi_rewriting *on;
    psi_he_plan plan;
    psi_records entries;
} job;

static psi_he_worker worker_of(const psi_encoder *e) {
    return (psi_he_worker){&e->side, e->report_progress, e->progress_context};
}

/* ---- Reading ---- */

static psi_status read_plan(psi_he_plan *out, const psi_folder *folder, const psi_db_header *h,
                            psi_view view, psi_error *err) {
    const psi_bulk *files = h->base.files;
    const uint8_t *bytes;
    if (files[PSI_HE_PLAN].size == sizeof *out) {
        PSI_TRY(view.at(view.context, &bytes, 0, sizeof *out, err));
        memcpy(out, bytes, sizeof *out);
        if (psi_he_plan_valid(out) && out->items == h->size &&
            files[PSI_HE_TABLE].size == psi_he_table_size(out) &&
            files[PSI_HE_ENTRIES].size ==
                h->size * (psi_encrypted_label_size(out) + sizeof(psi_he_entry)))
            return PSI_OK;
    }
    return psi_damaged(err, folder, PSI_LEDGER_FILE, "its plan does not fit its files");
}

psi_status psi_he_db_open(psi_db *db, psi_db_header *header, psi_he_plan *plan, psi_view *tables,
                          size_t count, psi_arena *arena, psi_error *err) {
    psi_view *views;
    PSI_TRY(PSI_NEW(arena, views, count * PSI_DB_FILES, err));
    PSI_TRY(psi_db_open_files(db, header, views, count, arena, err));
    for (size_t i = 0; i < count; i++) tables[i] = views[i * PSI_DB_FILES + PSI_HE_TABLE];
    return read_plan(plan, db->folder, header, views[PSI_HE_PLAN], err);
}

static psi_status load(job *j, psi_error *err) {
    const psi_rewriting *on = j->on;
    const psi_view view = on->files[PSI_HE_ENTRIES];
    const uint64_t size = on->header->base.files[PSI_HE_ENTRIES].size;
    PSI_TRY(read_plan(&j->plan, on->folder, on->header, on->files[PSI_HE_PLAN], err));
    j->entries = (psi_records){.count = (size_t)j->plan.items,
                               .width = psi_encrypted_label_size(&j->plan) + sizeof(psi_he_entry)};
    PSI_TRY(PSI_NEW(on->arena, j->entries.bytes, size, err));
    for (size_t at = 0; at < size; at += PIECE) {
        const size_t n = (size_t)psi_min(PIECE, size - at);
        const uint8_t *bytes;
        PSI_TRY(view.at(view.context, &bytes, at, n, err));
        memcpy(j->entries.bytes + at, bytes, n);
    }
    return PSI_OK;
}

/* ---- Writing ---- */

static psi_status write_file(const job *j, size_t file, const char *kind, const void *bytes,
                             size_t size, psi_error *err) {
    psi_draft *draft;
    PSI_TRY(psi_draft_new(&draft, j->on->arena, j->on->folder, kind, size, err));
    const psi_sink sink = psi_draft_sink(draft);
    PSI_TRY(sink.put(sink.context, bytes, size, err));
    return psi_draft_finish(draft, &j->on->header->base.files[file], err);
}

static psi_status write_all(job *j, const psi_bin_assignment *assignment, psi_error *err) {
    const psi_rewriting *on = j->on;
    const psi_he_worker w = worker_of(j->encoder);
    psi_draft *draft;
    psi_rns *r;
    PSI_TRY(psi_rns_new(&r, on->arena, w.side->party->be, &j->plan.params, err));
    PSI_TRY(
        psi_draft_new(&draft, on->arena, on->folder, "table", psi_he_table_size(&j->plan), err));
    psi_timed_sink timed = {j->encoder, PSI_STORING, psi_draft_sink(draft)};
    PSI_TRY(psi_he_build_table(&w, r, assignment, on->files[PSI_HE_TABLE], psi_timed(&timed), err));

    psi_begin_step(j->encoder, PSI_STORING);
    on->header->size = j->plan.items = j->entries.count;
    PSI_TRY(psi_draft_finish(draft, &on->header->base.files[PSI_HE_TABLE], err));
    PSI_TRY(write_file(j, PSI_HE_PLAN, "plan", &j->plan, sizeof j->plan, err));
    return write_file(j, PSI_HE_ENTRIES, "entries", j->entries.bytes,
                      j->entries.count * j->entries.width, err);
}

/* It has room for some more items, and holds its bound for clients far above the usual size. */
static psi_status plan_for(job *j, uint64_t items, bool labeled, size_t longest, psi_error *err) {
    psi_he_requirements requirements =
        psi_he_requirements_of(j->options, items + items / 16 + 64, USUAL_QUERY, labeled, longest);
    requirements.max_queried = psi_max(requirements.query_size, MOST_ASKED);
    return psi_he_choose_plan(&j->plan, &requirements, err);
}

static psi_status encode_every_bin(job *j, psi_error *err) {
    psi_bin_assignment assignment;
    psi_begin_step(j->encoder, PSI_FILTERING);
    PSI_TRY(psi_find_assignment_vartime(&assignment, j->on->arena, j->encoder->side.party, &j->plan,
                                        j->entries, err));
    return write_all(j, &assignment, err);
}

static psi_status encode_under_new_key(job *j, const psi_set *set, size_t label_size,
                                       psi_error *err) {
    const psi_he_worker w = worker_of(j->encoder);
    psi_db_header *h = j->on->header;
    PSI_TRY(plan_for(j, set->size, set->labels.bytes, label_size, err));
    const uint64_t width = psi_encrypted_label_size(&j->plan) + sizeof(psi_he_entry);
    PSI_TRY(psi_folder_require_space(j->on->folder, psi_he_table_size(&j->plan) + set->size * width,
                                     err));
    psi_begin_step(j->encoder, PSI_ENCRYPTION);
    PSI_TRY(w.side->oprf->make_key(w.side, &h->key, err));
    PSI_TRY(psi_random(w.side->party->rng, &h->version.key_id, sizeof(psi_block), err));
    PSI_TRY(psi_he_entries_of(&j->entries, j->on->arena, &w, set,
                              psi_encrypted_label_size(&j->plan), err));
    return encode_every_bin(j, err);
}

static psi_status build(void *context, const psi_rewriting *on, psi_error *err) {
    job *j = context;
    j->on = on;
    return encode_under_new_key(j, j->set, psi_longest_text(j->set->labels), err);
}

psi_status psi_he_db_build(const char *path, psi_encoder *e, const psi_db_parameters *parameters,
                           const double *options, const psi_set *set, psi_error *err) {
    return psi_db_create_by(path, e, parameters, build, &(job){e, options, .set = set}, err);
}

static psi_status rotate(void *context, const psi_rewriting *on, psi_error *err) {
    job *j = context;
    psi_set set;
    j->on = on;
    PSI_TRY(load(j, err));
    PSI_TRY(psi_he_set_of(&set, on->arena, j->encoder->side.party, j->entries, err));
    return encode_under_new_key(j, &set, psi_longest_text(set.labels), err);
}

psi_status psi_he_db_rotate(psi_db *db, psi_encoder *e, const double *options, psi_error *err) {
    return psi_db_rewrite(db, e, rotate, &(job){e, .options = options}, err);
}

/* ---- Changing the set ---- */

typedef struct comparer {
    psi_aes *aes;
    uint8_t rooms[2][PSI_MAX_LABEL_BYTES + PSI_LABEL_OVERHEAD];
} comparer;

static psi_status same_label(comparer *c, bool *same, psi_records a, size_t i, psi_records b,
                             size_t k, psi_error *err) {
    psi_text labels[2];
    PSI_TRY(psi_he_label_at(c->aes, &labels[0], c->rooms[0], a, i, err));
    PSI_TRY(psi_he_label_at(c->aes, &labels[1], c->rooms[1], b, k, err));
    *same = psi_same_text(labels[0], labels[1]);
    return PSI_OK;
}

static void append(psi_records *to, psi_records from, size_t first, size_t end) {
    memmove(psi_record_at(*to, to->count), psi_record_at(from, first), (end - first) * from.width);
    to->count += end - first;
}

/* Works the given entries in or out, and leaves only those of them that made a change. */
static psi_status merge(job *j, psi_records *given, psi_error *err) {
    const psi_records old = j->entries;
    const psi_records all = *given;
    comparer *c;
    size_t done = 0;
    j->entries.count = given->count = 0;
    PSI_TRY(PSI_NEW(j->on->arena, j->entries.bytes, ((uint64_t)old.count + all.count) * old.width,
                    err));
    PSI_TRY(PSI_NEW(j->on->arena, c, 1, err));
    PSI_TRY(
        psi_aes_new(&c->aes, j->on->arena, j->encoder->side.party->be, &(psi_block){0}, 1, err));
    for (size_t i = 0; i < all.count; i++) {
        const psi_block tag = psi_record_key(all, i);
        const size_t at = psi_records_seek_vartime(old, done, tag);
        const bool present = at < old.count && psi_same_block(psi_record_key(old, at), tag);
        bool as_it_is = present == j->adding;
        if (present && j->adding) PSI_TRY(same_label(c, &as_it_is, old, at, all, i, err));
        if (as_it_is) continue;
        append(&j->entries, old, done, at);
        if (j->adding) append(&j->entries, all, i, i + 1);
        append(given, all, i, i + 1);
        done = at + present;
    }
    append(&j->entries, old, done, old.count);
    return PSI_OK;
}

/* A table whose bins overflow, or whose labels have grown, is planned and computed anew. */
static psi_status encode_changes(job *j, psi_records changes, size_t label_size, psi_error *err) {
    const psi_party *party = j->encoder->side.party;
    const psi_he_plan *p = &j->plan;
    uint8_t *touched;
    bool fits = false;
    psi_begin_step(j->encoder, PSI_FILTERING);
    PSI_TRY(PSI_NEW(j->on->arena, touched, (uint64_t)p->bundles * psi_bundle_bins(p), err));
    PSI_TRY(psi_flag_bins_vartime(touched, party, p, changes, err));
    psi_bin_assignment assignment = {p, j->entries, touched, NULL};
    if (label_size == p->label_size)
        PSI_TRY(psi_assign_bins_vartime(&assignment, &fits, j->on->arena, party, err));
    if (fits) return write_all(j, &assignment, err);
    PSI_TRY(plan_for(j, j->entries.count, p->labeled, label_size, err));
    return encode_every_bin(j, err);
}

static psi_status change(void *context, const psi_rewriting *on, psi_error *err) {
    job *j = context;
    const psi_he_worker w = worker_of(j->encoder);
    psi_records changes;
    j->on = on;
    PSI_TRY(load(j, err));
    if (j->adding && j->plan.labeled != (j->set->labels.bytes != NULL))
        return psi_fail(err, PSI_ERR_USAGE, "%s was built %s labels, and so must the new items be",
                        on->folder->path, j->plan.labeled ? "with" : "without");
    psi_he_plan wider = j->plan;
    if (j->adding)
        wider.label_size = (uint32_t)psi_max(wider.label_size, psi_longest_text(j->set->labels));
    psi_begin_step(j->encoder, PSI_ENCRYPTION);
    if (wider.label_size > j->plan.label_size)
        PSI_TRY(psi_he_widen_entries(&j->entries, on->arena, w.side->party,
                                     psi_encrypted_label_size(&wider), err));
    PSI_TRY(psi_he_entries_of(&changes, on->arena, &w, j->set,
                              j->adding ? psi_encrypted_label_size(&wider) : 0, err));
    PSI_TRY(merge(j, &changes, err));
    if (j->entries.count > PSI_MAX_ITEMS)
        return psi_fail(err, PSI_ERR_INPUT, "that makes %zu items; the limit is %" PRIu64,
                        j->entries.count, PSI_MAX_ITEMS);
    j->changed = changes.count;
    return changes.count > 0 ? encode_changes(j, changes, wider.label_size, err) : PSI_OK;
}

psi_status psi_he_db_change(psi_db *db, uint64_t *changed, psi_encoder *e, const double *options,
                            bool adding, const psi_set *set, psi_error *err) {
    job j = {e, options, set, .adding = adding};
    PSI_TRY(psi_db_rewrite(db, e, change, &j, err));
    *changed = j.changed;
    return PSI_OK;
}
