/* Making an RSA-2048 key with e = 65537. OpenSSL's own generator cannot be given a psi_rng. */
#ifndef PSI_PK_RSA_KEY_H
#define PSI_PK_RSA_KEY_H

#include "accel/bignum/table.h"
#include "base/random.h"

/* Draws once. Candidates are independent, so the time spent on those that fail says nothing of the
 * primes. Those that pass meet OpenSSL's constant-time powers, but also the CPU's division. */
PSI_MUST_USE psi_status psi_rsa_key_new_vartime(psi_rsa_primes *primes, psi_big *modulus,
                                                const psi_rng *rng, psi_error *err);

#endif
