/* The oblivious PRF within the PSI of Pinkas, Schneider, Segev and Zohner 2015, as section 5.1 of
 * Kolesnikov, Kumaresan, Rosulek and Trieu 2016 gives it: one random OT for each byte of the input.
 */
#pragma once

#include "hashing/binning.h"
#include "oprf/batched.h"

enum { PSI_PSSZ_CODE_BITS = 256 };

/* The inputs are those of the binning, whose items are split. */
psi_batched psi_pssz_batched(const psi_binning *binning);
