/* Plans: their security, their bound on false matches, their powers, and their noise. */
#include <math.h>

#include "hashing/cuckoo.h"
#include "protocols/he/answer.h"
#include "tests/bfv_fixture.h"

static psi_he_plan plan_for(psi_he_requirements requirements) {
    psi_error err;
    psi_he_plan plan;
    if (!requirements.max_queried) requirements.max_queried = requirements.query_size;
    CHECK_OK(psi_he_choose_plan(&plan, &requirements, &err));
    return plan;
}

static double margin_of(const psi_he_plan *p) {
    psi_power_dag dags[2];
    CHECK(psi_he_power_dags(dags, p));
    return psi_he_noise_margin(p, (unsigned[]){dags[0].deepest, dags[1].deepest});
}

static uint64_t traffic_of(const psi_he_plan *p) {
    return psi_he_public_key_size(p) + p->bundles * (psi_he_query_size(p) + psi_he_replies_size(p));
}

static void every_basis_reaches_as_far_as_it_says(void) {
    for (const psi_power_basis *b = psi_power_bases; b->count; b++) {
        psi_he_plan p = {.partition_size = b->reach, .low_degree = b->reach};
        psi_power_dag dags[2];
        CONTEXT("reach %u", b->reach);
        memcpy(p.sources, b->powers, sizeof b->powers);
        CHECK(psi_he_power_dags(dags, &p) && dags[0].deepest == b->depth);
        p.low_degree = ++p.partition_size;
        CHECK(!psi_he_power_dags(dags, &p) || dags[0].deepest > b->depth);
    }
}

static void chosen_plans_hold_their_bounds(void) {
    uint64_t seed = 8300;
    for (size_t i = 0; i < 40; i++) {
        const uint64_t draw = seeded_word(&seed);
        const psi_he_requirements w = {
            .items = PSI_MAX_ITEMS >> draw % 32,
            .query_size = 1 + (seeded_word(&seed) >> (44 + (draw >> 8) % 20)),
            .labeled = i % 3 == 0,
            .label_size = i % 3 ? 0 : PSI_MAX_LABEL_BYTES >> (draw >> 16) % 14,
            .tuning = i % 2};
        CONTEXT("%" PRIu64 " x %" PRIu64 ", labels of %u", w.items, w.query_size, w.label_size);
        const psi_he_plan p = plan_for(w);
        const double one_root = 1.0 / (p.params.plain_modulus - 1);
        CHECK((double)w.query_size * p.partitions * pow(p.partition_size * one_root, p.parts) <=
              0x1p-40);
        const uint32_t degree = p.params.degree;
        CHECK(p.params.modulus_bits + p.params.special_bits <= (degree == 2048   ? 53U
                                                                : degree == 4096 ? 106U
                                                                                 : 214U));
        CHECK(psi_he_capacity(&p) >= w.query_size && margin_of(&p) >= 1);
        CHECK(p.functions == 1 || psi_table_bins(&p) >= psi_cuckoo_bins(w.query_size));
    }
}

static void tuning_for_traffic_beats_the_paper(void) {
    const psi_he_plan quick = plan_for((psi_he_requirements){1 << 20, .query_size = 1024});
    const psi_he_plan lean =
        plan_for((psi_he_requirements){1 << 20, 1024, .tuning = PSI_FOR_TRAFFIC});
    CHECK(traffic_of(&lean) < 2400000 && traffic_of(&lean) < traffic_of(&quick));
}

#define CHECK_INVALID(change)                                                                      \
    do {                                                                                           \
        psi_he_plan p = sound;                                                                     \
        (void)(change);                                                                            \
        CHECK(!psi_he_plan_valid(&p));                                                             \
    } while (0)

static void a_plan_that_is_weak_or_impossible_is_refused(void) {
    const psi_he_plan sound = plan_for((psi_he_requirements){1 << 20, 1024, .named = 3});
    CHECK(sound.params.modulus_bits + sound.params.special_bits == 109);
    CHECK_INVALID(p.params.modulus_bits++);
    CHECK_INVALID(p.params.special_bits++);
    CHECK_INVALID(p.params.degree /= 2);
    CHECK_INVALID(p.params.special_bits = 0);
    CHECK_INVALID(p.params.plain_modulus += 2 * p.params.degree);
    CHECK_INVALID(p.sources[0] = 2);
    CHECK_INVALID(p.sources[6] = 19);
    CHECK_INVALID(p.parts = 0);
    CHECK_INVALID(p.partitions = UINT32_MAX);
    CHECK_INVALID(p.label_size = 1);
}

