/* One residue at a time, in plain C. */
#define LANES 1
#include "accel/registry.h"
#include "accel/ring/plain_products.h"

/* Each needs the one before. */
#include "accel/ring/integers.h"

#include "accel/ring/body.h"

const psi_ring_kernels psi_ring_portable = {.name = "portable", RING_KERNELS};
