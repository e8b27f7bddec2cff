/* Two residues at a time, in AArch64's doubles. 32-bit NEON has none. */
#define LANES 2
#include <arm_neon.h>

#include "accel/registry.h"
#include "accel/ring/words.h"

typedef float64x2_t reals;
INLINE reals fused(reals a, reals b, reals c) { return vfmaq_f64(c, a, b); }

#include "accel/ring/doubles.h"

/* It needs the one before. */
#include "accel/ring/body.h"

const psi_ring_kernels psi_ring_neon = {.name = "neon", .needs = PSI_CPU_NEON, RING_KERNELS};
