/* The server's side of paillier.h. */
#include "items/label_cipher.h"
#include "protocols/paillier/paillier.h"

enum { LANES = PSI_MP_LANES };

typedef struct server {
    psi_run *run;
    psi_paillier_plan plan;
    psi_paillier_public *key;
    psi_block *items;    /* shuffled, as all that follows is */
    uint32_t *positions; /* of those items in the set */
    uint64_t *sums, *zeros, *workspaces;
    uint8_t *slice;
    uint32_t *cells;

    /* The current items, from a multiple of LANES. */
    size_t first, count;
    uint8_t *randoms; /* a number for each, in the modulus's size */
    uint8_t *replies, *encrypted_items;
    uint64_t item_size;
} server;

static size_t batch_words(const server *s) { return psi_batch_words(&s->key->square); }

/* Sorting first keeps the file's order out of it, whatever the randomness. */
static psi_status shuffle_vartime(server *s, psi_error *err) {
    PSI_SCRATCH(scratch);
    const psi_party *party = &s->run->party;
    const size_t n = s->run->server_size;
    struct {
        uint64_t position;
        psi_block item;
    } * sorted;
    psi_block *draws;
    PSI_TRY(PSI_NEW(&scratch, sorted, n, err));
    PSI_TRY(PSI_NEW(&scratch, draws, n, err));
    for (size_t i = 0; i < n; i++) {
        sorted[i].position = i;
        sorted[i].item = s->run->set->items[i];
    }
    PSI_TRY(psi_records_sort_vartime(party->pool,
                                     (psi_records){(uint8_t *)sorted, n, sizeof *sorted}, err));
    PSI_TRY(psi_random(party->rng, draws, n * sizeof *draws, err));
    for (size_t i = 0; i < n; i++) {
        /* 96 random bits, modulo i + 1. */
        const size_t other = (size_t)((draws[i].hi % (i + 1) << 32 | draws[i].lo >> 32) % (i + 1));
        s->positions[i] = s->positions[other];
        s->positions[other] = (uint32_t)sorted[i].position;
    }
    for (size_t i = 0; i < n; i++) s->items[i] = s->run->set->items[s->positions[i]];
    return PSI_OK;
}

/* A sum takes each slice's ciphertext as it is, which divides it by R. So it starts as R^(k + 1).
 */
static void start_sums(const server *s) {
    const psi_mp *w = &s->key->square;
    memcpy(s->sums, w->one.limbs, batch_words(s) * sizeof *s->sums);
    for (size_t i = 0; i < s->plan.slices; i++)
        psi_mp_multiply(w, s->sums, s->sums, w->square.limbs, LANES);
    for (size_t i = LANES; i < s->run->server_size; i += LANES)
        memcpy(s->sums + i / LANES * batch_words(s), s->sums, batch_words(s) * sizeof *s->sums);
}

static psi_status allocate(server *s, psi_error *err) {
    const psi_party *party = &s->run->party;
    const uint64_t n = s->run->server_size;
    const uint64_t replies = psi_min(n, PSI_REPLY_BATCH);
    PSI_TRY(PSI_NEW(party->arena, s->sums, (n / LANES + 1) * batch_words(s), err));
    PSI_TRY(PSI_NEW(party->arena, s->zeros, (n / LANES + 1) * batch_words(s), err));
    PSI_TRY(PSI_NEW(party->arena, s->workspaces,
                    (uint64_t)psi_pool_size(party->pool) * PSI_MAX_LOOKUP * batch_words(s), err));
    PSI_TRY(PSI_NEW(party->arena, s->slice, psi_filter_slice_size(&s->plan), err));
    PSI_TRY(PSI_NEW(party->arena, s->cells, n, err));
    PSI_TRY(PSI_NEW(party->arena, s->randoms, replies * s->plan.size, err));
    PSI_TRY(PSI_NEW(party->arena, s->replies, replies * 2 * s->plan.size, err));
    return PSI_NEW(party->arena, s->encrypted_items, replies * s->item_size, err);
}

/* ---- Each of these is for `lanes` of the current items, from the i-th. ---- */

typedef struct lane_group {
    size_t i, lanes;
    uint64_t *sum, *zero, *workspace;
} lane_group;
typedef void group_work(const server *s, lane_group b);

