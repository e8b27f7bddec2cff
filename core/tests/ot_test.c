/* Each kind of oblivious transfer gives the correlation that it promises, and no other. */
#include "base/secret.h"
#include "ot/endemic.h"
#include "ot/iknp.h"
#include "ot/random.h"
#include "tests/two_party.h"
#include "tests/windows.h"

/* One call of less than a chunk, one of none, and one of more. */
static const size_t calls[] = {1, 0, PSI_CHUNK / 128 + 1};
enum { CHOICE_BLOCKS = PSI_CHUNK / 128 + 2, EXTENDED = 128 * CHOICE_BLOCKS };

typedef struct trial {
    psi_block choices[CHOICE_BLOCKS], delta;
    psi_block base_keys[2][PSI_BASE_OTS], random_keys[2][PSI_RANDOM_OTS];
    psi_block received[EXTENDED], q[EXTENDED], u[2][EXTENDED]; /* u is by role */
} trial;

static trial *run_trial(psi_arena *arena, role_function *sender, role_function *receiver,
                        uint64_t seed) {
    trial *t = NEW(arena, trial, 1);
    two_party *d = new_bare_two_party(arena, seed);
    seed = ~seed;
    seeded_bytes(&seed, t->choices, sizeof t->choices);
    seeded_bytes(&seed, &t->delta, sizeof t->delta);
    run_roles(d, sender, receiver, t);
    check_both_succeeded(d);
    return t;
}

/* keys holds every key of 0 and then every key of 1. */
static void check_random_keys(const trial *t, const psi_block *keys, size_t n) {
    PSI_SCRATCH(arena);
    psi_block *differences = NEW(&arena, psi_block, n);
    for (size_t i = 0; i < n; i++) {
        CHECK(same_block(t->received[i], keys[psi_bit(t->choices, i) * n + i]));
        differences[i] = psi_xor(keys[i], keys[n + i]);
    }
    CHECK(count_repeated_blocks((span){keys, 2 * n * sizeof *keys}) == 0);
    CHECK(count_repeated_blocks((span){differences, n * sizeof *keys}) == 0);
}

static psi_status send_base(const psi_party *party, void *context, psi_error *err) {
    return psi_base_ot_send(party, ((trial *)context)->base_keys, err);
}

static psi_status receive_base(const psi_party *party, void *context, psi_error *err) {
    trial *t = context;
    return psi_base_ot_receive(party, t->received, t->choices, err);
}

static void base_ots_give_the_chosen_of_two_unrelated_keys(void) {
    PSI_SCRATCH(arena);
    const trial *t = run_trial(&arena, send_base, receive_base, 1100);
    check_random_keys(t, (const psi_block *)t->base_keys, PSI_BASE_OTS);
}

static psi_status send_endemic(const psi_party *party, void *context, psi_error *err) {
    return psi_endemic_ot_send(party, ((trial *)context)->base_keys, err);
}

static psi_status receive_endemic(const psi_party *party, void *context, psi_error *err) {
    trial *t = context;
    return psi_endemic_ot_receive(party, t->received, t->choices, err);
}

static void endemic_ots_give_the_chosen_of_two_unrelated_keys(void) {
    PSI_SCRATCH(arena);
    const trial *t = run_trial(&arena, send_endemic, receive_endemic, 1103);
    check_random_keys(t, (const psi_block *)t->base_keys, PSI_BASE_OTS);
}

static psi_status send_random(const psi_party *party, void *context, psi_error *err) {
    return psi_random_ot_send(party, ((trial *)context)->random_keys, err);
}

static psi_status receive_random(const psi_party *party, void *context, psi_error *err) {
    trial *t = context;
    return psi_random_ot_receive(party, t->received, t->choices, err);
}

static void random_ots_give_the_chosen_of_two_unrelated_keys(void) {
    PSI_SCRATCH(arena);
    const trial *t = run_trial(&arena, send_random, receive_random, 1101);
    check_random_keys(t, (const psi_block *)t->random_keys, PSI_RANDOM_OTS);
}

static psi_status send_extended(const psi_party *party, void *context, psi_error *err) {
    trial *t = context;
    psi_block *u = t->u[PSI_SERVER];
    psi_iknp_sender *sender;
    PSI_TRY(psi_iknp_sender_new(&sender, party, &t->delta, false, err));
    PSI_TRY(psi_recv(party->ch, u, sizeof *t->u, err));
    for (size_t c = 0, at = 0; c < PSI_COUNT(calls); at += 128 * calls[c++])
        PSI_TRY(psi_iknp_absorb(sender, t->q + at, u + at, calls[c], err));
    return PSI_OK;
}

static psi_status receive_extended(const psi_party *party, void *context, psi_error *err) {
    trial *t = context;
    psi_block *u = t->u[PSI_CLIENT];
    psi_iknp_receiver *receiver;
    PSI_TRY(psi_iknp_receiver_new(&receiver, party, false, err));
    for (size_t c = 0, at = 0; c < PSI_COUNT(calls); at += 128 * calls[c++])
        PSI_TRY(psi_iknp_choose(receiver, t->received + at, u + at, t->choices + at / 128, calls[c],
                                err));
    return psi_send(party->ch, u, sizeof *t->u, err);
}

static void extended_ots_differ_by_delta_and_reuse_no_row(void) {
    PSI_SCRATCH(arena);
    const trial *t = run_trial(&arena, send_extended, receive_extended, 1102);
    for (size_t i = 0; i < EXTENDED; i++)
        CHECK(same_block(psi_xor(t->received[i], t->q[i]),
                         psi_ct_times(psi_bit(t->choices, i), t->delta)));
    CHECK(count_repeated_blocks((span){t->received, sizeof t->received}) == 0);
    CHECK(count_repeated_blocks((span){t->u[PSI_SERVER], sizeof *t->u}) == 0);
}

int main(void) {
    RUN(base_ots_give_the_chosen_of_two_unrelated_keys);
    RUN(endemic_ots_give_the_chosen_of_two_unrelated_keys);
    RUN(random_ots_give_the_chosen_of_two_unrelated_keys);
    RUN(extended_ots_differ_by_delta_and_reuse_no_row);
}
