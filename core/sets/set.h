/* A set: the distinct 128-bit digests of a party's items. */
#ifndef PSI_SETS_SET_H
#define PSI_SETS_SET_H

#include "base/bits.h"
#include "base/memory.h"

struct psi_set {
    psi_arena arena;
    psi_block *items; /* distinct, in order of first appearance */
    size_t size;
    uint32_t *item_at; /* which of them stood at each position; NULL if none is repeated */
    size_t positions;
};

/* psi_set_free, in the form that psi_defer takes. */
void psi_release_set(void *set);

/* A set with room for count items, which the caller fills with distinct values. */
PSI_MUST_USE psi_status psi_set_reserve(psi_set **out, uint64_t count, psi_error *err);

/* Makes a set of the items that next gives, which are at most `most`. */
typedef bool psi_item_source(void *context, psi_item *out);
PSI_MUST_USE psi_status psi_set_collect(psi_set **out, uint64_t most, psi_item_source *next,
                                        void *context, psi_error *err);

/* The plain intersection, for checking a run: shared[i] says whether a has b's i-th item. */
PSI_MUST_USE psi_status psi_set_compare(uint8_t *shared, const psi_set *a, const psi_set *b,
                                        psi_error *err);

#endif
