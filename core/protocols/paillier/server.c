/* The server's side of paillier.h. */
#include "items/label_cipher.h"
#include "protocols/paillier/paillier.h"
#include "sort/records.h"

enum { LANES = PSI_MP_LANES };

typedef struct server {
    psi_run *run;
    psi_paillier_plan plan;
    psi_paillier_public *key;
    psi_block *items; /* shuffled, as all that follows is */
    uint32_t *places; /* in the set */
    uint64_t *sums, *zeros, *rooms;
    uint8_t *slice;
    uint32_t *cells;

    /* The items that the threads are at, from a multiple of LANES. */
    size_t first, count;
    uint8_t *randoms; /* a number for each, in the modulus's size */
    uint8_t *replies, *sealed;
    uint64_t sealed_size;
} server;

static size_t batch_words(const server *s) { return psi_batch_words(&s->key->square); }

/* Sorting first keeps the file's order out of it, whatever the randomness. */
static psi_status shuffle_vartime(server *s, psi_error *err) {
    PSI_SCRATCH(scratch);
    const psi_party *party = &s->run->party;
    const size_t n = s->run->server_size;
    struct {
        uint64_t place;
        psi_block item;
    } * sorted;
    psi_block *draws;
    PSI_TRY(PSI_NEW(&scratch, sorted, n, err));
    PSI_TRY(PSI_NEW(&scratch, draws, n, err));
    for (size_t i = 0; i < n; i++) {
        sorted[i].place = i;
        sorted[i].item = s->run->set->items[i];
    }
    PSI_TRY(psi_records_sort_vartime(party->pool,
                                     (psi_records){(uint8_t *)sorted, n, sizeof *sorted}, err));
    PSI_TRY(psi_random(party->rng, draws, n * sizeof *draws, err));
    for (size_t i = 0; i < n; i++) {
        /* 96 random bits, modulo i + 1. */
        const size_t other = (size_t)((draws[i].hi % (i + 1) << 32 | draws[i].lo >> 32) % (i + 1));
        s->places[i] = s->places[other];
        s->places[other] = (uint32_t)sorted[i].place;
    }
    for (size_t i = 0; i < n; i++) s->items[i] = s->run->set->items[s->places[i]];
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

static psi_status make_room(server *s, psi_error *err) {
    const psi_party *party = &s->run->party;
    const uint64_t n = s->run->server_size;
    const uint64_t at_once = psi_min(n, PSI_REPLIES_AT_ONCE);
    PSI_TRY(PSI_NEW(party->arena, s->sums, (n / LANES + 1) * batch_words(s), err));
    PSI_TRY(PSI_NEW(party->arena, s->zeros, (n / LANES + 1) * batch_words(s), err));
    PSI_TRY(PSI_NEW(party->arena, s->rooms,
                    (uint64_t)psi_pool_size(party->pool) * PSI_MAX_LOOKUP * batch_words(s), err));
    PSI_TRY(PSI_NEW(party->arena, s->slice, (uint64_t)s->plan.cells * 2 * s->plan.size, err));
    PSI_TRY(PSI_NEW(party->arena, s->cells, n, err));
    PSI_TRY(PSI_NEW(party->arena, s->randoms, at_once * s->plan.size, err));
    PSI_TRY(PSI_NEW(party->arena, s->replies, at_once * 2 * s->plan.size, err));
    return PSI_NEW(party->arena, s->sealed, at_once * s->sealed_size, err);
}

/* ---- Each of these is for one batch: `lanes` items from the i-th of those in hand. ---- */

typedef struct batch {
    size_t i, lanes;
    uint64_t *sum, *zero, *room;
} batch;
typedef void batch_work(const server *s, batch b);

static void make_zeros(const server *s, batch b) {
    psi_paillier_zeros(s->key, b.zero, s->randoms + b.i * s->plan.size, b.lanes, b.room);
}

static void add_cells_vartime(const server *s, batch b) {
    const psi_mp *w = &s->key->square;
    for (size_t l = 0; l < b.lanes; l++)
        psi_mp_load(b.room, w->modulus.limbs, l, s->slice + s->cells[b.i + l] * w->size, w->size);
    psi_mp_multiply(w, b.sum, b.sum, b.room, b.lanes);
}

static void make_replies(const server *s, batch b) {
    const psi_mp *w = &s->key->square;
    const size_t size =
        psi_paillier_gives(s->run, PSI_OUTPUT_ITEMS) ? PSI_UNION_FACTOR_SIZE : s->plan.size;
    psi_mp_power(w, b.sum, (psi_exponents){s->randoms + b.i * size, size, size}, b.lanes, b.room);
    if (psi_paillier_gives(s->run, PSI_OUTPUT_FLAGS))
        psi_paillier_add(s->key, b.sum, s->items + s->first + b.i, b.lanes);
    psi_mp_multiply(w, b.sum, b.sum, b.zero, b.lanes);
    psi_mp_multiply(w, b.sum, b.sum, w->unit.limbs, b.lanes);
    psi_mp_store(w, s->replies + b.i * w->size, b.sum, b.lanes);
}

typedef struct job {
    const server *s;
    batch_work *work;
} job;

static psi_status work_on_slice(void *context, psi_slice slice, psi_error *err) {
    (void)err;
    const job *j = context;
    const server *s = j->s;
    for (size_t i = slice.begin * LANES; i < slice.end * LANES; i += LANES) {
        const size_t at = (s->first + i) / LANES * batch_words(s);
        j->work(s, (batch){i, (size_t)psi_min(LANES, s->count - i), s->sums + at, s->zeros + at,
                           s->rooms + (size_t)slice.worker * PSI_MAX_LOOKUP * batch_words(s)});
    }
    return PSI_OK;
}

static psi_status work_on(server *s, size_t first, size_t count, batch_work *work, psi_error *err) {
    s->first = first;
    s->count = count;
    return psi_parallel(s->run->party.pool, (size_t)psi_ceil_div(count, LANES), work_on_slice,
                        &(job){s, work}, err);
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
        const size_t n = (size_t)psi_min(end - *done, PSI_REPLIES_AT_ONCE);
        PSI_TRY(draw_below_modulus(s, n, err));
        PSI_TRY(work_on(s, *done, n, make_zeros, err));
    }
    return PSI_OK;
}

