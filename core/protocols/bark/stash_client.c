#include "hashing/cuckoo.h"
#include "protocols/bark/stash.h"
#include "sort/sort.h"

enum { AHEAD = 24 };

typedef struct client {
    psi_stash_state f;
    /* The distinct items, under the run's permutation, and their hashes. */
    size_t count;
    psi_block *y, *hashes;
    uint32_t *merged_into; /* if items may collide: which of y each of the set's items became */

    uint32_t *table;   /* an entry for each bin, and then for each position in the stash */
    psi_block *values; /* likewise: inputs at first */
    uint8_t *matched;  /* for each of y */
} client;

/* Items that are equal once cut short would compete for the same three bins, so they share one. */
static psi_status merge_collisions_vartime(client *c, psi_error *err) {
    const psi_party *party = &c->f.run->party;
    const unsigned shift = 64 - c->f.plan.binning.item_bits;
    const size_t n = c->count;
    PSI_TRY(PSI_NEW(party->arena, c->merged_into, n, err));
    PSI_TRY(PSI_NEW(party->arena, c->matched, n, err));
    for (size_t i = 0; i < n; i++) c->y[i] = (psi_block){.lo = i, .hi = c->y[i].lo << shift};
    PSI_TRY(psi_sort_vartime(party->pool, c->y, c->hashes, n, err));

    c->count = 0;
    for (size_t i = 0; i < n; i++) {
        if (i + AHEAD < n) __builtin_prefetch(&c->merged_into[c->y[i + AHEAD].lo], 1);
        const psi_block item = {.lo = c->y[i].hi >> shift};
        const size_t position = (size_t)c->y[i].lo;
        if (c->count == 0 || c->y[c->count - 1].lo != item.lo) c->y[c->count++] = item;
        c->merged_into[position] = (uint32_t)c->count - 1;
    }
    return PSI_OK;
}

static psi_status hash_items(void *context, psi_slice slice, psi_error *err) {
    const client *c = context;
    PSI_SCRATCH(scratch);
    psi_aes *hash;
    PSI_TRY(psi_aes_new(&hash, &scratch, c->f.run->party.be, &c->f.hash_key, 1, err));
    return psi_binning_hashes(&c->f.plan.binning, hash, c->hashes + slice.begin, c->y + slice.begin,
                              slice.end - slice.begin, err);
}

static psi_status cuckoo_hash(client *c, psi_error *err) {
    const psi_run *run = c->f.run;
    const psi_binning *b = &c->f.plan.binning;
    PSI_TRY(PSI_NEW(run->party.arena, c->y, c->count + 1, err));
    PSI_TRY(psi_encrypt_set(run, c->y, &c->f.item_key, err));
    c->hashes = c->y;
    if (b->item_bits != PSI_WHOLE) {
        PSI_TRY(PSI_NEW(run->party.arena, c->hashes, c->count, err));
        if (c->f.plan.items_collide) PSI_TRY(merge_collisions_vartime(c, err));
        PSI_TRY(psi_parallel(run->party.pool, c->count, hash_items, c, err));
    }
    PSI_TRY(PSI_NEW(run->party.arena, c->table, (uint64_t)b->bins + b->stash, err));
    PSI_TRY(psi_cuckoo_stash_vartime(c->table, b->bins, b->stash, c->hashes, c->count, err));
    return PSI_NEW(run->party.arena, c->values, (uint64_t)b->bins + b->stash, err);
}

static psi_status query_stash_vartime(client *c, psi_error *err) {
    const psi_stash_plan *plan = &c->f.plan;
    const psi_chunk chunk = c->f.stash;
    const uint32_t *entries = c->table + plan->binning.bins;
    psi_block *values = c->values + plan->binning.bins;
    for (size_t j = 0; j < chunk.count; j++)
        values[j] = psi_stash_input(&plan->binning, c->y[psi_entry_item(entries[j])],
                                    psi_entry_function(entries[j]));
    PSI_TRY(plan->oprf.query(plan->oprf.self, 0, values, chunk, err));
    return psi_send(c->f.run->party.ch, chunk.u, chunk.count * plan->oprf.stash_key_size, err);
}

/* An empty bin asks about an item under PSI_NO_FUNCTION, for which there are no masks. Any other
 * dummy could be an item of the server's, once items are short. */
