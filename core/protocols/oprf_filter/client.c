/* The client's side of oprf_filter.h. */
#include "oprf/precomputation.h"
#include "protocols/oprf_filter/oprf_filter.h"

enum { WRITTEN_AT_ONCE = 1 << 20 }; /* bytes of slots that the client makes by itself */

typedef struct client {
    psi_oprf_filter *f;
    psi_block *tags; /* one for each item */
    uint8_t *slots;  /* fresh ones: a batch, or a part of it on its way to the draft */
    size_t capacity;
    psi_draft *draft; /* NULL unless the client is preparing */
    psi_arena *draft_arena;
    psi_slot_usage *drafted; /* the slots that are in it */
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
        sync->precomputations[i].spent = f->reply.ranges[i].first + f->reply.ranges[i].count;
    psi_state_drop_spent(state);
    state->place.download = (psi_bulk){0};
    state->place.download_checksum = 0;
    return psi_state_commit(state, err);
}

static psi_status open_precomputation(client *c, psi_error *err) {
    psi_oprf_filter *f = c->f;
    psi_run *run = f->run;
    const uint64_t slot_size = f->side->oprf->slot_size;
    c->capacity = f->batch.n;
    if (run->preparing) {
        /* Those from the server are written one by one, so that a cut loses none that is whole. */
        const uint64_t most = psi_slots_are_ots(f->side->oprf) ? 1 : WRITTEN_AT_ONCE / slot_size;
        c->capacity = (size_t)psi_min(c->capacity, most);
        PSI_TRY(PSI_NEW(c->draft_arena, c->drafted, 1, err));
        PSI_TRY(psi_recv(run->party.ch, &f->shares[PSI_SERVER], sizeof f->shares[0], err));
        PSI_TRY(psi_agree_on_secret(f, &c->drafted->id, err));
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
        c->drafted->count += n;
    }
    return PSI_OK;
}

static psi_status store_precomputation(const client *c, psi_error *err) {
    psi_run *run = c->f->run;
    psi_bulk file;
    PSI_TRY(psi_draft_finish(c->draft, &file, err));
    psi_state_add_precomputation(run->state, *c->drafted, &file);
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

static psi_status run_batches(client *c, psi_error *err) {
    while (psi_next_batch(c->f)) {
        /* Base: get a slot for each item y that has none. */
        if (psi_batch_lacks_slots(c->f)) PSI_TRY(precompute(c, err));
        /* Online: spend it on F(k, y). */
        if (!c->f->run->preparing) PSI_TRY(query(c, err));
    }
    return PSI_OK;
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
    if (run->state) PSI_TRY(psi_send_sync_request(f, err));
    PSI_TRY(psi_pipeline_start(f, err));
    PSI_TRY(psi_receive_setup_header(f, err));
    if (run->state) PSI_TRY(require_space(f, err));

    /* Setup: get a filter of F(k, x) for the server's items x. Update: get its changes alone. */
    PSI_TRY(f->setup.whole ? psi_receive_setup(f, err) : psi_receive_update(f, err));
    /* Stored slots are spent, on the disk, before any message ties one to an item. */
    if (run->state) PSI_TRY(commit_filter_and_spent_slots(f, err));

    /* The server sends a slot only after its OTs have passed any check, so those that arrived are
     * kept even if the run fails. The next run makes the rest as a new precomputation. */
    psi_status status = run_batches(&c, err);
    if (c.draft && c.drafted->count > 0) {
        const psi_status stored =
            store_precomputation(&c, status == PSI_OK ? err : &(psi_error){0});
        if (status == PSI_OK) status = stored;
    }
    PSI_TRY(status);
    if (!run->preparing) psi_enter(run, PSI_ONLINE); /* even if there was no batch */
    PSI_TRY(psi_send_ack(run, err));

    /* An item y is shared if F(k, y) is in the filter. */
    return look_up_vartime(&c, err);
}
