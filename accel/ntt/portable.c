/* One residue at a time, in plain C. */
#define LANES 1
#include "accel/ntt/plain_products.h"

/* Each needs the one before. */
#include "accel/ntt/integers.h"

#include "accel/ntt/body.h"

const psi_ntt_kernels psi_ntt_portable = {.name = "portable", NTT_KERNELS};
