/* Intel IPP Crypto's multi-buffer library works on eight numbers at once. */
#pragma once

#include <crypto_mb/defs.h>

#include "accel/cpu.h"
#include "accel/p256/native.h"
#include "base/secret.h"

/* A short batch repeats its last item, so that any status but zero is a failure. */
enum { LANES = 8, SCALAR_WORDS = 4 };
enum { IPP_NEEDS = PSI_CPU_AVX2 | PSI_CPU_AVX512 | PSI_CPU_IFMA };
#define SAME(a)                                                                                    \
    { a, a, a, a, a, a, a, a }
#define EACH(a)                                                                                    \
    { (a)[0], (a)[1], (a)[2], (a)[3], (a)[4], (a)[5], (a)[6], (a)[7] }

/* IPP's numbers are little-endian. */
static inline void read_scalars(int64u out[LANES][SCALAR_WORDS], const psi_scalar *scalars,
                                size_t step, size_t n) {
    for (size_t l = 0; l < LANES; l++)
        psi_reverse_bytes(out[l], &scalars[psi_min(l, n - 1) * step], sizeof *scalars);
}

/* Passes on a kernel's result, and wipes the stack that it used. */
__attribute__((noinline)) static bool wiped(bool ok) {
    char below[PSI_IFMA_STACK];
    psi_wipe(below, sizeof below);
    return ok;
}
