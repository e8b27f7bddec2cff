/* What a database remembers of the slots that it has prepared, and who may spend them.
 *
 * A precomputation has a secret that only its two parties know, and that is never sent. A client
 * claims the slots with a hash of that secret, and a proof of it that holds for one run alone. */
#pragma once

#include "base/hash.h"
#include "store/db.h"

/* The server's side of a precomputation. */
typedef struct psi_precomputation_record {
    psi_block key_id;
    psi_seed seed;
    uint64_t spent, count;
    uint64_t checked; /* whether it was prepared against a malicious client */
    psi_block secret;
} psi_precomputation_record;

/* Only this client can claim it, and only on this machine, until that stops. */
PSI_MUST_USE psi_status psi_db_add_precomputation(psi_db *db, psi_block client,
                                                  const psi_precomputation_record *record,
                                                  psi_error *err);

/* Turns a client's usage into its claim: the secret gives way to its hash. */
PSI_MUST_USE psi_status psi_claim_slots(psi_slot_usage *usage, psi_block *proof,
                                        const uint8_t run_id[PSI_HASH_SIZE], psi_error *err);

typedef struct psi_reservation {
    const psi_slot_usage *claims; /* PSI_MAX_PRECOMPUTATIONS of them */
    const psi_block *proofs;
    const uint8_t *run_id;
    psi_block client, key_id;
    bool checked; /* whether only checked precomputations will do */
    uint64_t wanted;

    psi_slot_range *ranges; /* what it gives, for each claim */
    psi_seed *seeds;
} psi_reservation;

/* Sets aside up to the wanted number of slots, beyond what the client, the database or the machine
 * has counted as spent. They are spent, on the disk too, when this returns. A precomputation that
 * cannot serve is given as used up. */
PSI_MUST_USE psi_status psi_db_reserve(psi_db *db, psi_reservation *r, psi_error *err);
