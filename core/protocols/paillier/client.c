/* The client's side of paillier.h. */
#include "base/clock.h"
#include "items/label_cipher.h"
#include "protocols/paillier/paillier.h"
#include "sort/sort.h"

typedef struct client {
    psi_run *run;
    psi_paillier_plan plan;
    psi_paillier_secret secret;
    psi_filter_key key;
    psi_block parameter_hash; /* what a stored filter must be of */
    bool stored;              /* whether the state has this one */
    uint8_t *slice;
    uint64_t item_size; /* of each encrypted item, or 0 if none are sent */
    uint8_t *replies, *encrypted_items, *plaintexts;
} client;

_Static_assert(sizeof(psi_paillier_secret) <= sizeof((psi_key_pair *)0)->secret &&
                   sizeof(psi_filter_key) <= sizeof((psi_key_pair *)0)->public,
               "a state can hold the key");

static uint64_t slice_size(const client *c) { return psi_filter_slice_size(&c->plan); }

/* ---- A stored filter serves only the set that it is of. Any change gets a new key and a whole new
 * filter, as the cells that changed would tell of the items. ---- */

static psi_status load_stored_filter(client *c, psi_error *err) {
    PSI_SCRATCH(scratch);
    const psi_set *set = c->run->set;
    const psi_state_header *h = &c->run->state->header;
    psi_block *sorted;
    PSI_TRY(PSI_NEW(&scratch, sorted, 2 * (uint64_t)set->size + 1, err));
    sorted[0].lo = c->plan.size;
    memcpy(sorted + 1, set->items, set->size * sizeof *sorted);
    PSI_TRY(
        psi_sort_vartime(c->run->party.pool, sorted + 1, sorted + 1 + set->size, set->size, err));
    PSI_TRY(psi_hash(&c->parameter_hash, sizeof c->parameter_hash, "psilab/paillier/filter/v1",
                     sorted, (set->size + 1) * sizeof *sorted, err));
    c->stored = psi_same_block(h->parameter_hash, c->parameter_hash) &&
                h->files[PSI_STATE_FILTER].size >= c->plan.slices * slice_size(c);
    if (!c->stored) return PSI_OK;
    memcpy(&c->secret, h->key.secret, sizeof c->secret);
    memcpy(&c->key, h->key.public, sizeof c->key);
    return psi_state_commit(c->run->state, err); /* which notes whose it is, and its use */
}

static psi_status store_filter(const client *c, psi_draft *draft, psi_error *err) {
    psi_state_header *h = &c->run->state->header;
    *h = (psi_state_header){.parameter_hash = c->parameter_hash};
    memcpy(h->key.secret, &c->secret, sizeof c->secret);
    memcpy(h->key.public, &c->key, sizeof c->key);
    PSI_TRY(psi_draft_finish(draft, &h->files[PSI_STATE_FILTER], err));
    return psi_state_commit(c->run->state, err);
}

static psi_status send_stored_filter(const client *c, psi_error *err) {
    const psi_view filter = c->run->views[PSI_STATE_FILTER];
    for (uint64_t i = 0; i < c->plan.slices; i++) {
        const uint8_t *slice;
        PSI_TRY(psi_view_at(filter, &slice, i * slice_size(c), (size_t)slice_size(c), err));
        PSI_TRY(psi_send(c->run->party.ch, slice, slice_size(c), err));
    }
    return PSI_OK;
}

static psi_status make_slice_vartime(const client *c, uint8_t *bits, size_t slice, psi_error *err) {
    PSI_SCRATCH(scratch);
    const psi_set *set = c->run->set;
    psi_aes *salt;
    psi_block *blocks;
    uint32_t *cells;
    PSI_TRY(psi_aes_new(&salt, &scratch, c->run->party.be, &c->key.salt, 1, err));
    PSI_TRY(PSI_NEW(&scratch, blocks, set->size, err));
    PSI_TRY(PSI_NEW(&scratch, cells, set->size, err));
    PSI_TRY(psi_cells_of(salt, cells, blocks, set->items, set->size, slice, &c->plan, err));
    memset(bits, 1, c->plan.cells);
    for (size_t i = 0; i < set->size; i++) bits[cells[i]] = 0;
    return PSI_OK;
}

static psi_status send_new_filter(client *c, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_run *run = c->run;
    const psi_party *party = &run->party;
    psi_draft *draft = NULL;
    psi_encrypter *encrypter;
    uint8_t *bits;
    if (run->state)
        PSI_TRY(psi_draft_new(&draft, &scratch, run->state->folder, "filter",
                              c->plan.slices * slice_size(c), err));
    PSI_TRY(psi_encrypter_new(&encrypter, &scratch, party->be, &c->secret, c->plan.size, err));
    PSI_TRY(PSI_NEW(&scratch, bits, c->plan.cells, err));
    PSI_TRY(PSI_NEW(party->arena, c->slice, slice_size(c), err));
    for (size_t i = 0; i < c->plan.slices; i++) {
        const double began = psi_now();
        PSI_TRY(make_slice_vartime(c, bits, i, err));
        PSI_TRY(psi_paillier_encrypt(encrypter, party->pool, party->rng, c->slice, bits,
                                     c->plan.cells, err));
        run->measures.steps[PSI_ENCRYPTION] += psi_now() - began;
        PSI_TRY(psi_send(party->ch, c->slice, slice_size(c), err));
        if (!draft) continue;
        PSI_TRY(psi_put(psi_draft_sink(draft), c->slice, (size_t)slice_size(c), err));
    }
    return draft ? store_filter(c, draft, err) : PSI_OK;
}

