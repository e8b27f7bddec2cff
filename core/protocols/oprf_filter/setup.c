/* The phases that bring the client's filter up to the server's set: setup, and update. */
#include "protocols/oprf_filter/oprf_filter.h"
#include "sort/sorter.h"
#include "store/checksum.h"

static void add_piece(psi_download *d, const void *bytes, size_t size) {
    d->checksum = psi_checksum((psi_block){d->checksum, 0}, d->size, bytes, size);
    d->size += size;
}

typedef struct comparison {
    uint64_t wanted;
    psi_download ours;
} comparison;

static psi_status compare_piece(void *context, const void *bytes, size_t size, psi_error *err) {
    (void)err;
    comparison *c = context;
    if (c->ours.size < c->wanted) add_piece(&c->ours, bytes, size);
    return PSI_OK;
}

/* It goes by the bytes, so nothing rests on two programs building one version's filter alike. */
psi_status psi_find_resumption(psi_oprf_filter *f, const psi_snapshot *snapshot, psi_error *err) {
    const psi_download theirs = f->request.download;
    comparison c = {.wanted = theirs.size};
    PSI_TRY(psi_snapshot_put_message(snapshot, &f->encoder, (psi_sink){compare_piece, &c}, err));
    psi_end_steps(f->run);
    if (c.ours.size == theirs.size && c.ours.checksum == theirs.checksum)
        f->reply.resume_from = theirs.size;
    return PSI_OK;
}

typedef struct sending {
    psi_channel *ch;
    uint64_t at, from;
} sending;

static psi_status send_piece(void *context, const void *bytes, size_t size, psi_error *err) {
    sending *s = context;
    s->at += size;
    return s->at > s->from ? psi_send(s->ch, bytes, size, err) : PSI_OK;
}

static psi_status encode_set(psi_oprf_filter *f, psi_sink pieces, psi_error *err) {
    PSI_SCRATCH(scratch);
    const psi_set *set = f->run->set;
    psi_reader items;
    psi_reader values;
    const psi_records all = {(uint8_t *)set->items, set->size, sizeof *set->items};
    PSI_TRY(psi_reader_of_records(&items, &scratch, f->run->party.pool, all, err));
    PSI_TRY(psi_encode(&f->encoder, &values, &scratch, NULL, items, set->size, err));
    return psi_put_message(&f->encoder, &f->message, values, pieces, err);
}

psi_status psi_send_setup(psi_oprf_filter *f, const psi_snapshot *snapshot, psi_error *err) {
    sending s = {f->run->party.ch, .from = f->reply.resume_from};
    psi_timed_sink timed = {f->run, PSI_TRANSFER, {send_piece, &s}};
    psi_enter(f->run, PSI_SETUP);
    PSI_TRY(snapshot ? psi_snapshot_put_message(snapshot, &f->encoder, psi_timed(&timed), err)
                     : encode_set(f, psi_timed(&timed), err));
    psi_end_steps(f->run);
    return PSI_OK;
}

/* A state's copy of the message, as far as it has come. */
typedef struct transcript {
    psi_view earlier; /* what a run that was cut left */
    psi_draft *draft; /* the filter's own, unless the client has to finish the values */
    psi_download written;
} transcript;

/* Puts the filter's shards. A client that has to finish the values builds the filter itself. */
static psi_status receive_filter(psi_oprf_filter *f, psi_sink shards, transcript *t,
                                 psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_run *run = f->run;
    const psi_setup_message *m = &f->message;
    const psi_oprf *oprf = f->side->oprf;
    psi_sorter *sorter = NULL;
    psi_block *tags = NULL;
    uint8_t *piece;
    PSI_TRY(PSI_NEW(&scratch, piece, psi_min(m->piece, m->size), err));
    if (oprf->finish) {
        const char *folder = run->state ? run->state->folder->path : NULL;
        PSI_TRY(psi_sorter_new(&sorter, &scratch, run->party.pool, folder, sizeof *tags, err));
        PSI_TRY(PSI_NEW(&scratch, tags, psi_min(m->piece, m->size) / oprf->value_size, err));
    }

    for (uint64_t at = 0; at < m->size; at += m->piece) {
        const size_t size = (size_t)psi_min(m->size - at, m->piece);
        psi_begin_step(run, PSI_TRANSFER);
        const uint8_t *bytes = piece;
        PSI_TRY(t && at < f->reply.resume_from ? psi_view_at(t->earlier, &bytes, at, size, err)
                                               : psi_recv(run->party.ch, piece, size, err));
        if (sorter) {
            psi_begin_step(run, PSI_ENCRYPTION);
            PSI_TRY(oprf->finish(f->side, tags, bytes, size / oprf->value_size, err));
            psi_begin_step(run, PSI_FILTERING);
            PSI_TRY(psi_sorter_add(sorter, tags, size / oprf->value_size, err));
            if (t) PSI_TRY(psi_put(psi_draft_sink(t->draft), bytes, size, err));
        } else {
            PSI_TRY(psi_put(shards, bytes, size, err));
        }
        if (t) add_piece(&t->written, bytes, size);
    }
    if (!sorter) return PSI_OK;

    psi_reader sorted;
    PSI_TRY(psi_sorter_read(sorter, &sorted, err));
    return psi_filter_build_vartime(&m->filter, run->party.pool, sorted, shards, err);
}

