/* One residue at a time, in plain C. */
#define LANES 1
#include "accel/ntt/plain_products.h"

const psi_ntt_kernels psi_ntt_portable = {.name = "portable", NTT_KERNELS};