/* Evaluates random polynomials, and gives the greatest noise. Checks a slot, if that is low. */
static double noise_under(psi_he_plan p, uint64_t seed) {
    PSI_SCRATCH(arena);
    psi_error err;
    bfv_fixture *g = new_bfv_fixture(&arena, p.params, seed);
    const psi_party party = {.be = backends(), .pool = new_pool(&arena, 1)};
    const uint64_t t = p.params.plain_modulus;
    uint64_t *slots = random_slots(g), *power = copy_of(g, slots, 1);
    uint64_t value = 0;
    psi_he_evaluator *a;
    p.partitions = 1;
    int32_t *plaintexts = NEW(&arena, int32_t, (p.partition_size + 1) * g->r->n);
    for (size_t d = p.partition_size + 1; d-- > 0;) {
        for (size_t c = 0; c < g->r->n; c++) power[c] = (seeded_word(&seed) >> 32) * t >> 32;
        value = (value * slots[5] + power[5]) % t;
        psi_encode_slots(g->r, plaintexts + d * g->r->n, power);
    }
    uint8_t *query = NEW(&arena, uint8_t, (size_t)psi_he_query_size(&p));
    uint8_t *reply = NEW(&arena, uint8_t, (size_t)psi_he_replies_size(&p));
    for (size_t i = 0; i < psi_he_sources(&p); i++) {
        for (size_t c = 0; c < g->r->n; c++) power[c] = psi_power_mod(slots[c], p.sources[i], t);
        CHECK_OK(psi_bfv_encrypt(&g->owner, query + i * psi_fresh_size(&p.params), power, &err));
    }
    const psi_view table = psi_memory_view(plaintexts);
    CHECK_OK(psi_he_evaluator_new(&a, &arena, &party, g->r, &p, &table, g->public_key, &err));
    CHECK_OK(psi_he_evaluate_bundle(a, reply, query, 0, &err));
    const double noise = psi_bfv_decrypt(&g->owner, slots, reply);
    CHECK((slots[5] == value) == (noise < PSI_MAX_NOISE));
    return noise;
}

/* With the margin used up, noise is still well within its bound. Some bits further it has swamped
 * the result, and that is seen. */
static void the_noise_model_is_safe_and_close(void) {
    static const psi_he_plan plans[] = {
        {{2048, 61441, 54, 0}, 1, 4, 1, 1, 7, 7, .sources = {1, 2, 3, 4, 5, 6, 7}},
        {{4096, 114689, 85, 24}, 1, 4, 1, 1, 12, 12, .sources = {1, 3, 5, 6}},
        {{4096, 188417, 87, 22}, 1, 4, 1, 1, 26, 2, .sources = {1, 2, 3, 9, 12}},
        {{8192, 1785857, 190, 28}, 1, 4, 1, 1, 44, 4, .sources = {1, 5}},
    };
    for (size_t i = 0; i < PSI_COUNT(plans); i++) {
        psi_he_plan p = plans[i];
        while (margin_of(&p) >= 1) p.params.modulus_bits--;
        CHECK(margin_of(&p) >= 0 && noise_under(p, 8310 + i) < 0.18);
        p.params.modulus_bits -= 9;
        CHECK(noise_under(p, 8320 + i) > 0.49);
    }
}

static void the_named_sets_are_valid(void) {
    for (size_t i = 1; psi_he_named_sets[i]; i++) {
        CONTEXT("%s", psi_he_named_sets[i]);
        const psi_he_plan p = plan_for((psi_he_requirements){1 << 20, 1, .named = i});
        CHECK(psi_he_capacity(&p) >= strtoul(strchr(psi_he_named_sets[i], '-') + 1, NULL, 10));
    }
}

int main(void) {
    RUN(the_named_sets_are_valid);
    RUN(every_basis_reaches_as_far_as_it_says);
    RUN(chosen_plans_hold_their_bounds);
    RUN(tuning_for_traffic_beats_the_paper);
    RUN(a_plan_that_is_weak_or_impossible_is_refused);
    RUN(the_noise_model_is_safe_and_close);
}
