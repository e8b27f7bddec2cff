#include "ot/iknp.h"

enum { BATCH = 512 };

/* keys[i] = H(i, keys[i]), where H is keyed for this instance. */
static psi_status hash_in_place(const psi_party *party, const char *label, psi_block *keys,
                                size_t n, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_hash_key key;
    psi_block(*rows)[BATCH]; /* the correlated value, its index, zeros */
    PSI_TRY(PSI_NEW(&scratch, rows, PSI_ROW_BLOCKS, err));
    PSI_TRY(psi_derive_for(party, label, &key, sizeof key, "psilab/random-ot/v2", err));
    for (size_t at = 0; at < n; at += BATCH) {
        const size_t count = (size_t)psi_min(n - at, BATCH);
        for (size_t i = 0; i < count; i++) {
            rows[0][i] = keys[at + i];
            rows[1][i].lo = at + i;
        }
        party->be->symmetric->hash_rows(&key, keys + at, (psi_block *)rows, BATCH, count);
    }
    return PSI_OK;
}

psi_status psi_random_ot_send(const psi_party *party, const char *label, psi_block *keys0,
                              psi_block *keys1, size_t n, psi_error *err) {
    psi_block *delta;
    psi_iknp_sender *sender;
    PSI_TRY(PSI_NEW(party->arena, delta, 1, err));
    PSI_TRY(psi_random(party->rng, delta, sizeof *delta, err));
    PSI_TRY(psi_iknp_sender_new(&sender, party, label, delta, false, err));

    PSI_TRY(psi_recv(party->ch, keys0, (uint64_t)n * sizeof *keys0, err));
    PSI_TRY(psi_iknp_extend_sender(sender, keys0, keys0, n, err));
    for (size_t i = 0; i < n; i++) keys1[i] = psi_xor(keys0[i], *delta);
    PSI_TRY(hash_in_place(party, label, keys0, n, err));
    return hash_in_place(party, label, keys1, n, err);
}

psi_status psi_random_ot_receive(const psi_party *party, const char *label, psi_block *keys,
                                 const void *choices, size_t n, psi_error *err) {
    psi_block *u;
    psi_iknp_receiver *receiver;
    PSI_TRY(PSI_NEW(party->arena, u, n, err));
    PSI_TRY(psi_iknp_receiver_new(&receiver, party, label, false, err));
    PSI_TRY(psi_iknp_extend_receiver(receiver, keys, u, choices, n, err));
    PSI_TRY(psi_post(party->ch, u, (uint64_t)n * sizeof *u, err));
    return hash_in_place(party, label, keys, n, err);
}

uint64_t psi_random_ot_traffic(size_t n) {
    return psi_iknp_base_traffic(false) + (uint64_t)n * sizeof(psi_block);
}
