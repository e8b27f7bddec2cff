/* The client's side of flow.h. */
#include "oprf/precomputation.h"
#include "protocols/oprf_filter/oprf_filter.h"

enum { COLLECTED_AT_ONCE = 1 << 20 }; /* bytes of slots on their way to a file */

typedef struct client {
    psi_oprf_filter *flow;
    psi_state *state; /* or NULL, and then: */
    psi_key_pair key; /* in place of the state's */
    uint8_t *filter;  /* likewise */
    psi_block *tags;  /* of the items so far */
    size_t asked;
} client;

/* ---- The grant ---- */

static psi_status recipe_of(psi_block *out, const psi_run *run, psi_error *err) {
    struct {
        char protocol[PSI_NAME_SIZE];
        psi_setting settings[PSI_STORED_OPTIONS];
    } parameter_hash = {0};
    const psi_protocol *protocol = run->protocol;
    psi_write_name(parameter_hash.protocol, protocol->name);
    for (size_t i = 0, n = 0; i < psi_option_count(protocol); i++) {
        if (!protocol->options[i].fixed || run->options[i] == protocol->options[i].preset) continue;
        psi_write_name(parameter_hash.settings[n].name, protocol->options[i].name);
        parameter_hash.settings[n++].value = run->options[i];
    }
    return psi_hash(out, sizeof *out, "psilab/recipe/v1", &parameter_hash, sizeof parameter_hash,
                    err);
}

/* Whatever the server says, no slot that we have counted as spent may serve again. */
static bool legs_are_sound(const psi_oprf_filter *f, bool same_key) {
    const psi_run *run = f->run;
    uint64_t total = 0;
    for (size_t i = 0; i < PSI_MAX_PRECOMPUTATIONS; i++) {
        const psi_slot_usage *stock = &run->sync.precomputations[i];
        const psi_slot_range range = f->ranges[i];
        if (range.first < (same_key ? stock->spent : stock->count) || range.first > stock->count ||
            range.count > stock->count - range.first)
            return false;
        total += range.count;
    }
    return total <= (run->preparing ? 0 : run->client_size);
}

static bool grant_is_sound(const psi_oprf_filter *f, bool same_key) {
    const psi_setup_header *g = &f->setup;
    const uint64_t room = g->whole ? 0 : PSI_MAX_BACKLOG - f->run->sync.backlog;
    return g->items <= PSI_MAX_ITEMS && (f->run->stored || g->items == f->run->server_size) &&
           g->whole <= 1 && (g->whole || same_key) && g->added <= room &&
           g->removed <= room - g->added && legs_are_sound(f, same_key);
}

/* A checksum cannot show that a header makes sense. */
static bool state_is_sound(const psi_oprf_filter *f, const psi_state_header *h) {
    const psi_bulk *files = h->files;
    if (h->filter.capacity > 2 * PSI_MAX_ITEMS || h->held > h->filter.capacity) return false;
    const psi_filter filter = psi_publication_of(&f->encoder, 0, h->filter.capacity).filter;
    const uint64_t slot_size = f->encoder.side.oprf->slot_size;
    for (size_t i = 0; i < PSI_MAX_PRECOMPUTATIONS; i++) {
        const uint64_t count = h->sync.precomputations[i].count;
        if (count > PSI_MAX_ITEMS || files[PSI_STATE_SLOTS + i].size != count * slot_size)
            return false;
    }
    return memcmp(&filter, &h->filter, sizeof filter) == 0 &&
           files[PSI_STATE_FILTER].size == psi_filter_size(&filter) &&
           h->sync.backlog ==
               (files[PSI_STATE_ADDED].size + files[PSI_STATE_REMOVED].size) / sizeof(psi_block);
}

static psi_status take_key(client *c, psi_key_pair *key, bool same_key, psi_error *err) {
    psi_oprf_side *side = &c->flow->encoder.side;
    const size_t size = c->flow->setup.whole ? side->oprf->public_size : 0;
    side->key = key;
    PSI_TRY(psi_recv(side->party->ch, c->key.public, size, err));
    if (same_key) return PSI_OK;
    if (side->oprf->finish) PSI_TRY(side->oprf->make_key(side, &c->key, err));
    *key = c->key;
    return PSI_OK;
}