/* It checks every cell, as a refusal of only those that it needs would tell of its items. */
static psi_status take_filter(server *s, psi_block salt_key, psi_error *err) {
    PSI_SCRATCH(scratch);
    const psi_party *party = &s->run->party;
    const size_t n = s->run->server_size;
    const size_t size = 2 * s->plan.size;
    psi_aes *salt;
    psi_block *room;
    PSI_TRY(psi_aes_new(&salt, &scratch, party->be, &salt_key, 1, err));
    PSI_TRY(PSI_NEW(&scratch, room, n, err));
    start_sums(s);
    for (size_t slice = 0, zeros = 0; slice < s->plan.slices; slice++) {
        PSI_TRY(psi_expect(party->ch, s->slice, (uint64_t)s->plan.cells * size, err));
        PSI_TRY(make_zeros_up_to(s, &zeros, psi_ceil_div((uint64_t)n * (slice + 1), s->plan.slices),
                                 err));
        PSI_TRY(psi_cells_of(salt, s->cells, room, s->items, n, slice, &s->plan, err));
        PSI_TRY(psi_await(party->ch, err));
        for (size_t i = 0; i < s->plan.cells; i++)
            if (memcmp(s->slice + i * size, s->key->bound, size) >= 0)
                return psi_fail(err, PSI_ERR_PEER,
                                "the client sent a ciphertext that is not reduced");
        PSI_TRY(work_on(s, 0, n, add_cells_vartime, err));
    }
    return PSI_OK;
}

/* A factor is a 1, eight zero bytes and a key. Each key seals one item, so its nonce may be zero.
 */
static psi_status seal_items(const server *s, size_t first, size_t n, psi_error *err) {
    PSI_SCRATCH(scratch);
    const psi_party *party = &s->run->party;
    const size_t size = (size_t)s->sealed_size;
    psi_aes *aes;
    psi_block *keys;
    PSI_TRY(PSI_NEW(&scratch, keys, n, err));
    PSI_TRY(psi_random(party->rng, keys, n * sizeof *keys, err));
    PSI_TRY(psi_aes_new(&aes, &scratch, party->be, keys, 1, err));
    memset(s->randoms, 0, n * PSI_UNION_FACTOR_SIZE);
    for (size_t i = 0; i < n; i++) {
        uint8_t *factor = s->randoms + i * PSI_UNION_FACTOR_SIZE;
        factor[0] = 1;
        memcpy(factor + PSI_UNION_FACTOR_SIZE - sizeof *keys, &keys[i], sizeof *keys);
        PSI_TRY(psi_encrypt_label(aes, s->sealed + i * size, size, keys[i],
                                  psi_texts_at(s->run->set->keys, s->places[first + i]), err));
    }
    return PSI_OK;
}

static psi_status reply(server *s, psi_error *err) {
    psi_run *run = s->run;
    for (size_t first = 0; first < run->server_size; first += PSI_REPLIES_AT_ONCE) {
        const size_t n = (size_t)psi_min(PSI_REPLIES_AT_ONCE, run->server_size - first);
        PSI_TRY(s->sealed_size ? seal_items(s, first, n, err) : draw_below_modulus(s, n, err));
        PSI_TRY(work_on(s, first, n, make_replies, err));
        PSI_TRY(psi_send(run->party.ch, s->replies, n * 2 * s->plan.size, err));
        PSI_TRY(psi_send(run->party.ch, s->sealed, n * s->sealed_size, err));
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
        s->sealed_size = psi_union_item_size(psi_longest_text(run->set->keys));
    PSI_TRY(PSI_NEW(party->arena, s->items, run->server_size, err));
    PSI_TRY(PSI_NEW(party->arena, s->places, run->server_size, err));
    PSI_TRY(shuffle_vartime(s, err));
    PSI_TRY(psi_recv(party->ch, &key, sizeof key.salt + s->plan.size, err));
    PSI_TRY(
        psi_paillier_public_new(&s->key, party->arena, party->be, key.modulus, s->plan.size, err));
    PSI_TRY(make_room(s, err));

    psi_enter(run, PSI_SETUP);
    PSI_TRY(take_filter(s, key.salt, err));
    PSI_TRY(psi_send(party->ch, &s->sealed_size, sizeof s->sealed_size, err));
    psi_enter(run, PSI_ONLINE);
    PSI_TRY(reply(s, err));
    return psi_receive_ack(run, err);
}
