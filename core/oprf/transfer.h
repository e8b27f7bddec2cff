/* Ordinary precomputed OTs (Beaver 1995), 128 a slot: the server masks both messages of each.
 *     base     the client has t = q ^ r delta. The server sends q ^ m, which leaves it m ^ r delta
 *     query    the client sends d = x ^ r, so that it holds the key m ^ (d ^ x) delta
 *     answer   the server sends each bit's messages for 0 and 1 under the hashes of their keys
 *
 * m and delta come from the precomputation's seed, and have nothing to do with the messages. */
#pragma once

#include "oprf/precomputation.h"

/* Starts as {0}. For one thread at a time. */
typedef struct psi_transfer {
    psi_pads pads; /* the server's */
    psi_block rows[PSI_ROW_BLOCKS][128], masks[128];
} psi_transfer;

/* The salt is public, and differs for each slot of each precomputation. */
typedef struct psi_transfer_id {
    uint64_t number;
    psi_block salt;
} psi_transfer_id;

/* The server derives the secrets of this seed. The OTs must have the offset t->pads.delta. */
PSI_MUST_USE psi_status psi_transfer_open(psi_transfer *t, const psi_party *party,
                                          const psi_seed *seed, psi_error *err);
PSI_MUST_USE psi_status psi_transfer_send_shift(psi_transfer *t, const psi_party *party,
                                                const psi_ot_rows *q, uint64_t number,
                                                psi_error *err);
PSI_MUST_USE psi_status psi_transfer_receive_shift(psi_transfer *t, const psi_party *party,
                                                   psi_slot_ots *ots, psi_error *err);

/* Masks the messages for 0 and for 1 in place. */
PSI_MUST_USE psi_status psi_transfer_mask(psi_transfer *t, const psi_backend *be,
                                          psi_block zero[128], psi_block one[128],
                                          psi_transfer_id id, psi_block d, psi_error *err);
/* Writes the message that each bit of x chooses. */
void psi_transfer_unmask(psi_transfer *t, const psi_backend *be, psi_block out[128],
                         const psi_block zero[128], const psi_block one[128],
                         const psi_ot_rows *keys, psi_transfer_id id, const psi_block *x);
