#include "protocols/bark/stash.h"

enum { BATCH = PSI_KEY_BATCH };

typedef struct server {
    psi_stash_state f;
    unsigned z, j;                   /* the current hash function, and position in the stash */
    psi_block *masks[PSI_FUNCTIONS]; /* inputs at first, grouped by chunk */
    uint32_t *starts[PSI_FUNCTIONS]; /* the first of each chunk */
    psi_block *work, *scratch;
} server;

static psi_parts parts_of(const server *s) {
    return psi_binning_parts(&s->f.plan.binning, s->z, PSI_CHUNK_LOG);
}

static psi_status make_inputs(void *context, psi_slice slice, psi_error *err) {
    const server *s = context;
    PSI_SCRATCH(scratch);
    psi_aes *hash;
    PSI_TRY(psi_aes_new(&hash, &scratch, s->f.run->party.be, &s->f.hash_key, 1, err));
    return psi_binning_inputs(&s->f.plan.binning, hash, s->work + slice.begin,
                              slice.end - slice.begin, s->z, err);
}

static psi_status group_by_bin(server *s, psi_error *err) {
    const psi_run *run = s->f.run;
    PSI_TRY(PSI_NEW(run->party.arena, s->masks[s->z], run->server_size, err));
    PSI_TRY(PSI_NEW(run->party.arena, s->starts[s->z], psi_part_count(parts_of(s)) + 1, err));
    PSI_TRY(psi_encrypt_set(run, s->work, &s->f.item_key, err));
    PSI_TRY(
        psi_parallel_steps(run->party.pool, run->server_size, PSI_LIGHT_STEP, make_inputs, s, err));
    return psi_partition_vartime(run->party.pool, s->masks[s->z], s->starts[s->z], s->work,
                                 run->server_size, parts_of(s), err);
}

static psi_status send_masks(server *s, size_t number, psi_block *masks, psi_error *err) {
    const psi_party *party = &s->f.run->party;
    psi_mask_list *list = &s->f.lists[number];
    PSI_TRY(psi_mask_list_encode_vartime(list, party->pool, masks, s->scratch, err));
    return psi_post(party->ch, list->words, list->size, err);
}

static psi_status mask_for_stash(void *context, psi_slice slice, psi_error *err) {
    const server *s = context;
    const psi_stash_plan plan = s->f.plan;
    for (size_t at = slice.begin; at < slice.end; at += BATCH) {
        const size_t n = (size_t)psi_min(slice.end - at, BATCH);
        psi_block *items = s->work + at;
        for (size_t i = 0; i < n; i++) {
            psi_read_ahead(&items[i]);
            items[i] = psi_stash_input(&plan.binning, items[i], 0);
        }
        PSI_TRY(plan.oprf.evaluate_stash(plan.oprf.self, slice.worker, items, n, s->j, err));
    }
    return PSI_OK;
}

static psi_status receive_stash_keys(const psi_stash_state *f, psi_error *err) {
    const psi_batched *oprf = &f->plan.oprf;
    PSI_TRY(psi_recv(f->run->party.ch, f->stash.u, f->stash.count * oprf->stash_key_size, err));
    return oprf->absorb(oprf->self, 0, 0, f->stash, err);
}

static psi_status compute_stash_masks(server *s, psi_error *err) {
    const psi_run *run = s->f.run;
    PSI_TRY(psi_encrypt_set(run, s->work, &s->f.item_key, err));
    return psi_parallel_steps(run->party.pool, run->server_size, PSI_LIGHT_STEP, mask_for_stash, s,
                              err);
}

static psi_status absorb_chunks(void *context, psi_slice slice, psi_error *err) {
    const psi_stash_state *f = context;
    const psi_batched *oprf = &f->plan.oprf;
    for (size_t i = slice.begin; i < slice.end; i++)
        PSI_TRY(oprf->absorb(oprf->self, slice.worker, i, psi_bin_batch_chunk(&f->batch, i), err));
    return PSI_OK;
}

static psi_status receive_bin_keys(psi_stash_state *f, psi_error *err) {
    PSI_TRY(psi_bin_batch_recv(&f->batch, err));
    return psi_parallel(f->run->party.pool, f->batch.count, absorb_chunks, f, err);
}

static psi_status mask_for_bins(void *context, psi_slice slice, psi_error *err) {
    const server *s = context;
    const psi_batched *oprf = &s->f.plan.oprf;
    const psi_parts parts = parts_of(s);
    const uint32_t first_bin = (uint32_t)s->f.batch.first * PSI_CHUNK;
    for (size_t at = slice.begin; at < slice.end; at += BATCH) {
        const size_t n = (size_t)psi_min(slice.end - at, BATCH);
        psi_block *inputs = s->masks[s->z] + s->starts[s->z][s->f.batch.first] + at;
        uint32_t which[BATCH];
        for (size_t i = 0; i < n; i++) {
            psi_read_ahead(&inputs[i]);
            which[i] = psi_bin(inputs[i], parts.field, parts.bins) - first_bin;
        }
        PSI_TRY(oprf->evaluate(oprf->self, slice.worker, inputs, n, which, err));
    }
    return PSI_OK;
}

static psi_status compute_bin_masks(server *s, psi_error *err) {
    const uint32_t *starts = s->starts[s->z] + s->f.batch.first;
    const size_t items = starts[s->f.batch.count] - starts[0];
    return psi_parallel(s->f.run->party.pool, items, mask_for_bins, s, err);
}

psi_status psi_stash_serve(psi_run *run, psi_stash_plan plan, psi_error *err) {
    server s = {0};
    PSI_TRY(psi_stash_begin(&s.f, run, plan, true, err));

    psi_enter(run, PSI_SETUP);
    PSI_TRY(PSI_NEW(run->party.arena, s.work, run->server_size, err));
    PSI_TRY(PSI_NEW(run->party.arena, s.scratch, run->server_size, err));
    for (s.z = 0; s.z < PSI_FUNCTIONS; s.z++) PSI_TRY(group_by_bin(&s, err));

    psi_enter(run, PSI_ONLINE);
    /* Step 3: get the OPRF key k_j of each position j in the stash. */
    PSI_TRY(receive_stash_keys(&s.f, err));
    /* Step 4: send S_j, which holds F(k_j, x) for each item x. */
    for (s.j = 0; s.j < plan.binning.stash; s.j++) {
        PSI_TRY(compute_stash_masks(&s, err));
        PSI_TRY(send_masks(&s, PSI_FUNCTIONS + s.j, s.work, err));
    }
    while (psi_bin_batch_next(&s.f.batch)) {
        /* Step 3: get the OPRF key k_i of each bin i. */
        PSI_TRY(receive_bin_keys(&s.f, err));
        /* Step 4: H_z holds F(k_i, x || z) for each item x and its bin i = h_z(x). */
        for (s.z = 0; s.z < PSI_FUNCTIONS; s.z++) PSI_TRY(compute_bin_masks(&s, err));
    }
    for (size_t z = 0; z < PSI_FUNCTIONS; z++) PSI_TRY(send_masks(&s, z, s.masks[z], err));
    return psi_receive_ack(run, err);
}
