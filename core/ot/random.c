#include "ot/random.h"

#include "ot/iknp.h"

typedef struct state {
    psi_block delta;
    psi_block u[PSI_RANDOM_OTS];
    psi_block rows[PSI_ROW_BLOCKS][PSI_RANDOM_OTS]; /* the correlated value, its index, zeros */
} state;

static psi_status hash_to_keys(const psi_party *party, psi_block *keys, state *s, psi_error *err) {
    psi_hash_key key;
    PSI_TRY(psi_derive(party, &key, sizeof key, "psilab/random-ot/v1", err));
    for (size_t i = 0; i < PSI_RANDOM_OTS; i++) s->rows[1][i].lo = i;
    party->be->symmetric->hash_rows(&key, keys, (psi_block *)s->rows, PSI_RANDOM_OTS,
                                    PSI_RANDOM_OTS);
    return PSI_OK;
}

psi_status psi_random_ot_send(const psi_party *party, psi_block keys[2][PSI_RANDOM_OTS],
                              psi_error *err) {
    state *s;
    psi_iknp_sender *sender;
    PSI_TRY(PSI_NEW(party->arena, s, 1, err));
    PSI_TRY(psi_random(party->rng, &s->delta, sizeof s->delta, err));
    PSI_TRY(psi_iknp_sender_new(&sender, party, &s->delta, false, err));
    PSI_TRY(psi_recv(party->ch, s->u, sizeof s->u, err));

    psi_block *q = s->rows[0];
    PSI_TRY(psi_iknp_absorb(sender, q, s->u, PSI_ROW_BLOCKS, err));
    PSI_TRY(hash_to_keys(party, keys[0], s, err));
    for (size_t i = 0; i < PSI_RANDOM_OTS; i++) q[i] = psi_xor(q[i], s->delta);
    return hash_to_keys(party, keys[1], s, err);
}

psi_status psi_random_ot_receive(const psi_party *party, psi_block keys[PSI_RANDOM_OTS],
                                 const psi_block choices[PSI_ROW_BLOCKS], psi_error *err) {
    state *s;
    psi_iknp_receiver *receiver;
    PSI_TRY(PSI_NEW(party->arena, s, 1, err));
    PSI_TRY(psi_iknp_receiver_new(&receiver, party, false, err));
    PSI_TRY(psi_iknp_choose(receiver, s->rows[0], s->u, choices, PSI_ROW_BLOCKS, err));
    PSI_TRY(psi_post(party->ch, s->u, sizeof s->u, err));
    return hash_to_keys(party, keys, s, err);
}
