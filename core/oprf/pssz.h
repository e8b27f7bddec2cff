/* The oblivious PRF within the PSI of Pinkas, Schneider, Segev and Zohner 2015, as section 5.1 of
 * Kolesnikov, Kumaresan, Rosulek and Trieu 2016 gives it: one random OT for each byte of the input.
 */
#ifndef PSI_OPRF_PSSZ_H
#define PSI_OPRF_PSSZ_H

#include "hashing/binning.h"
#include "oprf/batched.h"

enum { PSI_PSSZ_CODE_BITS = 256 };

/* Runs the base OTs. The inputs are those of the binning, whose items are split. */
PSI_MUST_USE psi_status psi_pssz_start(psi_batched *out, const psi_party *party, bool sending,
                                       const psi_binning *binning, psi_error *err);

#endif
