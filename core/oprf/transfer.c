#include "oprf/transfer.h"

#include "base/secret.h"

psi_status psi_transfer_open(psi_transfer *t, const psi_party *party, const psi_seed *seed,
                             psi_error *err) {
    return psi_pads_open(&t->pads, party, seed, "psilab/transfer/stock/v1", err);
}

psi_status psi_transfer_send_shift(psi_transfer *t, const psi_party *party, const psi_ot_rows *q,
                                   uint64_t number, psi_error *err) {
    PSI_TRY(psi_pads_of(&t->pads, t->masks, number, 128, err));
    psi_xor_rows(t->masks, t->masks, q->of);
    return psi_send(party->ch, t->masks, sizeof t->masks, err);
}

psi_status psi_transfer_receive_shift(psi_transfer *t, const psi_party *party, psi_slot_ots *ots,
                                      psi_error *err) {
    PSI_TRY(psi_recv(party->ch, t->masks, sizeof t->masks, err));
    psi_xor_rows(ots->t.of, ots->t.of, t->masks);
    return PSI_OK;
}

/* Adds the hashes of the keys in rows[0]. One hash tests a guess at delta against one bit alone. */
static void add_masks(psi_transfer *t, const psi_backend *be, psi_block messages[128],
                      psi_transfer_id id) {
    static const psi_hash_key label = {"psilab/transfer/mask/v1"};
    for (size_t i = 0; i < 128; i++) {
        t->rows[1][i] = (psi_block){id.number, i};
        t->rows[2][i] = id.salt;
    }
    be->symmetric->hash_rows(&label, t->masks, (const psi_block *)t->rows, 128, 128);
    psi_xor_rows(messages, messages, t->masks);
}

psi_status psi_transfer_mask(psi_transfer *t, const psi_backend *be, psi_block zero[128],
                             psi_block one[128], psi_transfer_id id, psi_block d, psi_error *err) {
    psi_block *keys = t->rows[0];
    PSI_TRY(psi_pads_of(&t->pads, keys, id.number, 128, err));
    psi_apply_correction(keys, d, t->pads.delta);
    add_masks(t, be, zero, id);
    for (size_t i = 0; i < 128; i++) keys[i] = psi_xor(keys[i], t->pads.delta);
    add_masks(t, be, one, id);
    return PSI_OK;
}

void psi_transfer_unmask(psi_transfer *t, const psi_backend *be, psi_block out[128],
                         const psi_block zero[128], const psi_block one[128],
                         const psi_ot_rows *keys, psi_transfer_id id, const psi_block *x) {
    for (size_t i = 0; i < 128; i++)
        out[i] = psi_xor(zero[i], psi_ct_times(psi_bit(x, i), psi_xor(zero[i], one[i])));
    memcpy(t->rows[0], keys, sizeof *keys);
    add_masks(t, be, out, id);
}
