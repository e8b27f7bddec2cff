/* The client's side of oprf_filter.h. */
#include "protocols/oprf_filter/oprf_filter.h"

enum { WRITTEN_AT_ONCE = 1 << 20 }; /* bytes of slots on their way to a file */

typedef struct client {
    psi_oprf_filter *f;
    psi_block *tags; /* one for each item */
    uint8_t *slots;  /* fresh ones: a batch, or a part of it on its way to the draft */
    size_t capacity;
    psi_draft *draft; /* NULL unless the client is preparing */
    psi_arena *draft_arena;
} client;

static psi_status require_space(const psi_oprf_filter *f, psi_error *err) {
    const uint64_t size = (f->setup.whole ? psi_filter_size(&f->message.filter) : 0) +
                          (f->run->preparing ? f->fresh * f->side->oprf->slot_size : 0);
    return size > 0 ? psi_folder_require_space(f->run->state->folder, size, err) : PSI_OK;
}

static psi_status commit_filter_and_spent_slots(const psi_oprf_filter *f, psi_error *err) {
    psi_state *state = f->run->state;
    psi_sync_state *sync = &state->header.sync;
    sync->version = f->setup.version;
    for (size_t i = 0; i < PSI_MAX_PRECOMPUTATIONS; i++)
        sync->precomputations[i].spent = f->ranges[i].first + f->ranges[i].count;
    psi_state_drop_spent(state);
    const bool changed = f->setup.whole || memcmp(sync, &f->run->sync, sizeof *sync) != 0;
    return changed ? psi_state_commit(state, err) : PSI_OK;
}

static psi_status open_precomputation(client *c, psi_error *err) {
    const psi_oprf_filter *f = c->f;
    psi_run *run = f->run;
    const uint64_t slot_size = f->side->oprf->slot_size;
    c->capacity = f->batch.n;
    if (run->preparing) {
        c->capacity = (size_t)psi_min(c->capacity, WRITTEN_AT_ONCE / slot_size + 1);
        PSI_TRY(psi_draft_new(&c->draft, c->draft_arena, run->state->folder, "slots",
                              f->fresh * slot_size, err));
    } else {
        run->measures.storage += c->capacity * slot_size;
    }
    PSI_TRY(PSI_NEW(run->party.arena, c->slots, c->capacity * slot_size, err));
    return f->side->oprf->precompute_open_receiver(f->side, err);
}

static psi_status precompute(client *c, psi_error *err) {
    psi_oprf_filter *f = c->f;
    const psi_oprf *oprf = f->side->oprf;
    psi_enter(f->run, PSI_BASE);
    if (f->batch.done == 0) PSI_TRY(open_precomputation(c, err));
    PSI_TRY(oprf->precompute_request(f->side, f->batch.n, err));
    PSI_TRY(psi_pipeline_base(f, err));
    for (size_t at = 0; at < f->batch.n; at += c->capacity) {
        const size_t n = (size_t)psi_min(f->batch.n - at, c->capacity);
        PSI_TRY(oprf->precompute_receive(f->side, c->slots, n, err));
        if (!c->draft) continue;
        PSI_TRY(psi_put(psi_draft_sink(c->draft), c->slots, n * oprf->slot_size, err));
    }
    return PSI_OK;
}

static psi_status store_precomputation(const client *c, psi_error *err) {
    psi_run *run = c->f->run;
    psi_slot_usage usage = {.count = c->f->fresh};
    psi_bulk file;
    PSI_TRY(psi_draft_finish(c->draft, &file, err));
    PSI_TRY(psi_recv(run->party.ch, &usage.id, sizeof usage.id, err));
    psi_state_add_precomputation(run->state, usage, &file);
    return psi_state_commit(run->state, err);
}

static psi_status query(const client *c, psi_error *err) {
    psi_oprf_filter *f = c->f;
    const psi_oprf *oprf = f->side->oprf;
    const psi_batch b = f->batch;
    const uint8_t *slots = c->slots;
    psi_enter(f->run, PSI_ONLINE);
    PSI_TRY(psi_pipeline_online(f, err));
    if (b.source != PSI_FRESH) {
        const psi_view *file = &f->run->views[PSI_STATE_SLOTS + b.source];
        PSI_TRY(psi_view_at(*file, &slots, b.slot * oprf->slot_size, b.n * oprf->slot_size, err));
    }
    return oprf->query(f->side, c->tags + b.item, f->run->set->items + b.item, slots, b.slot, b.n,
                       err);
}

static psi_status look_up_vartime(const client *c, psi_error *err) {
    psi_run *run = c->f->run;
    const size_t n = psi_items_asked(run);
    if (!run->state)
        return psi_filter_find_vartime(&c->f->message.filter, psi_memory_view(c->f->filter),
                                       run->matched, c->tags, n, err);
    run->measures.storage += psi_state_size(run->state);
    run->measures.service.slots_left = psi_slots_left(run->state->header.sync.precomputations);
    return psi_state_find_vartime(run->state, run->matched, c->tags, n, err);
}

psi_status psi_oprf_filter_query(psi_run *run, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_oprf_filter *f;
    PSI_TRY(psi_oprf_filter_new(&f, run, PSI_CLIENT, err));
    client c = {.f = f, .draft_arena = &scratch};
    PSI_TRY(PSI_NEW(run->party.arena, c.tags, psi_items_asked(run), err));
    PSI_TRY(psi_pipeline_start(f, err));
    PSI_TRY(psi_receive_setup_header(f, err));
    if (run->state) PSI_TRY(require_space(f, err));

    /* Setup: get a filter of F(k, x) for the server's items x. Update: get its changes alone. */
    PSI_TRY(f->setup.whole ? psi_receive_setup(f, err) : psi_receive_update(f, err));
    /* Stored slots are spent, on the disk, before any message ties one to an item. */
    if (run->state) PSI_TRY(commit_filter_and_spent_slots(f, err));

    while (psi_next_batch(f)) {
        /* Base: get a slot for each item y that has none. */
        if (psi_batch_lacks_slots(f)) PSI_TRY(precompute(&c, err));
        /* Online: spend it on F(k, y). */
        if (!run->preparing) PSI_TRY(query(&c, err));
    }
    if (c.draft) PSI_TRY(store_precomputation(&c, err));
    if (!run->preparing) psi_enter(run, PSI_ONLINE); /* even if there was no batch */
    PSI_TRY(psi_send_ack(run, err));

    /* An item y is shared if F(k, y) is in the filter. */
    return look_up_vartime(&c, err);
}