static psi_status hear_grant(client *c, psi_error *err) {
    psi_oprf_filter *f = c->flow;
    psi_run *run = f->run;
    psi_state_header *h = c->state ? &c->state->header : NULL;
    psi_block parameter_hash;
    PSI_TRY(recipe_of(&parameter_hash, run, err));
    PSI_TRY(psi_recv(run->party.ch, &f->setup, sizeof f->setup, err));
    PSI_TRY(psi_recv(run->party.ch, f->ranges, h ? sizeof f->ranges : 0, err));
    const bool had_key = h && h->files[PSI_STATE_FILTER].kind[0];
    const bool same_key = had_key && psi_same_block(h->parameter_hash, parameter_hash) &&
                          psi_same_block(h->sync.version.key_id, f->setup.version.key_id);
    if (same_key && !state_is_sound(f, h))
        return psi_damaged(err, c->state->folder, PSI_LEDGER_FILE, "its header contradicts itself");
    if (!grant_is_sound(f, same_key))
        return psi_fail(err, PSI_ERR_PEER, "the server sent a malformed grant");
    psi_flow_plan(f);
    run->measures.service.new_key = had_key && !same_key;
    if (h) h->parameter_hash = parameter_hash;
    return take_key(c, h ? &h->key : &c->key, same_key, err);
}

/* ---- Setup and update ---- */

static psi_status receive_into_memory(client *c, psi_error *err) {
    psi_oprf_filter *f = c->flow;
    const uint64_t size = psi_filter_size(&f->publication.filter);
    PSI_TRY(PSI_NEW(f->run->party.arena, c->filter, size, err));
    f->run->measures.storage += size;
    uint8_t *cursor = c->filter;
    return psi_receive_filter(&f->encoder, &f->publication, NULL, psi_memory_sink(&cursor), err);
}

static psi_status receive_into_state(client *c, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_oprf_filter *f = c->flow;
    psi_state_header *h = &c->state->header;
    psi_draft *draft;
    h->filter = f->publication.filter;
    h->held = f->setup.items;
    h->sync.backlog = 0;
    h->files[PSI_STATE_ADDED] = h->files[PSI_STATE_REMOVED] = (psi_bulk){0};
    PSI_TRY(psi_draft_new(&draft, &scratch, c->state->folder, "filter", psi_filter_size(&h->filter),
                          err));
    psi_timed_sink timed = {f->run, PSI_STORING, psi_draft_sink(draft)};
    PSI_TRY(psi_receive_filter(&f->encoder, &f->publication, c->state->folder->path,
                               psi_timed(&timed), err));
    psi_begin_step(f->run, PSI_STORING);
    return psi_draft_finish(draft, &h->files[PSI_STATE_FILTER], err);
}

static psi_status receive_whole(client *c, psi_error *err) {
    psi_enter(c->flow->run, PSI_SETUP);
    PSI_TRY(c->state ? receive_into_state(c, err) : receive_into_memory(c, err));
    psi_end_steps(c->flow->run);
    return PSI_OK;
}

static psi_status receive_tags(psi_oprf_filter *f, psi_records *out, uint64_t n, psi_error *err) {
    psi_oprf_side *side = &f->encoder.side;
    const psi_party *party = side->party;
    uint8_t *values;
    PSI_TRY(PSI_NEW(party->arena, values, n * side->oprf->value_size, err));
    PSI_TRY(psi_recv(party->ch, values, n * side->oprf->value_size, err));
    *out = (psi_records){values, (size_t)n, sizeof(psi_block)};
    if (!side->oprf->finish || n == 0) return PSI_OK;
    PSI_TRY(PSI_NEW(party->arena, out->bytes, n * sizeof(psi_block), err));
    return side->oprf->finish(side, (psi_block *)out->bytes, values, out->count, err);
}

static psi_status receive_changes(client *c, psi_error *err) {
    psi_oprf_filter *f = c->flow;
    psi_changes changes;
    if (f->setup.added + f->setup.removed == 0) return PSI_OK;
    psi_enter(f->run, PSI_UPDATE);
    PSI_TRY(receive_tags(f, &changes.added, f->setup.added, err));
    PSI_TRY(receive_tags(f, &changes.removed, f->setup.removed, err));
    return psi_state_update_vartime(c->state, f->run->party.pool, changes, err);
}