static psi_status receive_into_memory(psi_oprf_filter *f, psi_error *err) {
    const uint64_t size = psi_filter_size(&f->message.filter);
    PSI_TRY(PSI_NEW(f->run->party.arena, f->filter, size, err));
    f->run->measures.storage += size;
    return receive_filter(f, psi_memory_sink(&(uint8_t *){f->filter}), NULL, err);
}

static psi_status keep_download(psi_state *state, const transcript *t, psi_error *err) {
    PSI_TRY(psi_draft_finish(t->draft, &state->place.download, err));
    state->place.download_checksum = t->written.checksum;
    psi_state_revert(state);
    return psi_state_commit(state, err);
}

static psi_status receive_into_state(psi_oprf_filter *f, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_state *state = f->run->state;
    const psi_folder *folder = state->folder;
    psi_state_header *h = &state->header;
    psi_draft *draft;
    h->filter = f->message.filter;
    h->held = f->setup.items;
    h->sync.backlog = 0;
    h->files[PSI_STATE_ADDED] = h->files[PSI_STATE_REMOVED] = (psi_bulk){0};
    PSI_TRY(psi_draft_new(&draft, &scratch, folder, "filter", psi_filter_size(&h->filter), err));
    psi_timed_sink timed = {f->run, PSI_STORING, psi_draft_sink(draft)};
    transcript t = {.draft = draft};
    if (f->side->oprf->finish)
        PSI_TRY(psi_draft_new(&t.draft, &scratch, folder, "values", f->message.size, err));
    if (f->reply.resume_from > 0)
        PSI_TRY(psi_bulk_open(&t.earlier, &scratch, folder, &state->place.download, err));

    const psi_status status = receive_filter(f, psi_timed(&timed), &t, err);
    if (status != PSI_OK && t.written.size > f->reply.resume_from)
        (void)!keep_download(state, &t, &(psi_error){0}); /* the first cause is the one to tell */
    PSI_TRY(status);
    psi_begin_step(f->run, PSI_STORING);
    return psi_draft_finish(draft, &h->files[PSI_STATE_FILTER], err);
}

psi_status psi_receive_setup(psi_oprf_filter *f, psi_error *err) {
    psi_enter(f->run, PSI_SETUP);
    PSI_TRY(f->run->state ? receive_into_state(f, err) : receive_into_memory(f, err));
    psi_end_steps(f->run);
    return PSI_OK;
}

psi_status psi_send_update(psi_run *run, const psi_changes *c, psi_error *err) {
    if (c->added.count + c->removed.count == 0) return PSI_OK;
    psi_enter(run, PSI_UPDATE);
    PSI_TRY(psi_post(run->party.ch, c->added.bytes, c->added.count * c->added.width, err));
    return psi_send(run->party.ch, c->removed.bytes, c->removed.count * c->removed.width, err);
}

static psi_status receive_tags(psi_oprf_side *side, psi_records *out, uint64_t n, psi_error *err) {
    const psi_party *party = side->party;
    uint8_t *values;
    PSI_TRY(PSI_NEW(party->arena, values, n * side->oprf->value_size, err));
    PSI_TRY(psi_recv(party->ch, values, n * side->oprf->value_size, err));
    *out = (psi_records){values, (size_t)n, sizeof(psi_block)};
    if (!side->oprf->finish || n == 0) return PSI_OK;
    PSI_TRY(PSI_NEW(party->arena, out->bytes, n * sizeof(psi_block), err));
    return side->oprf->finish(side, (psi_block *)out->bytes, values, out->count, err);
}

psi_status psi_receive_update(psi_oprf_filter *f, psi_error *err) {
    psi_changes changes;
    if (f->setup.added + f->setup.removed == 0) return PSI_OK;
    psi_enter(f->run, PSI_UPDATE);
    PSI_TRY(receive_tags(f->side, &changes.added, f->setup.added, err));
    PSI_TRY(receive_tags(f->side, &changes.removed, f->setup.removed, err));
    return psi_state_update_vartime(f->run->state, f->run->party.pool, changes, err);
}