static void make_zeros(const server *s, lane_group b) {
    psi_paillier_zeros(s->key, b.zero, s->randoms + b.i * s->plan.size, b.lanes, b.workspace);
}

static void add_cells_vartime(const server *s, lane_group b) {
    const psi_mp *w = &s->key->square;
    for (size_t l = 0; l < b.lanes; l++)
        psi_mp_load(b.workspace, w->modulus.limbs, l, s->slice + s->cells[b.i + l] * w->size,
                    w->size);
    psi_mp_multiply(w, b.sum, b.sum, b.workspace, b.lanes);
}

static void make_replies(const server *s, lane_group b) {
    const psi_mp *w = &s->key->square;
    const size_t size =
        psi_paillier_gives(s->run, PSI_OUTPUT_ITEMS) ? PSI_UNION_FACTOR_SIZE : s->plan.size;
    psi_mp_power(w, b.sum, (psi_exponents){s->randoms + b.i * size, size, size}, b.lanes,
                 b.workspace);
    if (psi_paillier_gives(s->run, PSI_OUTPUT_FLAGS))
        psi_paillier_add(s->key, b.sum, s->items + s->first + b.i, b.lanes);
    psi_mp_multiply(w, b.sum, b.sum, b.zero, b.lanes);
    psi_mp_multiply(w, b.sum, b.sum, w->unit.limbs, b.lanes);
    psi_mp_store(w, s->replies + b.i * w->size, b.sum, b.lanes);
}

typedef struct job {
    const server *s;
    group_work *work;
} job;

static psi_status work_on_lanes(void *context, psi_slice slice, psi_error *err) {
    (void)err;
    const job *j = context;
    const server *s = j->s;
    for (size_t i = slice.begin * LANES; i < slice.end * LANES; i += LANES) {
        const size_t at = (s->first + i) / LANES * batch_words(s);
        j->work(s, (lane_group){
                       i, (size_t)psi_min(LANES, s->count - i), s->sums + at, s->zeros + at,
                       s->workspaces + (size_t)slice.worker * PSI_MAX_LOOKUP * batch_words(s)});
    }
    return PSI_OK;
}

static psi_status work_on(server *s, size_t first, size_t count, group_work *work, psi_error *err) {
    s->first = first;
    s->count = count;
    return psi_parallel_steps(s->run->party.pool, (size_t)psi_ceil_div(count, LANES), 1,
                              work_on_lanes, &(job){s, work}, err);
}

/* ---- The phases ---- */

static psi_status draw_below_modulus(const server *s, size_t n, psi_error *err) {
    return psi_draw_below(s->run->party.rng, s->randoms, s->key->modulus, s->plan.size, n, err);
}

/* Each is r^N for a uniform r. The client knows N's factors, and would see through any short cut.
 */
static psi_status make_zeros_up_to(server *s, size_t *done, uint64_t due, psi_error *err) {
    enum { STEP = 8 * LANES }; /* enough for several threads */
    const size_t end = (size_t)psi_min(psi_ceil_div(due, STEP) * STEP, s->run->server_size);
    for (; *done < end; *done += s->count) {
        const size_t n = (size_t)psi_min(end - *done, PSI_REPLY_BATCH);
        PSI_TRY(draw_below_modulus(s, n, err));
        PSI_TRY(work_on(s, *done, n, make_zeros, err));
    }
    return PSI_OK;
}

/* It checks every cell, as a refusal of only those that it needs would tell of its items. */
static psi_status receive_filter(server *s, psi_block salt_key, psi_error *err) {
    PSI_SCRATCH(scratch);
    const psi_party *party = &s->run->party;
    const size_t n = s->run->server_size;
    const size_t size = 2 * s->plan.size;
    psi_aes *salt;
    psi_block *blocks;
    PSI_TRY(psi_aes_new(&salt, &scratch, party->be, &salt_key, 1, err));
    PSI_TRY(PSI_NEW(&scratch, blocks, n, err));
    start_sums(s);
    for (size_t slice = 0, zeros = 0; slice < s->plan.slices; slice++) {
        PSI_TRY(psi_expect(party->ch, s->slice, psi_filter_slice_size(&s->plan), err));
        PSI_TRY(make_zeros_up_to(s, &zeros, psi_ceil_div((uint64_t)n * (slice + 1), s->plan.slices),
                                 err));
        PSI_TRY(psi_cells_of(salt, s->cells, blocks, s->items, n, slice, &s->plan, err));
        PSI_TRY(psi_await(party->ch, err));
        for (size_t i = 0; i < s->plan.cells; i++)
            if (memcmp(s->slice + i * size, s->key->bound, size) >= 0)
                return psi_fail(err, PSI_ERR_PEER,
                                "the client sent a ciphertext that is not reduced");
        PSI_TRY(work_on(s, 0, n, add_cells_vartime, err));
    }
    return PSI_OK;
}

