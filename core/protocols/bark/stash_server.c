#include "protocols/bark/stash.h"

enum { BATCH = PSI_KEY_BATCH };

typedef struct server {
    psi_stash_flow f;
    unsigned z, place;               /* that the workers are on */
    psi_block *masks[PSI_FUNCTIONS]; /* inputs at first, grouped by chunk */
    uint32_t *starts[PSI_FUNCTIONS]; /* where each chunk's start */
    psi_block *work, *spare;
} server;

static psi_parts parts_of(const server *s) {
    return psi_binning_parts(&s->f.plan.binning, s->z, PSI_CHUNK_LOG);
}

static psi_status enter_items(void *context, psi_slice slice, psi_error *err) {
    const server *s = context;
    PSI_SCRATCH(scratch);
    psi_aes *hash;
    PSI_TRY(psi_aes_new(&hash, &scratch, s->f.run->party.be, &s->f.spot_key, 1, err));
    return psi_binning_enter(&s->f.plan.binning, hash, s->work + slice.begin,
                             slice.end - slice.begin, s->z, err);
}

static psi_status group_by_chunk(server *s, psi_error *err) {
    const psi_run *run = s->f.run;
    PSI_TRY(PSI_NEW(run->party.arena, s->masks[s->z], run->server_size, err));
    PSI_TRY(PSI_NEW(run->party.arena, s->starts[s->z], psi_part_count(parts_of(s)) + 1, err));
    PSI_TRY(psi_encrypt_set(run, s->work, &s->f.item_key, err));
    PSI_TRY(psi_parallel(run->party.pool, run->server_size, enter_items, s, err));
    return psi_partition_vartime(run->party.pool, s->masks[s->z], s->starts[s->z], s->work,
                                 run->server_size, parts_of(s), err);
}

static psi_status post_list(server *s, size_t number, psi_block *masks, psi_error *err) {
    const psi_party *party = &s->f.run->party;
    psi_mask_list *list = &s->f.lists[number];
    PSI_TRY(psi_mask_list_encode_vartime(list, party->pool, masks, s->spare, err));
    return psi_post(party->ch, list->words, list->size, err);
}

static psi_status mask_for_place(void *context, psi_slice slice, psi_error *err) {
    const server *s = context;
    const psi_stash_plan plan = s->f.plan;
    for (size_t at = slice.begin; at < slice.end; at += BATCH) {
        const size_t n = (size_t)psi_min(slice.end - at, BATCH);
        psi_block *items = s->work + at;
        for (size_t i = 0; i < n; i++) {
            psi_read_ahead(&items[i]);
            items[i] = psi_stash_input(&plan.binning, items[i], 0);
        }
        PSI_TRY(plan.oprf.evaluate_stash(plan.oprf.self, slice.worker, items, n, s->place, err));
    }
    return PSI_OK;
}

/* Steps 3 and 4, for the stash. */
static psi_status serve_stash(server *s, psi_error *err) {
    const psi_run *run = s->f.run;
    const psi_batched *oprf = &s->f.plan.oprf;
    const psi_chunk chunk = psi_stash_chunk(&s->f);
    PSI_TRY(psi_recv(run->party.ch, chunk.u, chunk.count * oprf->stash_key_size, err));
    PSI_TRY(oprf->absorb(oprf->self, 0, 0, chunk, err));
    for (s->place = 0; s->place < chunk.count; s->place++) {
        PSI_TRY(psi_encrypt_set(run, s->work, &s->f.item_key, err));
        PSI_TRY(psi_parallel(run->party.pool, run->server_size, mask_for_place, s, err));
        PSI_TRY(post_list(s, PSI_FUNCTIONS + s->place, s->work, err));
    }
    return PSI_OK;
}

static psi_status absorb_chunks(void *context, psi_slice slice, psi_error *err) {
    const psi_stash_flow *f = context;
    const psi_batched *oprf = &f->plan.oprf;
    for (size_t i = slice.begin; i < slice.end; i++)
        PSI_TRY(oprf->absorb(oprf->self, slice.worker, i, psi_wave_chunk(f, i), err));
    return PSI_OK;
}

static psi_status mask_for_bins(void *context, psi_slice slice, psi_error *err) {
    const server *s = context;
    const psi_batched *oprf = &s->f.plan.oprf;
    const psi_parts parts = parts_of(s);
    const uint32_t first_bin = (uint32_t)s->f.wave * PSI_CHUNK;
    for (size_t at = slice.begin; at < slice.end; at += BATCH) {
        const size_t n = (size_t)psi_min(slice.end - at, BATCH);
        psi_block *inputs = s->masks[s->z] + s->starts[s->z][s->f.wave] + at;
        uint32_t which[BATCH];
        for (size_t i = 0; i < n; i++) {
            psi_read_ahead(&inputs[i]);
            which[i] = psi_bin(inputs[i], parts.field, parts.bins) - first_bin;
        }
        PSI_TRY(oprf->evaluate(oprf->self, slice.worker, inputs, n, which, err));
    }
    return PSI_OK;
}

/* Steps 3 and 4, for the bins of one wave. */
static psi_status serve_wave(server *s, psi_error *err) {
    const psi_party *party = &s->f.run->party;
    const size_t chunks = psi_wave_size(&s->f);
    for (size_t i = 0; i < chunks; i++) {
        const psi_chunk chunk = psi_wave_chunk(&s->f, i);
        PSI_TRY(psi_recv(party->ch, chunk.u, chunk.count * s->f.plan.oprf.bin_size, err));
    }
    PSI_TRY(psi_parallel(party->pool, chunks, absorb_chunks, &s->f, err));
    for (s->z = 0; s->z < PSI_FUNCTIONS; s->z++) {
        const uint32_t *starts = s->starts[s->z] + s->f.wave;
        PSI_TRY(psi_parallel(party->pool, starts[chunks] - starts[0], mask_for_bins, s, err));
    }
    return PSI_OK;
}

psi_status psi_stash_serve(psi_run *run, const psi_stash_plan *plan, psi_error *err) {
    server s = {0};
    PSI_TRY(psi_stash_begin(&s.f, run, plan, err));

    psi_enter(run, PSI_SETUP);
    PSI_TRY(PSI_NEW(run->party.arena, s.work, run->server_size, err));
    PSI_TRY(PSI_NEW(run->party.arena, s.spare, run->server_size, err));
    for (s.z = 0; s.z < PSI_FUNCTIONS; s.z++) PSI_TRY(group_by_chunk(&s, err));

    psi_enter(run, PSI_ONLINE);
    PSI_TRY(serve_stash(&s, err));
    for (s.f.wave = 0; s.f.wave < s.f.chunks; s.f.wave += s.f.threads) PSI_TRY(serve_wave(&s, err));
    for (size_t z = 0; z < PSI_FUNCTIONS; z++) PSI_TRY(post_list(&s, z, s.masks[z], err));
    return psi_receive_ack(run, err);
}
