/* Every table in this build, and how one is chosen. For accel/ and its tests. */
#ifndef PSI_ACCEL_REGISTRY_H
#define PSI_ACCEL_REGISTRY_H

#include "accel/backend.h"
#include "accel/cpu.h"

extern const psi_backend psi_backend_portable, psi_backend_portable_neon;
extern const psi_backend psi_backend_aesni_sse, psi_backend_aesni_avx2, psi_backend_aesni_avx512;
extern const psi_backend psi_backend_vaes, psi_backend_vaes512;
extern const psi_backend psi_backend_armv8;
extern const psi_backend psi_backend_openssl, psi_backend_ipp;
extern const psi_arithmetic psi_arithmetic_openssl, psi_arithmetic_ipp;
extern const psi_ring_kernels psi_ring_portable, psi_ring_avx2, psi_ring_ifma, psi_ring_neon;

typedef struct psi_candidate {
    const psi_backend *table; /* NULL ends a list; one without a transpose borrows */
    bool checked;
    const char *wrong_kernel; /* the verdict of the known-answer check */
} psi_candidate;

/* Fastest first. */
extern psi_candidate psi_candidates[];
extern const psi_ring_kernels *const psi_ring_candidates[]; /* up to a NULL */

/* psi_backend_open, for any list and any CPU. One thread at a time for each list. */
PSI_MUST_USE psi_status psi_backend_choose(psi_backend *out, psi_candidate *list, uint32_t cpu,
                                           const char *name, psi_error *err);

/* The known-answer check: the name of the first kernel that is wrong, or NULL. */
const char *psi_wrong_kernel(const psi_backend *be);

#endif
