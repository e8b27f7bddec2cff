/* The authority to spend a precomputation's slots: a count of those spent, in the machine's memory.
 *
 * A database's own count goes back when it is restored, and splits when it is copied. This one is
 * made once, with the precomputation, and only ever advances. Without it no slot may be spent.
 *
 * A counter is one word, the count enciphered under the precomputation's seed. So a word that is
 * another's, or was altered, deciphers to no valid count, and servers advance it without a lock. */
#pragma once

#include "base/bits.h"
#include "base/key_pair.h"
#include "store/counter_memory.h"

typedef struct psi_slot_counter {
    const psi_seed *seed;
    atomic_ullong *word; /* NULL if this machine has no such counter */
    unsigned long long seen;
    uint64_t spent;
} psi_slot_counter;

/* For a fresh seed. If the memory is full there, another precomputation loses its counter. */
PSI_MUST_USE psi_status psi_slot_counter_create(const psi_seed *seed, psi_error *err);
/* The precomputation has `count` slots. Borrows the seed. */
PSI_MUST_USE psi_status psi_slot_counter_find(psi_slot_counter *out, const psi_seed *seed,
                                              uint64_t count, psi_error *err);
/* These two take effect only if the counter has not changed since it was found, and say so. */
PSI_MUST_USE psi_status psi_slot_counter_advance(psi_slot_counter *counter, bool *done,
                                                 uint64_t spent, psi_error *err);
bool psi_slot_counter_remove(psi_slot_counter *counter);
