/* What a database remembers of its clients: their precomputations, and their budgets. */
#pragma once

#include "store/db.h"

/* The server's side of a precomputation. */
typedef struct psi_precomputation_record {
    psi_block key_id;
    psi_seed seed;
    uint64_t spent, count;
    uint64_t checked; /* whether it was prepared against a malicious client */
} psi_precomputation_record;

PSI_MUST_USE psi_status psi_db_add_precomputation(psi_db *db, psi_block id,
                                                  const psi_precomputation_record *record,
                                                  psi_error *err);

typedef struct psi_reservation {
    const psi_slot_usage *precomputations; /* the client's PSI_MAX_PRECOMPUTATIONS */
    psi_block key_id;
    bool checked; /* whether only checked precomputations will do */
    uint64_t wanted;

    psi_slot_range *ranges; /* what it gives, for each precomputation */
    psi_seed *seeds;
} psi_reservation;

/* Sets aside up to the wanted number of slots, beyond what either party has counted as spent. They
 * are spent, on the disk, when this returns. A precomputation that cannot serve is given as used
 * up. */
PSI_MUST_USE psi_status psi_db_reserve(psi_db *db, psi_reservation *r, psi_error *err);

typedef struct psi_budget {
    double items;   /* that one client may ask about; infinite if there is no budget */
    double seconds; /* after which a client starts afresh; may be infinite */
} psi_budget;

/* Both fail with PSI_ERR_PEER unless the client may ask about this many more. The second counts
 * them, on the disk. */
PSI_MUST_USE psi_status psi_db_check_budget(psi_db *db, uint64_t *left, psi_budget budget,
                                            psi_block client, uint64_t items, psi_error *err);
PSI_MUST_USE psi_status psi_db_charge(psi_db *db, psi_budget budget, psi_block client,
                                      uint64_t items, psi_error *err);
