/* A client's filter, with the backlog of changes beside it. */
#include "protocols/oprf_filter/storage.h"

static uint64_t tags_in(const psi_state *state, size_t file) {
    return state->header.files[file].size / sizeof(psi_block);
}

psi_status psi_state_find_vartime(const psi_state *state, uint8_t *found, const psi_block *tags,
                                  size_t n, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_view filter;
    psi_lookup added = {.count = tags_in(state, PSI_STATE_ADDED)};
    psi_lookup removed = {.count = tags_in(state, PSI_STATE_REMOVED)};
    PSI_TRY(psi_state_view(state, &filter, &scratch, PSI_STATE_FILTER, err));
    PSI_TRY(psi_state_view(state, &added.sorted, &scratch, PSI_STATE_ADDED, err));
    PSI_TRY(psi_state_view(state, &removed.sorted, &scratch, PSI_STATE_REMOVED, err));
    PSI_TRY(psi_filter_find_vartime(&state->header.filter, filter, found, tags, n, err));
    return psi_apply_changes_vartime(found, added, removed, tags, n, err);
}

static psi_status load(const psi_state *state, psi_records *into, size_t file, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_view view;
    const uint8_t *bytes;
    if (tags_in(state, file) == 0) return PSI_OK;
    PSI_TRY(psi_state_view(state, &view, &scratch, file, err));
    PSI_TRY(psi_view_at(view, &bytes, 0, (size_t)state->header.files[file].size, err));
    psi_records_append(into, bytes, (size_t)tags_in(state, file));
    return PSI_OK;
}

static psi_status save(psi_state *state, size_t file, const char *kind, psi_records tags,
                       psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_draft *draft;
    const size_t size = tags.count * tags.width;
    state->header.files[file] = (psi_bulk){0};
    if (size == 0) return PSI_OK;
    PSI_TRY(psi_draft_new(&draft, &scratch, state->folder, kind, size, err));
    PSI_TRY(psi_put(psi_draft_sink(draft), tags.bytes, size, err));
    return psi_draft_finish(draft, &state->header.files[file], err);
}

/* One side of the backlog, as a pass over the filter goes through it. */
typedef struct pass {
    psi_block *tags;
    size_t count, next, kept;
} pass;

static void fold_shard(psi_state_header *h, uint8_t *shard, uint64_t number, pass *p, bool adding) {
    for (; p->next < p->count && psi_shard_of(&h->filter, p->tags[p->next]) == number; p->next++) {
        const psi_block tag = p->tags[p->next];
        if (!adding && h->held > 0 && psi_shard_remove_vartime(&h->filter, shard, tag))
            h->held--;
        else if (adding && h->held < h->filter.capacity &&
                 psi_shard_insert_vartime(&h->filter, shard, tag))
            h->held++;
        else
            p->tags[p->kept++] = tag;
    }
}

/* Writes the filter again, with all of the backlog that it can take. */
static psi_status fold(psi_state *state, psi_changes *backlog, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_state_header *h = &state->header;
    const size_t size = (size_t)h->filter.shard_size;
    pass added = {.tags = (psi_block *)backlog->added.bytes, .count = backlog->added.count};
    pass removed = {.tags = (psi_block *)backlog->removed.bytes, .count = backlog->removed.count};
    psi_view old;
    psi_draft *draft;
    uint8_t *shard;
    PSI_TRY(PSI_NEW(&scratch, shard, size, err));
    PSI_TRY(psi_state_view(state, &old, &scratch, PSI_STATE_FILTER, err));
    PSI_TRY(
        psi_draft_new(&draft, &scratch, state->folder, "filter", psi_filter_size(&h->filter), err));
    const psi_sink sink = psi_draft_sink(draft);

    for (uint64_t i = 0; i < psi_filter_shards(&h->filter); i++) {
        const uint8_t *bytes;
        PSI_TRY(psi_view_at(old, &bytes, i * size, size, err));
        memcpy(shard, bytes, size);
        fold_shard(h, shard, i, &removed, false);
        fold_shard(h, shard, i, &added, true);
        PSI_TRY(psi_put(sink, shard, size, err));
    }
    backlog->added.count = added.kept;
    backlog->removed.count = removed.kept;
    return psi_draft_finish(draft, &h->files[PSI_STATE_FILTER], err);
}

static uint64_t foldable(const psi_state_header *h, const psi_changes *backlog) {
    const uint64_t removals = h->filter.kind == PSI_FILTER_BLOOM ? 0 : backlog->removed.count;
    return removals + psi_min(backlog->added.count, h->filter.capacity - h->held + removals);
}

psi_status psi_state_update_vartime(psi_state *state, psi_pool *pool, psi_changes changes,
                                    psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_state_header *h = &state->header;
    psi_changes backlog;
    const uint64_t capacity = h->sync.backlog + changes.added.count + changes.removed.count;
    PSI_TRY(psi_changes_new(&backlog, &scratch, capacity, sizeof(psi_block), err));
    PSI_TRY(load(state, &backlog.added, PSI_STATE_ADDED, err));
    PSI_TRY(load(state, &backlog.removed, PSI_STATE_REMOVED, err));
    psi_records_append(&backlog.added, changes.added.bytes, changes.added.count);
    psi_records_append(&backlog.removed, changes.removed.bytes, changes.removed.count);
    PSI_TRY(psi_changes_normalise(&backlog, pool, err));

    if (foldable(h, &backlog) > psi_merge_threshold(h->held)) PSI_TRY(fold(state, &backlog, err));
    h->sync.backlog = backlog.added.count + backlog.removed.count;
    PSI_TRY(save(state, PSI_STATE_ADDED, "added", backlog.added, err));
    return save(state, PSI_STATE_REMOVED, "removed", backlog.removed, err);
}
