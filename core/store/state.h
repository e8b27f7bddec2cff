/* A client's state: a key, a filter with a backlog of changes, and precomputations.
 *
 * A run changes the header in memory, and nothing counts until psi_state_commit. docs/formats.md
 * gives the layout. */
#pragma once

#include "base/key_pair.h"
#include "filters/filter.h"
#include "store/bulk.h"
#include "store/ledger.h"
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

struct psi_state {
    psi_arena arena; /* holds the folder's lock */
    psi_folder *folder;
    psi_ledger *ledger;
    psi_state_header header;
};

/* Readies the state for a run that lasts as long as the arena, and opens its files. Checks the
 * slots that so many items would spend, so that damage is found before the server has counted them.
 */
PSI_MUST_USE psi_status psi_state_begin(psi_state *state, psi_view views[PSI_STATE_FILES],
                                        psi_arena *arena, uint64_t items, psi_error *err);
PSI_MUST_USE psi_status psi_state_commit(psi_state *state, psi_error *err);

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
