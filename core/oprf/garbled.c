/* The OTs' correlation is the garbling's free-XOR offset delta, so one label a bit is enough:
 *
 *     prepare   the evaluator picks r and gets t = q ^ r delta; the garbler gets q, and garbles
 *               with input labels of 0 called w
 *     query     the evaluator sends d = x ^ r
 *     answer    the garbler sends w ^ q ^ d delta, which XORed with t is w ^ x delta, and the
 *               colours that decode the output */
#include "oprf/garbled.h"

#include "base/secret.h"
#include "gc/aes_circuit.h"
#include "ot/iknp.h"

enum { GROUP_BLOCKS = PSI_GROUP * PSI_CIRCUIT_BLOCKS };

const size_t psi_slot_storage = (PSI_CIRCUIT_BLOCKS + 1) * sizeof(psi_block) + sizeof(psi_labels);
const size_t psi_slot_traffic =
    (PSI_CIRCUIT_BLOCKS + 2) * sizeof(psi_block) + 2 * sizeof(psi_labels);

/* What both sides keep for a batch. */
typedef struct batch {
    const psi_party *party;
    size_t slots;               /* prepared and not yet spent */
    psi_aes_circuit **circuits; /* one a thread */
    psi_aes *hash_key_maker;
    uint64_t groups_used;
    psi_block *hash_keys, *tables;
    psi_labels *u, *ot; /* ot is q or t */
    psi_labels *labels;
    psi_block *d, *colours;
} batch;

struct psi_garbler {
    batch batch;
    psi_garbled_key key;
    psi_iknp_sender *sender;
    psi_block seed;
    psi_aes *label_maker;
    uint64_t labels_used;
    size_t wave; /* the first of the groups that are being garbled, one a thread */
};

struct psi_evaluator {
    batch batch;
    psi_iknp_receiver *receiver;
    psi_block *out;
};

static size_t group_count(size_t slots) { return (size_t)psi_ceil_div(slots, PSI_GROUP); }

static psi_status make_room(batch *b, const psi_party *party, size_t capacity, size_t table_groups,
                            psi_error *err) {
    psi_arena *arena = party->arena;
    psi_block key;
    b->party = party;
    PSI_TRY(psi_derive(party, &key, sizeof key, "psilab/garbled/hash-keys/v1", err));
    PSI_TRY(psi_aes_new(&b->hash_key_maker, arena, party->be, &key, 1, err));
    PSI_TRY(PSI_NEW(arena, b->circuits, psi_pool_size(party->pool), err));
    for (unsigned w = 0; w < psi_pool_size(party->pool); w++)
        PSI_TRY(psi_aes_circuit_new(&b->circuits[w], arena, party->be, err));
    PSI_TRY(PSI_NEW(arena, b->hash_keys, group_count(capacity), err));
    PSI_TRY(PSI_NEW(arena, b->tables, (uint64_t)table_groups * GROUP_BLOCKS, err));
    PSI_TRY(PSI_NEW(arena, b->u, capacity, err));
    PSI_TRY(PSI_NEW(arena, b->ot, capacity, err));
    PSI_TRY(PSI_NEW(arena, b->labels, capacity, err));
    PSI_TRY(PSI_NEW(arena, b->d, capacity, err));
    return PSI_NEW(arena, b->colours, capacity, err);
}

static psi_status begin(batch *b, size_t slots, psi_error *err) {
    const uint64_t first = b->groups_used;
    b->slots = slots;
    b->groups_used += group_count(slots);
    return psi_aes_prg(b->hash_key_maker, 0, 1, b->hash_keys, first, group_count(slots), err);
}

/* Group i of the batch, with its tables in the place-th part of the buffer. */
static psi_group group_of(const batch *b, size_t i, size_t place) {
    const size_t first = i * PSI_GROUP;
    return (psi_group){.count = (size_t)psi_min(b->slots - first, PSI_GROUP),
                       .hash_key = b->hash_keys[i],
                       .tables = b->tables + place * GROUP_BLOCKS,
                       .inputs = b->labels + first,
                       .colours = b->colours + first};
}

static size_t table_size(psi_group group) {
    return group.count * PSI_CIRCUIT_BLOCKS * sizeof(psi_block);
}

static void add_ots_to_labels(batch *b) {
    for (size_t s = 0; s < b->slots; s++)
        for (size_t i = 0; i < 128; i++)
            b->labels[s].of[i] = psi_xor(b->labels[s].of[i], b->ot[s].of[i]);
}

/* ---- The garbler ---- */

psi_status psi_garbler_new(psi_garbler **out, const psi_party *party, const psi_block *key,
                           size_t capacity, psi_error *err) {
    PSI_TRY(PSI_NEW(party->arena, *out, 1, err));
    psi_garbler *g = *out;
    psi_block *delta = &g->key.delta;
    PSI_TRY(psi_random(party->rng, delta, sizeof *delta, err));
    delta->lo |= 1;
    psi_garbled_key_init(&g->key, key, delta);
    PSI_TRY(psi_iknp_sender_new(&g->sender, party, delta, err));
    PSI_TRY(psi_random(party->rng, &g->seed, sizeof g->seed, err));
    PSI_TRY(psi_aes_new(&g->label_maker, party->arena, party->be, &g->seed, 1, err));
    return make_room(&g->batch, party, capacity, psi_pool_size(party->pool), err);
}

