/* What every CPU of the architecture runs. */
#include "accel/portable/bitsliced.h"
#include "accel/registry.h"
#include "accel/shared/rows.h"

const psi_backend psi_backend_portable = {
    .name = "portable",
#if defined(__SSE2__)
    .variant = "sse2",
#elif defined(__ARM_NEON)
    .variant = "neon",
#else
    .variant = "generic",
#endif
    AES_KERNELS,
    ROW_KERNELS(baseline),
};
