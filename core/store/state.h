/* A client's state: for each server, a key, a filter with a backlog of changes, and
 * precomputations.
 *
 * A run changes its server's header in memory, and nothing counts until psi_state_commit.
 * docs/formats.md gives the layout. */
#pragma once

#include "base/key_pair.h"
#include "filters/filter.h"
#include "store/bulk.h"
#include "store/ledger.h"
#include "store/lock.h"
#include "store/sync_state.h"

enum {
    PSI_STATE_FILTER,
    PSI_STATE_ADDED,
    PSI_STATE_REMOVED,
    PSI_STATE_SLOTS, /* and one more for each further precomputation */
    PSI_STATE_FILES = PSI_STATE_SLOTS + PSI_MAX_PRECOMPUTATIONS
};

typedef struct psi_state_header {
    psi_sync_state sync;
    psi_block parameter_hash; /* a hash of the protocol, and of the options that a database fixes */
    psi_key_pair key;
    psi_filter filter;
    uint64_t held; /* tags in the filter */
    psi_bulk files[PSI_STATE_FILES];
} psi_state_header;

/* Either part is zero if the server has no database, or does not authenticate itself. */
typedef struct psi_server_name {
    psi_block database, peer;
} psi_server_name;

/* Whose a header is. The one header of release 0.1.0 has none of this. */
typedef struct psi_state_place {
    psi_server_name server;
    uint64_t used;     /* greater for one that was used later, from 1 */
    psi_bulk download; /* the start of a setup message that was cut */
    uint64_t download_checksum;
} psi_state_place;

enum { PSI_STATE_PLACES = 16 };

struct psi_state {
    psi_arena arena;
    const psi_lock *lock;
    psi_folder *folder;
    psi_ledger *ledger;
    struct psi_state_entry {
        psi_state_header header;
        psi_state_place place;
    } stored[PSI_STATE_PLACES];

    /* Of the run's server. */
    size_t at;
    psi_state_header header;
    psi_state_place place;
};

/* Readies the state for a run with this server that lasts as long as the arena, and opens its
 * files. If all places are taken, a new server's first commit takes the one that was used longest
 * ago. Checks the slots that so many items would spend, so that damage is found before the server
 * has counted them. */
PSI_MUST_USE psi_status psi_state_begin(psi_state *state, psi_view views[PSI_STATE_FILES],
                                        psi_arena *arena, psi_server_name server, uint64_t items,
                                        psi_error *err);
/* Writes nothing if nothing has changed. */
PSI_MUST_USE psi_status psi_state_commit(psi_state *state, psi_error *err);
/* Takes back all changes to the header since the last commit. */
void psi_state_revert(psi_state *state);

/* Opens one of the state's files. */
PSI_MUST_USE psi_status psi_state_view(const psi_state *state, psi_view *out, psi_arena *arena,
                                       size_t file, psi_error *err);
uint64_t psi_state_size(const psi_state *state); /* in bytes */

/* Forgets the precomputations that are used up, and keeps the others in order. */
void psi_state_drop_spent(psi_state *state);
/* Leaves the last precomputation's place free, if need be by giving up the smallest. */
void psi_state_free_a_place(psi_state *state);
void psi_state_add_precomputation(psi_state *state, psi_slot_usage usage, const psi_bulk *file);
uint64_t psi_slots_left(const psi_slot_usage precomputations[PSI_MAX_PRECOMPUTATIONS]);
