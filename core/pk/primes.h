/* The numbers that define the groups. */
#pragma once

#include "accel/bignum/table.h"

extern const psi_scalar psi_p256_order;

/* RFC 7919's safe prime. */
extern const psi_big psi_ffdhe2048;

/* A prime of this shape could hide a trapdoor, so nobody chose these. They come from FIPS 186-4's
 * procedures A.1.1.2 and A.2.3, with the first SHA-256("psilab/schnorr/v1/N") that gives a prime
 * order as the seed: N is 67, and the counter stops at 554. To make them again:
 *
 *     seed=$(printf psilab/schnorr/v1/67 | sha256sum | cut -c -64)
 *     openssl genpkey -genparam -algorithm DSA -text -pkeyopt type:fips186_4 -pkeyopt pbits:2048 \
 *         -pkeyopt qbits:256 -pkeyopt digest:SHA256 -pkeyopt gindex:1 -pkeyopt hexseed:$seed */
extern const psi_scalar psi_schnorr_order;
extern const psi_big psi_schnorr_prime, psi_schnorr_generator;