static psi_status query_chunks_vartime(void *context, psi_slice slice, psi_error *err) {
    const client c = *(client *)context;
    const psi_binning b = c.f.plan.binning;
    for (size_t i = slice.begin; i < slice.end; i++) {
        const psi_chunk chunk = psi_bin_batch_chunk(&c.f.batch, i);
        const uint32_t first = (uint32_t)(c.f.batch.first + i) * PSI_CHUNK;
        for (uint32_t bin = first; bin < first + chunk.count; bin++) {
            if (bin + AHEAD < b.bins)
                __builtin_prefetch(&c.y[psi_entry_item(c.table[bin + AHEAD])]);
            const uint32_t entry = c.table[bin];
            c.values[bin] =
                psi_bin_input(&b, c.y[psi_entry_item(entry)], psi_entry_function(entry));
        }
        PSI_TRY(
            c.f.plan.oprf.query(c.f.plan.oprf.self, slice.worker, c.values + first, chunk, err));
    }
    return PSI_OK;
}

static psi_status query_bins(client *c, psi_error *err) {
    PSI_TRY(psi_parallel(c->f.run->party.pool, c->f.batch.count, query_chunks_vartime, c, err));
    return psi_bin_batch_send(&c->f.batch, err);
}

/* Gathers the values that belong in a list into y, which is no longer needed, and counts them. */
static size_t gather_vartime(const client *c, uint32_t *owners, size_t list) {
    const uint32_t bins = c->f.plan.binning.bins;
    if (list >= PSI_FUNCTIONS) {
        c->y[0] = c->values[bins + list - PSI_FUNCTIONS];
        owners[0] = c->table[bins + list - PSI_FUNCTIONS];
        return psi_entry_function(owners[0]) != PSI_NO_FUNCTION;
    }
    size_t n = 0;
    for (size_t bin = 0; bin < bins; bin++) {
        c->y[n] = c->values[bin];
        owners[n] = c->table[bin];
        n += psi_entry_function(c->table[bin]) == list;
    }
    return n;
}

static psi_status match_vartime(client *c, psi_error *err) {
    const psi_run *run = c->f.run;
    uint32_t *index;
    uint32_t *owners;
    uint8_t *found;
    PSI_TRY(PSI_NEW(run->party.arena, index, psi_mask_list_index_size(c->f.lists), err));
    PSI_TRY(PSI_NEW(run->party.arena, owners, c->count + 1, err));
    PSI_TRY(PSI_NEW(run->party.arena, found, c->count, err));
    for (size_t list = 0; list < PSI_FUNCTIONS + c->f.plan.binning.stash; list++) {
        const size_t n = gather_vartime(c, owners, list);
        if (n == 0) continue;
        PSI_TRY(psi_mask_list_index(&c->f.lists[list], index, err));
        PSI_TRY(
            psi_mask_list_find_vartime(&c->f.lists[list], run->party.pool, found, c->y, n, err));
        for (size_t i = 0; i < n; i++) c->matched[psi_entry_item(owners[i])] = found[i];
    }
    for (size_t i = 0; c->merged_into && i < run->client_size; i++)
        run->matched[i] = c->matched[c->merged_into[i]];
    return PSI_OK;
}

/* The stash's lists come first. */
static psi_status expect_masks(const client *c, size_t lists, psi_error *err) {
    for (size_t i = 0; i < lists; i++) {
        const psi_mask_list *list = &c->f.lists[(PSI_FUNCTIONS + i) % lists];
        PSI_TRY(psi_expect(c->f.run->party.ch, list->words, list->size, err));
    }
    return PSI_OK;
}

psi_status psi_stash_query(psi_run *run, psi_stash_plan plan, psi_error *err) {
    const size_t lists = PSI_FUNCTIONS + plan.binning.stash;
    client c = {.count = run->client_size, .matched = run->matched};
    PSI_TRY(psi_stash_begin(&c.f, run, plan, false, err));

    psi_enter(run, PSI_ONLINE);
    /* Step 2: put each item y in bin h_z(y) for some z, or in the stash. */
    PSI_TRY(cuckoo_hash(&c, err));
    PSI_TRY(expect_masks(&c, lists, err));
    /* Step 3: get F(k_j, y) at each position j of the stash, and F(k_i, y || z) in each bin i. */
    PSI_TRY(query_stash_vartime(&c, err));
    while (psi_bin_batch_next(&c.f.batch)) PSI_TRY(query_bins(&c, err));
    /* Step 4: receive each S_j and H_z. */
    for (size_t i = 0; i < lists; i++) PSI_TRY(psi_await(run->party.ch, err));
    PSI_TRY(psi_send_ack(run, err));
    /* Step 5: an item is shared if its PRF value is in its S_j or H_z. */
    return match_vartime(&c, err);
}
