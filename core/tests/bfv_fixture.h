/* Both sides of BFV in one place, with seeded randomness. */
#pragma once

#include "bfv/bfv.h"
#include "tests/fixtures.h"

typedef struct bfv_fixture {
    psi_arena *arena;
    uint64_t seed;
    psi_rng rng;
    psi_rns *r;
    psi_bfv_owner owner;
    psi_uniform_stream uniforms;
    psi_relin_key key;
    psi_evaluator e;
    uint8_t *public_key; /* the seed, and the key for relinearising */
} bfv_fixture;

static inline bfv_fixture *new_bfv_fixture(psi_arena *arena, psi_bfv_params params, uint64_t seed) {
    psi_error err;
    const psi_backend *be = backends();
    while (be[1].name) be++;
    bfv_fixture *g = NEW(arena, bfv_fixture, 1);
    CONTEXT("n = %u, %u bits, seed %" PRIu64, params.degree, params.modulus_bits, seed);
    CHECK(psi_bfv_params_valid(&params));
    *g = (bfv_fixture){arena, seed, .rng = seeded_rng(&g->seed)};
    g->public_key = NEW(arena, uint8_t, sizeof(psi_block) + (size_t)psi_relin_key_size(&params));
    CHECK_OK(psi_rns_new(&g->r, arena, be, &params, &err));
    CHECK_OK(psi_bfv_owner_new(&g->owner, arena, g->r, be, &g->rng, &err));
    memcpy(g->public_key, &g->owner.seed, sizeof(psi_block));
    CHECK_OK(psi_make_relin_key(&g->owner, g->public_key + sizeof(psi_block), &err));
    CHECK_OK(psi_uniform_stream_open(&g->uniforms, arena, be, g->owner.seed, &err));
    CHECK_OK(psi_relin_key_read(&g->key, arena, g->r, g->public_key + sizeof(psi_block),
                                &g->uniforms, &err));
    CHECK_OK(psi_evaluator_new(&g->e, arena, g->r, &g->key, &err));
    return g;
}

static inline uint64_t *random_slots(bfv_fixture *g) {
    uint64_t *slots = NEW(g->arena, uint64_t, g->r->n);
    for (size_t i = 0; i < g->r->n; i++) slots[i] = seeded_word(&g->seed) % g->r->plain.q;
    return slots;
}

static inline uint64_t *copy_of(const bfv_fixture *g, const uint64_t *x, size_t limbs) {
    return memcpy(NEW(g->arena, uint64_t, g->r->wide * g->r->n), x, limbs * g->r->n * sizeof *x);
}

static inline int32_t *encoded(const bfv_fixture *g, const uint64_t *slots) {
    int32_t *plain = NEW(g->arena, int32_t, g->r->n);
    psi_encode_slots(g->r, plain, copy_of(g, slots, 1));
    return plain;
}

static inline psi_ciphertext new_ciphertext(const bfv_fixture *g) {
    psi_error err;
    psi_ciphertext x;
    CHECK_OK(psi_ciphertext_new(&x, g->arena, g->r, g->r->wide, &err));
    return x;
}

static inline psi_ciphertext encrypted(bfv_fixture *g, const uint64_t *slots) {
    psi_error err;
    uint8_t *bytes = NEW(g->arena, uint8_t, (size_t)psi_fresh_size(&g->r->params));
    const psi_ciphertext x = new_ciphertext(g);
    CHECK_OK(psi_bfv_encrypt(&g->owner, bytes, slots, &err));
    CHECK_OK(
        psi_ciphertext_read(g->r, x, g->r->narrow, &(const uint8_t *){bytes}, &g->uniforms, &err));
    return x;
}