/* A factor is a 1, eight zero bytes and a key. Each key encrypts one item, but under a common nonce
 * one AES call would test a guess against all the keys, as the padding is known. */
static psi_status encrypt_items(const server *s, size_t first, size_t n, psi_error *err) {
    PSI_SCRATCH(scratch);
    const psi_party *party = &s->run->party;
    const size_t size = (size_t)s->item_size;
    psi_aes *aes;
    psi_block *keys;
    PSI_TRY(PSI_NEW(&scratch, keys, 2 * (uint64_t)n, err));
    PSI_TRY(psi_random(party->rng, keys, 2 * n * sizeof *keys, err));
    const psi_block *nonces = keys + n;
    PSI_TRY(psi_aes_new(&aes, &scratch, party->be, keys, 1, err));
    memset(s->randoms, 0, n * PSI_UNION_FACTOR_SIZE);
    for (size_t i = 0; i < n; i++) {
        uint8_t *factor = s->randoms + i * PSI_UNION_FACTOR_SIZE;
        factor[0] = 1;
        memcpy(factor + PSI_UNION_FACTOR_SIZE - sizeof *keys, &keys[i], sizeof *keys);
        memcpy(s->encrypted_items + i * size, &nonces[i], PSI_NONCE_SIZE);
        PSI_TRY(psi_encrypt_label(aes, s->encrypted_items + i * size, size, keys[i],
                                  psi_texts_at(s->run->set->keys, s->positions[first + i]), err));
    }
    return PSI_OK;
}

static psi_status send_replies(server *s, psi_error *err) {
    const psi_run *run = s->run;
    for (size_t first = 0; first < run->server_size; first += PSI_REPLY_BATCH) {
        const size_t n = (size_t)psi_min(PSI_REPLY_BATCH, run->server_size - first);
        PSI_TRY(s->item_size ? encrypt_items(s, first, n, err) : draw_below_modulus(s, n, err));
        PSI_TRY(work_on(s, first, n, make_replies, err));
        PSI_TRY(psi_send(run->party.ch, s->replies, n * 2 * s->plan.size, err));
        PSI_TRY(psi_send(run->party.ch, s->encrypted_items, n * s->item_size, err));
    }
    return PSI_OK;
}

psi_status psi_paillier_serve(psi_run *run, psi_error *err) {
    const psi_party *party = &run->party;
    psi_filter_key key;
    server *s;
    PSI_TRY(PSI_NEW(party->arena, s, 1, err));
    *s = (server){run, psi_paillier_plan_of(run), .key = NULL};
    if (psi_paillier_gives(run, PSI_OUTPUT_ITEMS))
        s->item_size = psi_union_item_size(psi_longest_text(run->set->keys));
    PSI_TRY(PSI_NEW(party->arena, s->items, run->server_size, err));
    PSI_TRY(PSI_NEW(party->arena, s->positions, run->server_size, err));
    PSI_TRY(shuffle_vartime(s, err));
    PSI_TRY(psi_recv(party->ch, &key, sizeof key.salt + s->plan.size, err));
    PSI_TRY(
        psi_paillier_public_new(&s->key, party->arena, party->be, key.modulus, s->plan.size, err));
    PSI_TRY(allocate(s, err));

    psi_enter(run, PSI_SETUP);
    PSI_TRY(receive_filter(s, key.salt, err));
    PSI_TRY(psi_send(party->ch, &s->item_size, sizeof s->item_size, err));
    psi_enter(run, PSI_ONLINE);
    PSI_TRY(send_replies(s, err));
    return psi_receive_ack(run, err);
}
