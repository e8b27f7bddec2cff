/* The same code for 32-bit ARM with NEON, which is optional there. */
#include "accel/portable/bitsliced.h"
#include "accel/registry.h"
#include "accel/shared/rows.h"

const psi_backend psi_backend_portable_neon = {
    .name = "portable",
    .variant = "neon",
    .needs = PSI_CPU_NEON,
    AES_KERNELS,
    ROW_KERNELS(neon),
};