static psi_status require_space(const client *c, psi_error *err) {
    const psi_oprf_filter *f = c->flow;
    const uint64_t filter = f->setup.whole ? psi_filter_size(&f->publication.filter) : 0;
    const uint64_t slots = f->run->preparing ? f->fresh * f->encoder.side.oprf->slot_size : 0;
    return filter + slots > 0 ? psi_folder_require_space(c->state->folder, filter + slots, err)
                              : PSI_OK;
}

/* The slots are spent, on the disk, before anything is sent that depends on an item. */
static psi_status record_grant(const client *c, psi_error *err) {
    const psi_oprf_filter *f = c->flow;
    psi_sync_state *sync = &c->state->header.sync;
    sync->version = f->setup.version;
    for (size_t i = 0; i < PSI_MAX_PRECOMPUTATIONS; i++)
        sync->precomputations[i].spent = f->ranges[i].first + f->ranges[i].count;
    psi_state_drop_spent(c->state);
    const bool changed = f->setup.whole || memcmp(sync, &f->run->sync, sizeof *sync) != 0;
    return changed ? psi_state_commit(c->state, err) : PSI_OK;
}

/* ---- Base and online ---- */

/* Items, and the slots of one stock that they will spend. */
typedef struct errand {
    psi_oprf_side *side;
    const psi_block *items;
    const psi_view *file; /* NULL for fresh slots */
    uint64_t first;
} errand;

static psi_status post_requests(void *context, uint64_t done, size_t n, psi_error *err) {
    const errand *e = context;
    return psi_post_corrections(e->side, e->items + done, e->file, e->first + done, n, err);
}

static psi_lookahead posting(errand *e) {
    return (psi_lookahead){psi_precompute_post, post_requests, e};
}

/* A client that is only preparing has no items. */
static psi_status order_batch(psi_oprf_filter *f, const psi_block *items, uint64_t done,
                              psi_error *err) {
    psi_oprf_side *side = &f->encoder.side;
    psi_enter(f->run, PSI_BASE);
    PSI_TRY(side->oprf->precompute_request(side, psi_next_batch(f, done, f->fresh), err));
    if (!psi_slots_are_ots(side->oprf)) return PSI_OK;
    PSI_TRY(psi_precompute_prove(side, err));
    return psi_look_ahead(f, posting(&(errand){.side = side, .items = items}), done, err);
}

static psi_status ask(client *c, const void *slots, uint64_t first, size_t n, psi_error *err) {
    psi_run *run = c->flow->run;
    psi_oprf_side *side = &c->flow->encoder.side;
    const size_t at = c->asked;
    c->asked += n;
    psi_enter(run, PSI_ONLINE);
    return side->oprf->query(side, c->tags + at, run->set->items + at, slots, first, n, err);
}

static psi_status ask_from_stocks(client *c, psi_error *err) {
    psi_oprf_filter *f = c->flow;
    const size_t slot_size = f->encoder.side.oprf->slot_size;
    for (size_t i = 0; i < PSI_MAX_PRECOMPUTATIONS; i++) {
        const psi_slot_range range = f->ranges[i];
        const psi_view *file = &f->run->views[PSI_STATE_SLOTS + i];
        for (uint64_t done = 0; done < range.count; done += f->encoder.side.batch) {
            const size_t n = psi_next_batch(f, done, range.count);
            const uint8_t *slots;
            errand e = {&f->encoder.side, f->run->set->items + (c->asked - done), file,
                        range.first};
            PSI_TRY(psi_look_ahead_in_leg(f, posting(&e), done, range.count, err));
            PSI_TRY(file->at(file->context, &slots, (range.first + done) * slot_size, n * slot_size,
                             err));
            PSI_TRY(ask(c, slots, range.first + done, n, err));
        }
    }
    return PSI_OK;
}

