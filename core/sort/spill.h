/* A temporary file without a name, which only its owner can read and no crash leaves behind. */
#pragma once

#include "base/memory.h"

typedef struct psi_spill {
    const char *folder;
    int fd;
    uint64_t size;
} psi_spill;

/* Borrows the folder's name. Every failure of the disk is PSI_ERR_IO, and names the folder. */
PSI_MUST_USE psi_status psi_spill_new(psi_spill **out, psi_arena *arena, const char *folder,
                                      psi_error *err);
PSI_MUST_USE psi_status psi_spill_append(psi_spill *spill, const void *bytes, size_t size,
                                         psi_error *err);
/* Several threads may read at once. */
PSI_MUST_USE psi_status psi_spill_read(const psi_spill *spill, void *out, uint64_t offset,
                                       size_t size, psi_error *err);
/* Gives back the space of a stretch that will not be read again, if the file system can. */
void psi_spill_discard(const psi_spill *spill, uint64_t offset, uint64_t size);