static psi_status receive_replies(client *c, psi_error *err) {
    const psi_run *run = c->run;
    const size_t size = 2 * c->plan.size;
    const uint64_t padded = c->item_size - PSI_LABEL_OVERHEAD;
    if (psi_paillier_gives(run, PSI_OUTPUT_ITEMS) ? padded > PSI_MAX_LABEL_BYTES
                                                  : c->item_size != 0)
        return psi_fail(err, PSI_ERR_PEER, "the server announced items of an impossible length");
    PSI_TRY(PSI_NEW(run->party.arena, c->replies, (uint64_t)run->server_size * size, err));
    PSI_TRY(PSI_NEW(run->party.arena, c->encrypted_items, run->server_size * c->item_size, err));
    PSI_TRY(PSI_NEW(run->party.arena, c->plaintexts,
                    (uint64_t)run->server_size * (c->plan.size / 2), err));
    for (size_t first = 0; first < run->server_size; first += PSI_REPLY_BATCH) {
        const size_t n = (size_t)psi_min(PSI_REPLY_BATCH, run->server_size - first);
        PSI_TRY(psi_recv(run->party.ch, c->replies + first * size, n * size, err));
        PSI_TRY(psi_recv(run->party.ch, c->encrypted_items + first * c->item_size, n * c->item_size,
                         err));
    }
    return PSI_OK;
}

/* ---- After hanging up ---- */

/* The last `size` bytes of plaintext i, or NULL if it is longer. */
static const uint8_t *short_plaintext(const client *c, size_t i, size_t size) {
    const uint8_t *at = c->plaintexts + i * (c->plan.size / 2);
    for (const uint8_t *end = at + c->plan.size / 2 - size; at < end; at++)
        if (*at) return NULL;
    return at;
}

static psi_status read_intersection_vartime(const client *c, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_set shared = {.size = 0};
    PSI_TRY(PSI_NEW(&scratch, shared.items, c->run->server_size, err));
    for (size_t i = 0; i < c->run->server_size; i++) {
        const uint8_t *digest = short_plaintext(c, i, sizeof(psi_block));
        if (digest) shared.items[shared.size++] = psi_load_block(digest);
    }
    return psi_set_compare(c->run->matched, &shared, c->run->set, err);
}

/* The top byte of z (2^192 + K) is z. */
static bool divide_out_key(psi_block *key, const uint8_t product[PSI_UNION_FACTOR_SIZE]) {
    uint8_t factor[PSI_UNION_FACTOR_SIZE];
    unsigned remainder = 0;
    if (product[0] == 0) return false;
    for (size_t i = 0; i < sizeof factor; i++) {
        remainder = remainder << 8 | product[i];
        factor[i] = (uint8_t)(remainder / product[0]);
        remainder %= product[0];
    }
    *key = psi_load_block(factor + sizeof factor - sizeof *key);
    return remainder == 0;
}

static psi_status read_union_vartime(const client *c, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_run *run = c->run;
    const size_t size = (size_t)c->item_size;
    psi_aes *aes;
    PSI_TRY(psi_aes_new(&aes, &scratch, run->party.be, &(psi_block){0}, 1, err));
    PSI_TRY(psi_texts_new(&run->items, run->kept, err));
    for (size_t i = 0; i < run->server_size; i++) {
        const uint8_t *product = short_plaintext(c, i, PSI_UNION_FACTOR_SIZE);
        psi_text item = {0};
        psi_block key;
        if (short_plaintext(c, i, 0)) continue;
        if (product && divide_out_key(&key, product))
            PSI_TRY(psi_decrypt_label(aes, &item, c->encrypted_items + i * size, size, key, err));
        if (!item.bytes || !psi_is_key(item, run->set->form))
            return psi_fail(err, PSI_ERR_PEER, "the server sent a malformed item");
        PSI_TRY(psi_texts_add(run->items, item, err));
    }
    return PSI_OK;
}

psi_status psi_paillier_query(psi_run *run, psi_error *err) {
    const psi_party *party = &run->party;
    client *c;
    PSI_TRY(PSI_NEW(party->arena, c, 1, err));
    c->run = run;
    c->plan = psi_paillier_plan_of(run);
    if (slice_size(c) > SIZE_MAX / 2) return psi_fail(err, PSI_ERR_MEMORY, "out of memory");
    run->measures.storage = c->plan.slices * slice_size(c);
    if (run->state) PSI_TRY(load_stored_filter(c, err));
    run->measures.precomputed = c->stored;
    if (!c->stored) {
        PSI_TRY(psi_random(party->rng, &c->key.salt, sizeof c->key.salt, err));
        PSI_TRY(
            psi_paillier_key_vartime(&c->secret, c->key.modulus, c->plan.size, party->rng, err));
    }
    PSI_TRY(psi_send(party->ch, &c->key, sizeof c->key.salt + c->plan.size, err));

    psi_enter(run, PSI_SETUP);
    PSI_TRY(c->stored ? send_stored_filter(c, err) : send_new_filter(c, err));
    PSI_TRY(psi_recv(party->ch, &c->item_size, sizeof c->item_size, err));
    psi_enter(run, PSI_ONLINE);
    PSI_TRY(receive_replies(c, err));
    PSI_TRY(psi_send_ack(run, err));

    const double began = psi_now();
    PSI_TRY(psi_paillier_decrypt_vartime(party->be, party->pool, &c->secret, c->plan.size,
                                         c->plaintexts, c->replies, run->server_size, err));
    run->measures.decryption = psi_now() - began;
    if (psi_paillier_gives(run, PSI_OUTPUT_FLAGS)) return read_intersection_vartime(c, err);
    for (size_t i = 0; i < run->server_size; i++) run->count += short_plaintext(c, i, 0) != NULL;
    run->count = psi_min(run->count, run->client_size);
    return psi_paillier_gives(run, PSI_OUTPUT_ITEMS) ? read_union_vartime(c, err) : PSI_OK;
}
