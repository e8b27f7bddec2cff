/* Every back end in this build, and how one is chosen. For accel/ and its tests. */
#pragma once

#include "accel/backend.h"
#include "accel/cpu.h"

extern const psi_backend psi_backend_portable, psi_backend_portable_neon;
extern const psi_backend psi_backend_aesni_sse, psi_backend_aesni_avx2, psi_backend_aesni_avx512;
extern const psi_backend psi_backend_vaes, psi_backend_vaes512;
extern const psi_backend psi_backend_armv8;
extern const psi_backend psi_backend_openssl, psi_backend_ipp;

typedef struct psi_candidate {
    const psi_backend *backend; /* NULL ends a list */
    bool checked;
    const char *wrong_kernel;        /* the result of the symmetric table's known-answer check */
    psi_symmetric_kernels completed; /* a vendor's table, with the row kernels that it borrows */
} psi_candidate;

/* Fastest first. */
extern psi_candidate psi_candidates[];

/* psi_backend_open, for any list and any CPU. One thread at a time for each list. */
PSI_MUST_USE psi_status psi_backend_choose(psi_backend *out, psi_candidate *list, uint32_t cpu,
                                           const char *name, psi_error *err);
