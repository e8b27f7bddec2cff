/* A PRF with slots, run as a service uses it: one run prepares a precomputation, and others spend
 * it. */
#pragma once

#include "oprf/oprf.h"
#include "tests/two_party.h"

typedef struct trial {
    const psi_oprf *oprf;
    size_t count, batch;
    bool malicious;
    uint64_t *stale_seed; /* if set, the client rewinds this before each request */
    psi_key_pair key;
    psi_seed seed;

    uint8_t *slots;
    psi_block *items, *tags, *values; /* one for each slot */
    size_t first, end;                /* of the slots that a run spends */
} trial;

static inline trial *new_trial(psi_arena *arena, const psi_oprf *oprf, size_t count, size_t batch,
                               uint64_t seed) {
    trial *t = NEW(arena, trial, 1);
    *t = (trial){.oprf = oprf,
                 .count = count,
                 .batch = batch,
                 .slots = allocate(arena, count, oprf->slot_size),
                 .items = seeded_blocks(arena, count, ~seed),
                 .tags = NEW(arena, psi_block, count),
                 .values = NEW(arena, psi_block, count),
                 .end = count};
    seeded_bytes(&seed, &t->seed, sizeof t->seed);
    for (uint8_t i = 0; i < 32; i++) t->key.secret[i] = i;
    return t;
}

static inline psi_oprf_side side_of(const trial *t, const psi_party *party, psi_role role) {
    static const psi_key_pair no_key;
    return (psi_oprf_side){.oprf = t->oprf,
                           .party = party,
                           .key = role == PSI_SERVER ? &t->key : &no_key,
                           .batch = t->batch,
                           .malicious = t->malicious};
}

static inline psi_status send_slots(const psi_party *party, void *context, psi_error *err) {
    const trial *t = context;
    psi_oprf_side s = side_of(t, party, PSI_SERVER);
    PSI_TRY(t->oprf->precompute_open_sender(&s, &t->seed, err));
    for (size_t at = 0; at < t->count; at += t->batch)
        PSI_TRY(t->oprf->precompute_send(&s, (size_t)psi_min(t->count - at, t->batch), err));
    return PSI_OK;
}

/* Receives each request in parts of 1, 2, 3 and so on. */
static inline psi_status receive_slots(const psi_party *party, void *context, psi_error *err) {
    const trial *t = context;
    psi_oprf_side s = side_of(t, party, PSI_CLIENT);
    PSI_TRY(t->oprf->precompute_open_receiver(&s, err));
    for (size_t at = 0; at < t->count;) {
        const size_t end = (size_t)psi_min(t->count, at + t->batch);
        if (t->stale_seed) *t->stale_seed = 2;
        PSI_TRY(t->oprf->precompute_request(&s, end - at, err));
        for (size_t n = 1; at < end; at += n++) {
            n = (size_t)psi_min(n, end - at);
            PSI_TRY(t->oprf->precompute_receive(&s, t->slots + at * t->oprf->slot_size, n, err));
        }
    }
    return PSI_OK;
}

/* Every run has one id, which slots must not depend on. */
static inline psi_party in_another_run(const psi_party *party) {
    psi_party later = *party;
    later.run_id[0] ^= 1;
    return later;
}

static inline psi_status answer_slots(const psi_party *party, void *context, psi_error *err) {
    const trial *t = context;
    const psi_party later = in_another_run(party);
    psi_oprf_side s = side_of(t, &later, PSI_SERVER);
    for (size_t at = t->first; at < t->end; at += t->batch)
        PSI_TRY(t->oprf->answer(&s, &t->seed, at, (size_t)psi_min(t->end - at, t->batch), err));
    return t->oprf->evaluate(&s, t->values + t->first, t->items + t->first, t->end - t->first, err);
}

static inline psi_status query_slots(const psi_party *party, void *context, psi_error *err) {
    const trial *t = context;
    const psi_party later = in_another_run(party);
    psi_oprf_side s = side_of(t, &later, PSI_CLIENT);
    for (size_t at = t->first; at < t->end; at += t->batch)
        PSI_TRY(t->oprf->query(&s, t->tags + at, t->items + at, t->slots + at * t->oprf->slot_size,
                               at, (size_t)psi_min(t->end - at, t->batch), err));
    return PSI_OK;
}

static inline two_party *prepare(trial *t, two_party *d) {
    run_roles(d, send_slots, receive_slots, t);
    check_both_succeeded(d);
    return d;
}

/* Gives whether the client got the server's values. */
static inline bool spend(trial *t, two_party *d) {
    run_roles(d, answer_slots, query_slots, t);
    check_both_succeeded(d);
    return memcmp(t->tags + t->first, t->values + t->first,
                  (t->end - t->first) * sizeof(psi_block)) == 0;
}
