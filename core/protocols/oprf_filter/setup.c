/* The phases that bring the client's filter up to the server's set: setup, and update. */
#include "protocols/oprf_filter/oprf_filter.h"
#include "sort/sorter.h"

static psi_status send_piece(void *ch, const void *bytes, size_t size, psi_error *err) {
    return psi_send(ch, bytes, size, err);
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
    psi_timed_sink timed = {f->run, PSI_TRANSFER, {send_piece, f->run->party.ch}};
    psi_enter(f->run, PSI_SETUP);
    PSI_TRY(snapshot ? psi_snapshot_put_message(snapshot, &f->encoder, psi_timed(&timed), err)
                     : encode_set(f, psi_timed(&timed), err));
    psi_end_steps(f->run);
    return PSI_OK;
}

/* Puts the filter's shards. A client that has to finish the values builds the filter itself. */
static psi_status receive_filter(psi_oprf_filter *f, psi_sink shards, psi_error *err) {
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
        PSI_TRY(psi_recv(run->party.ch, piece, size, err));
        if (!sorter) {
            PSI_TRY(psi_put(shards, piece, size, err));
            continue;
        }
        psi_begin_step(run, PSI_ENCRYPTION);
        PSI_TRY(oprf->finish(f->side, tags, piece, size / oprf->value_size, err));
        psi_begin_step(run, PSI_FILTERING);
        PSI_TRY(psi_sorter_add(sorter, tags, size / oprf->value_size, err));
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
    return receive_filter(f, psi_memory_sink(&(uint8_t *){f->filter}), err);
}

static psi_status receive_into_state(psi_oprf_filter *f, psi_error *err) {
    PSI_SCRATCH(scratch);
    const psi_folder *folder = f->run->state->folder;
    psi_state_header *h = &f->run->state->header;
    psi_draft *draft;
    h->filter = f->message.filter;
    h->held = f->setup.items;
    h->sync.backlog = 0;
    h->files[PSI_STATE_ADDED] = h->files[PSI_STATE_REMOVED] = (psi_bulk){0};
    PSI_TRY(psi_draft_new(&draft, &scratch, folder, "filter", psi_filter_size(&h->filter), err));
    psi_timed_sink timed = {f->run, PSI_STORING, psi_draft_sink(draft)};
    PSI_TRY(receive_filter(f, psi_timed(&timed), err));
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
