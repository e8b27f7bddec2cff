/* How much more memory is available, so that a run which cannot fit need not start. */
#pragma once

#include "psilab.h"

typedef struct psi_available_memory {
    uint64_t bytes;    /* UINT64_MAX if no limit is known */
    const char *where; /* ends the sentence "there is 1.0 GiB ..." */
} psi_available_memory;

/* What processes share: the machine's memory and swap, and the limits of this one's cgroups. Where
 * in doubt it gives too much. It reads /proc and /sys under root, which is "" outside the tests. */
psi_available_memory psi_available_shared_memory(const char *root);

/* These fail with PSI_ERR_MEMORY, and name both figures, if so many more bytes are not available:
 * by this process, or by several together. `who_needs` is such as "the server needs". A few MiB
 * cost no system call. */
PSI_MUST_USE psi_status psi_require_memory(const char *who_needs, uint64_t bytes, psi_error *err);
PSI_MUST_USE psi_status psi_require_shared_memory(const char *who_needs, uint64_t bytes,
                                                  psi_error *err);

typedef struct psi_size_text {
    char text[24];
} psi_size_text;
/* In MiB or GiB. */
psi_size_text psi_format_size(uint64_t bytes);
