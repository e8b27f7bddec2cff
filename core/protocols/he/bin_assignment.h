/* Which of the server's entries lie in each partition of each bin.
 *
 * A bin assigns its entries to its partitions in turn, in the order of their tags. So the result
 * follows from the tags and the salt alone, and tells nothing of the file or of past updates. Time
 * and addresses depend on the tags. */
#pragma once

#include "protocols/he/entries.h"

typedef struct psi_bin_assignment {
    const psi_he_plan *plan;
    psi_records entries;
    const uint8_t *wanted; /* a flag for each bin of all the bundles, or NULL for every bin */
    uint32_t *cells;       /* of wanted bins: an entry's number plus one, or 0 after the last */
} psi_bin_assignment;

static inline uint32_t *psi_cell(const psi_bin_assignment *s, size_t bin, size_t partition,
                                 size_t row) {
    return &s->cells[(bin * s->plan->partition_size + row) * s->plan->partitions + partition];
}

/* Fills the cells under the plan's salt, unless some wanted bin's entries do not fit. */
PSI_MUST_USE psi_status psi_assign_bins_vartime(psi_bin_assignment *s, bool *fits, psi_arena *arena,
                                                const psi_party *party, psi_error *err);
/* Assigns all the entries, and draws salts for the plan until they fit. */
PSI_MUST_USE psi_status psi_find_assignment_vartime(psi_bin_assignment *out, psi_arena *arena,
                                                    const psi_party *party, psi_he_plan *plan,
                                                    psi_records entries, psi_error *err);
/* Sets the flag of each bin that has one of these entries. */
PSI_MUST_USE psi_status psi_flag_bins_vartime(uint8_t *flags, const psi_party *party,
                                              const psi_he_plan *plan, psi_records entries,
                                              psi_error *err);
