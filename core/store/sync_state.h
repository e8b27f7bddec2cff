/* What a client's state and a database say to each other. Both the wire and the stores hold these
 * as they lie in memory. */
#pragma once

#include "base/bits.h"

enum { PSI_MAX_PRECOMPUTATIONS = 8, PSI_MAX_BACKLOG = 1 << 22 };

/* A database as it stands after some update. The random ids tell apart what the numbers cannot: a
 * database that was restored from a copy counts through the same numbers again. */
typedef struct psi_db_version {
    psi_block key_id, id;
    uint64_t number;
} psi_db_version;

/* The slots of one precomputation, as the client knows them. In a state its id is the two parties'
 * secret, and on the wire a hash of that (store/precomputations.h). */
typedef struct psi_slot_usage {
    psi_block id;
    uint64_t spent, count; /* a count of 0 means that there is none */
} psi_slot_usage;

/* The slots of one precomputation that a run may spend. All before them are gone. */
typedef struct psi_slot_range {
    uint64_t first, count;
} psi_slot_range;

typedef struct psi_sync_state {
    psi_db_version version; /* all zero while the client has no filter */
    uint64_t backlog;       /* changes that it holds beside its filter */
    psi_slot_usage precomputations[PSI_MAX_PRECOMPUTATIONS];
} psi_sync_state;