static psi_status garble_groups(void *context, psi_slice slice, psi_error *err) {
    const psi_garbler *g = context;
    for (size_t i = slice.begin; i < slice.end; i++) {
        const psi_group group = group_of(&g->batch, g->wave + i, i);
        PSI_TRY(psi_aes_circuit_garble(g->batch.circuits[slice.worker], &group, &g->key, err));
    }
    return PSI_OK;
}

psi_status psi_garbler_prepare(psi_garbler *g, size_t slots, psi_error *err) {
    batch *b = &g->batch;
    const psi_party *party = b->party;
    PSI_TRY(begin(b, slots, err));
    PSI_TRY(psi_expect(party->ch, b->u, slots * sizeof *b->u, err));

    PSI_TRY(psi_aes_prg(g->label_maker, 0, 1, (psi_block *)b->labels, g->labels_used, 128 * slots,
                        err));
    g->labels_used += 128 * slots;

    const size_t groups = group_count(slots);
    const size_t threads = psi_pool_size(party->pool);
    for (g->wave = 0; g->wave < groups; g->wave += threads) {
        const size_t n = (size_t)psi_min(groups - g->wave, threads);
        PSI_TRY(psi_parallel(party->pool, n, garble_groups, g, err));
        for (size_t i = 0; i < n; i++) {
            const psi_group group = group_of(b, g->wave + i, i);
            PSI_TRY(psi_send(party->ch, group.tables, table_size(group), err));
        }
    }

    PSI_TRY(psi_await(party->ch, err));
    PSI_TRY(psi_iknp_absorb(g->sender, (psi_block *)b->ot, (psi_block *)b->u, slots, err));
    add_ots_to_labels(b);
    return PSI_OK;
}

psi_status psi_garbler_answer(psi_garbler *g, psi_error *err) {
    batch *b = &g->batch;
    const size_t slots = b->slots;
    b->slots = 0;
    PSI_TRY(psi_recv(b->party->ch, b->d, slots * sizeof *b->d, err));
    for (size_t s = 0; s < slots; s++)
        for (size_t i = 0; i < 128; i++)
            b->labels[s].of[i] =
                psi_xor(b->labels[s].of[i], psi_ct_times(psi_bit(&b->d[s], i), g->key.delta));
    PSI_TRY(psi_send(b->party->ch, b->labels, slots * sizeof *b->labels, err));
    return psi_send(b->party->ch, b->colours, slots * sizeof *b->colours, err);
}

/* ---- The evaluator ---- */

psi_status psi_evaluator_new(psi_evaluator **out, const psi_party *party, size_t capacity,
                             psi_error *err) {
    PSI_TRY(PSI_NEW(party->arena, *out, 1, err));
    PSI_TRY(make_room(&(*out)->batch, party, capacity, group_count(capacity), err));
    return psi_iknp_receiver_new(&(*out)->receiver, party, err);
}

psi_status psi_evaluator_prepare(psi_evaluator *e, size_t slots, psi_error *err) {
    batch *b = &e->batch;
    const psi_party *party = b->party;
    psi_block *r = b->d;
    PSI_TRY(begin(b, slots, err));
    PSI_TRY(psi_random(party->rng, r, slots * sizeof *r, err));
    PSI_TRY(psi_iknp_choose(e->receiver, (psi_block *)b->ot, (psi_block *)b->u, r, slots, err));
    PSI_TRY(psi_post(party->ch, b->u, slots * sizeof *b->u, err));

    for (size_t i = 0; i < group_count(slots); i++) {
        const psi_group group = group_of(b, i, i);
        PSI_TRY(psi_recv(party->ch, group.tables, table_size(group), err));
    }
    return PSI_OK;
}

static psi_status evaluate_groups(void *context, psi_slice slice, psi_error *err) {
    const psi_evaluator *e = context;
    for (size_t i = slice.begin; i < slice.end; i++) {
        psi_group group = group_of(&e->batch, i, i);
        const psi_block *garblers_colours = group.colours;
        group.colours = e->out + i * PSI_GROUP;
        PSI_TRY(psi_aes_circuit_evaluate(e->batch.circuits[slice.worker], &group, err));
        for (size_t c = 0; c < group.count; c++)
            group.colours[c] = psi_xor(group.colours[c], garblers_colours[c]);
    }
    return PSI_OK;
}

psi_status psi_evaluator_query(psi_evaluator *e, psi_block *out, const psi_block *x,
                               psi_error *err) {
    batch *b = &e->batch;
    const psi_party *party = b->party;
    for (size_t s = 0; s < b->slots; s++) b->d[s] = psi_xor(b->d[s], x[s]);
    PSI_TRY(psi_send(party->ch, b->d, b->slots * sizeof *b->d, err));
    PSI_TRY(psi_recv(party->ch, b->labels, b->slots * sizeof *b->labels, err));
    PSI_TRY(psi_recv(party->ch, b->colours, b->slots * sizeof *b->colours, err));

    add_ots_to_labels(b);
    e->out = out;
    PSI_TRY(psi_parallel(party->pool, group_count(b->slots), evaluate_groups, e, err));
    b->slots = 0;
    return PSI_OK;
}
