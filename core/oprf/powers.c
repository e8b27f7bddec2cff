#include "oprf/powers.h"

typedef struct job {
    const psi_oprf_side *side;
    uint8_t *elements;
    psi_messages messages;
    const psi_scalar *exponents;
    size_t step;
} job;

psi_status psi_powers_make_key(const psi_oprf_side *side, psi_key_pair *out, psi_error *err) {
    memset(out, 0, sizeof *out);
    return psi_exponents_random(psi_group_of(side), (psi_scalar *)out->secret, 1, side->party->rng,
                                err);
}

/* Queries use the two buffers in turn, so that one can travel while another is worked on. */
typedef struct state {
    psi_powers_buffers buffers[2];
    uint64_t begun, ended;
} state;

static psi_status begin_query(psi_powers_buffers **out, psi_oprf_side *side, psi_error *err) {
    psi_arena *arena = side->party->arena;
    if (!side->state) side->state = psi_alloc(arena, 1, sizeof(state), err);
    state *s = side->state;
    if (!s) return PSI_ERR_MEMORY;
    *out = &s->buffers[s->begun++ % 2];
    if ((*out)->elements) return PSI_OK;
    return PSI_NEW(arena, (*out)->elements,
                   (uint64_t)side->batch * psi_group_of(side)->element_size, err);
}

static bool posted_early(const psi_oprf_side *side) {
    const state *s = side->state;
    return s && s->ended < s->begun;
}

static psi_powers_buffers *end_query(const psi_oprf_side *side) {
    state *s = side->state;
    return &s->buffers[s->ended++ % 2];
}

static psi_status hash_slice(void *context, psi_slice slice, psi_error *err) {
    const job *j = context;
    const psi_prime_group *group = psi_group_of(j->side);
    psi_messages messages = j->messages;
    messages.bytes = (const uint8_t *)messages.bytes + slice.begin * messages.length;
    return group->hash_and_raise(
        j->side->party->be, j->elements + slice.begin * group->element_size, messages,
        j->exponents + slice.begin * j->step, j->step, slice.end - slice.begin, err);
}

psi_status psi_powers_of_hashes(const psi_oprf_side *side, void *out, psi_messages messages,
                                const psi_scalar *exponents, size_t step, size_t n,
                                psi_error *err) {
    job j = {side, out, messages, exponents, step};
    return psi_parallel_steps(side->party->pool, n, PSI_PK_BATCH, hash_slice, &j, err);
}

psi_status psi_powers_post(psi_oprf_side *side, psi_messages messages, size_t n, psi_error *err) {
    const psi_party *party = side->party;
    const psi_prime_group *group = psi_group_of(side);
    const size_t step = !side->oprf->finish;
    const bool blinded = step || side->reblinds;
    psi_powers_buffers *buffers;
    PSI_TRY(begin_query(&buffers, side, err));
    if (blinded && !buffers->blinds)
        PSI_TRY(PSI_NEW(party->arena, buffers->blinds, step ? side->batch : 1, err));
    if (blinded)
        PSI_TRY(psi_exponents_random(group, buffers->blinds, step ? n : 1, party->rng, err));
    PSI_TRY(psi_powers_of_hashes(side, buffers->elements, messages,
                                 blinded ? buffers->blinds : psi_exponent_of(side), step, n, err));
    return psi_post(party->ch, buffers->elements, n * group->element_size, err);
}

psi_status psi_powers_ask(psi_oprf_side *side, psi_powers_buffers *out, psi_messages messages,
                          size_t n, psi_error *err) {
    if (!posted_early(side)) PSI_TRY(psi_powers_post(side, messages, n, err));
    *out = *end_query(side);
    return psi_recv(side->party->ch, out->elements, n * psi_group_of(side)->element_size, err);
}

psi_status psi_powers_expect(psi_oprf_side *side, size_t n, psi_error *err) {
    psi_powers_buffers *buffers;
    PSI_TRY(begin_query(&buffers, side, err));
    return psi_expect(side->party->ch, buffers->elements, n * psi_group_of(side)->element_size,
                      err);
}

static psi_status answer_slice(void *context, psi_slice slice, psi_error *err) {
    const job *j = context;
    const psi_prime_group *group = psi_group_of(j->side);
    uint8_t *elements = j->elements + slice.begin * group->element_size;
    return group->raise(j->side->party->be, elements, elements, psi_exponent_of(j->side), 0,
                        slice.end - slice.begin, err);
}

psi_status psi_powers_raise(const psi_oprf_side *side, void *elements, size_t n, psi_error *err) {
    return psi_parallel_steps(side->party->pool, n, PSI_PK_BATCH, answer_slice,
                              &(job){.side = side, .elements = elements}, err);
}

psi_status psi_powers_answer(psi_oprf_side *side, const psi_seed *seed, uint64_t first, size_t n,
                             psi_error *err) {
    (void)seed, (void)first;
    const psi_party *party = side->party;
    if (!posted_early(side)) PSI_TRY(psi_powers_expect(side, n, err));
    uint8_t *elements = end_query(side)->elements;
    PSI_TRY(psi_await(party->ch, err));
    PSI_TRY(psi_powers_raise(side, elements, n, err));
    return psi_send(party->ch, elements, n * psi_group_of(side)->element_size, err);
}