static psi_status ask_afresh(client *c, psi_error *err) {
    psi_oprf_filter *f = c->flow;
    psi_oprf_side *side = &f->encoder.side;
    const psi_oprf *oprf = side->oprf;
    uint8_t *slots = NULL;
    if (f->fresh > 0 && oprf->slot_size) {
        const uint64_t size = (uint64_t)psi_next_batch(f, 0, f->fresh) * oprf->slot_size;
        psi_enter(f->run, PSI_BASE);
        f->run->measures.storage += size;
        PSI_TRY(PSI_NEW(side->party->arena, slots, size, err));
        PSI_TRY(oprf->precompute_open_receiver(side, err));
    }
    for (uint64_t done = 0; done < f->fresh; done += side->batch) {
        const size_t n = psi_next_batch(f, done, f->fresh);
        if (slots) {
            PSI_TRY(order_batch(f, f->run->set->items + (c->asked - done), done, err));
            PSI_TRY(oprf->precompute_receive(side, slots, n, err));
        }
        PSI_TRY(psi_query_ahead(f, f->run->set->items, done, err));
        PSI_TRY(ask(c, slots, done, n, err));
    }
    return PSI_OK;
}

static psi_status collect_into(psi_oprf_filter *f, psi_sink file, psi_error *err) {
    psi_oprf_side *side = &f->encoder.side;
    const psi_oprf *oprf = side->oprf;
    const size_t room = (size_t)psi_min(COLLECTED_AT_ONCE / oprf->slot_size + 1, side->batch);
    uint8_t *slots;
    PSI_TRY(PSI_NEW(side->party->arena, slots, room * oprf->slot_size, err));
    for (uint64_t done = 0; done < f->fresh; done += side->batch) {
        size_t left = psi_next_batch(f, done, f->fresh);
        PSI_TRY(order_batch(f, NULL, done, err));
        for (size_t n; (n = (size_t)psi_min(left, room)) > 0; left -= n) {
            PSI_TRY(oprf->precompute_receive(side, slots, n, err));
            PSI_TRY(file.put(file.context, slots, n * oprf->slot_size, err));
        }
    }
    return PSI_OK;
}

static psi_status stock_up(const client *c, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_oprf_filter *f = c->flow;
    psi_oprf_side *side = &f->encoder.side;
    psi_draft *draft;
    psi_bulk file;
    psi_block *id;
    if (f->fresh == 0) return PSI_OK;
    psi_enter(f->run, PSI_BASE);
    PSI_TRY(PSI_NEW(side->party->arena, id, 1, err));
    PSI_TRY(psi_draft_new(&draft, &scratch, c->state->folder, "slots",
                          f->fresh * side->oprf->slot_size, err));
    PSI_TRY(side->oprf->precompute_open_receiver(side, err));
    PSI_TRY(collect_into(f, psi_draft_sink(draft), err));
    PSI_TRY(psi_draft_finish(draft, &file, err));
    PSI_TRY(psi_recv(side->party->ch, id, sizeof *id, err));
    psi_state_add_precomputation(c->state, (psi_slot_usage){.id = *id, .count = f->fresh}, &file);
    return psi_state_commit(c->state, err);
}

static psi_status look_up_vartime(const client *c, psi_error *err) {
    const psi_oprf_filter *f = c->flow;
    psi_run *run = f->run;
    if (!c->state)
        return psi_filter_find_vartime(&f->publication.filter, psi_memory_view(c->filter),
                                       run->matched, c->tags, c->asked, err);
    run->measures.storage += psi_state_size(c->state);
    run->measures.service.slots_left = psi_slots_left(c->state->header.sync.precomputations);
    return psi_state_find_vartime(c->state, run->matched, c->tags, c->asked, err);
}

psi_status psi_flow_query(psi_run *run, psi_error *err) {
    client *c;
    PSI_TRY(PSI_NEW(run->party.arena, c, 1, err));
    PSI_TRY(PSI_NEW(run->party.arena, c->tags, run->preparing ? 0 : run->client_size, err));
    PSI_TRY(psi_flow_new(&c->flow, run, err));
    c->state = run->state;
    if (run->set) PSI_TRY(psi_query_at_once(c->flow, run->set->items, err));
    PSI_TRY(hear_grant(c, err));
    if (c->state) PSI_TRY(require_space(c, err));
    PSI_TRY(c->flow->setup.whole ? receive_whole(c, err) : receive_changes(c, err));
    if (c->state) PSI_TRY(record_grant(c, err));

    PSI_TRY(ask_from_stocks(c, err));
    PSI_TRY(run->preparing ? stock_up(c, err) : ask_afresh(c, err));
    PSI_TRY(psi_send_ack(run, err));
    return look_up_vartime(c, err);
}
