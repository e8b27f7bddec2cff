/* Sorting more records (records.h) than memory holds, and dropping repeats. */
#pragma once

#include "sort/records.h"

typedef struct psi_sorter psi_sorter;

/* What does not fit in a bounded buffer goes to files without names in this folder. With a NULL
 * folder, everything stays in memory. After any failure, the sorter and its reader can only be
 * released. */
PSI_MUST_USE psi_status psi_sorter_new(psi_sorter **out, psi_arena *arena, psi_pool *pool,
                                       const char *folder, size_t width, psi_error *err);
/* Makes the buffer hold only so many records, at least one. Call it before adding any. */
void psi_sorter_limit(psi_sorter *sorter, size_t records);
PSI_MUST_USE psi_status psi_sorter_add(psi_sorter *sorter, const void *records, size_t n,
                                       psi_error *err);
/* How many were added, repeats included. */
uint64_t psi_sorter_count(const psi_sorter *sorter);
/* Ends the adding. The reader lasts as long as the sorter, and uses the pool. Reading past the
 * last record gives back the sorter's memory and disk space. */
PSI_MUST_USE psi_status psi_sorter_read(psi_sorter *sorter, psi_reader *out, psi_error *err);
