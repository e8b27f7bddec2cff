/* A client that asks a server twice about the same items, through a public-key PRF. */
#pragma once

#include "oprf/oprf.h"
#include "tests/two_party.h"

typedef struct trial {
    const psi_oprf *oprf;
    psi_key_pair keys[2]; /* by role */
    size_t n;
    const psi_block *items;
    psi_block *tags; /* of both queries */
    uint8_t *slots;
} trial;

/* A side for the functions that use no channel. */
static inline psi_oprf_side *lone_side(psi_arena *arena, const trial *t, psi_role role,
                                       uint64_t seed) {
    struct lone {
        uint64_t seed;
        psi_rng rng;
        psi_party party;
        psi_oprf_side side;
    } *l = NEW(arena, struct lone, 1);
    l->seed = seed;
    l->rng = seeded_rng(&l->seed);
    l->party =
        (psi_party){.arena = arena, .be = backends(), .pool = new_pool(arena, 2), .rng = &l->rng};
    l->side = (psi_oprf_side){t->oprf, &l->party, &t->keys[role], .batch = 1};
    return &l->side;
}

static inline void set_items(psi_arena *arena, trial *t, size_t n) {
    t->n = n;
    t->items = seeded_blocks(arena, n, n);
    t->tags = NEW(arena, psi_block, 2 * n);
    t->slots = NEW(arena, uint8_t, 2 * n * t->oprf->slot_size);
}

static inline trial new_trial(psi_arena *arena, const psi_oprf *oprf, size_t n, uint64_t seed) {
    psi_error err;
    trial t = {.oprf = oprf};
    psi_oprf_side *maker = lone_side(arena, &t, PSI_SERVER, seed);
    CHECK_OK(oprf->make_key(maker, &t.keys[PSI_SERVER], &err));
    if (oprf->finish) CHECK_OK(oprf->make_key(maker, &t.keys[PSI_CLIENT], &err));
    memcpy(t.keys[PSI_CLIENT].public, t.keys[PSI_SERVER].public, oprf->public_size);
    set_items(arena, &t, n);
    return t;
}

static inline psi_status answer_twice(const psi_party *party, void *context, psi_error *err) {
    const trial *t = context;
    const psi_seed seed = {{0}};
    psi_oprf_side server = {t->oprf, party, &t->keys[PSI_SERVER], .batch = t->n};
    if (t->oprf->slot_size) PSI_TRY(t->oprf->precompute_open_sender(&server, &seed, err));
    for (size_t first = 0; first < 2 * t->n; first += t->n) {
        if (t->oprf->slot_size) PSI_TRY(t->oprf->precompute_send(&server, t->n, err));
        PSI_TRY(t->oprf->answer(&server, &seed, first, t->n, err));
    }
    return PSI_OK;
}

static inline psi_status ask_twice(const psi_party *party, void *context, psi_error *err) {
    const trial *t = context;
    psi_oprf_side client = {t->oprf, party, &t->keys[PSI_CLIENT], .batch = t->n};
    if (t->oprf->slot_size) PSI_TRY(t->oprf->precompute_open_receiver(&client, err));
    for (size_t first = 0; first < 2 * t->n; first += t->n) {
        uint8_t *slots = t->slots + first * t->oprf->slot_size;
        if (t->oprf->slot_size) {
            PSI_TRY(t->oprf->precompute_request(&client, t->n, err));
            PSI_TRY(t->oprf->precompute_receive(&client, slots, t->n, err));
        }
        PSI_TRY(t->oprf->query(&client, t->tags + first, t->items, slots, first, t->n, err));
    }
    return PSI_OK;
}

/* The tags that the items would have in the server's filter. */
static inline psi_block *evaluated_tags(psi_arena *arena, const trial *t) {
    psi_error err;
    void *values = allocate(arena, t->n, t->oprf->value_size);
    CHECK_OK(t->oprf->evaluate(lone_side(arena, t, PSI_SERVER, 0), values, t->items, t->n, &err));
    if (!t->oprf->finish) return values;
    psi_block *tags = NEW(arena, psi_block, t->n);
    CHECK_OK(t->oprf->finish(lone_side(arena, t, PSI_CLIENT, 0), tags, values, t->n, &err));
    return tags;
}

static inline void ask_and_check(two_party *d, trial *t) {
    run_roles(d, answer_twice, ask_twice, t);
    check_both_succeeded(d);
    const psi_block *expected = evaluated_tags(d->arena, t);
    for (size_t i = 0; i < 2 * t->n; i++) CHECK(same_block(t->tags[i], expected[i % t->n]));
}
