/* Randomness. The library uses psi_os_random alone; only a test can build another source. */
#pragma once

#include "psilab.h"

typedef struct psi_rng {
    psi_status (*fill)(void *context, void *out, size_t size, psi_error *err);
    void *context;
} psi_rng;

extern const psi_rng psi_os_random;

PSI_MUST_USE static inline psi_status psi_random(const psi_rng *rng, void *out, size_t size,
                                                 psi_error *err) {
    return rng->fill(rng->context, out, size, err);
}
