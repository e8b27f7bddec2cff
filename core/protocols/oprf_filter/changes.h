/* The difference between two sets of records, and a set that is kept as a base and a difference. */
#pragma once

#include "sort/records.h"

typedef struct psi_changes {
    psi_records added, removed;
} psi_changes;

/* Two empty sides, each of this capacity in records. */
PSI_MUST_USE psi_status psi_changes_new(psi_changes *out, psi_arena *arena, uint64_t capacity,
                                        size_t width, psi_error *err);
void psi_records_append(psi_records *to, const void *records, size_t n);
/* Makes one difference of several that were concatenated: sorts both sides, and drops what was
 * both added and removed. */
PSI_MUST_USE psi_status psi_changes_normalise(psi_changes *changes, psi_pool *pool, psi_error *err);

typedef struct psi_lookup {
    psi_view sorted;
    uint64_t count; /* of blocks */
} psi_lookup;

/* Corrects what a base said of some keys by what was added and removed since. */
PSI_MUST_USE psi_status psi_apply_changes_vartime(uint8_t *found, psi_lookup added,
                                                  psi_lookup removed, const psi_block *keys,
                                                  size_t n, psi_error *err);

/* To work changes into a base costs a pass over all of it, so this many may wait beside it. */
static inline uint64_t psi_merge_threshold(uint64_t size) { return psi_min(size / 256, 1 << 16); }

/* Reads to the end, and puts this many records at a time. */
PSI_MUST_USE psi_status psi_reader_drain(psi_reader reader, size_t piece, psi_sink sink,
                                         psi_error *err);
