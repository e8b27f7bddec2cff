/* The few operations modulo a 2,048-bit number that go with each of the back ends' powers.
 *
 * They take constant time, which OpenSSL's public interface does not promise: it trims a number's
 * leading zeros. Operands are reduced, and a result may replace one. Temporaries are left to
 * psi_wipe_stack. */
#pragma once

#include "base/hash.h"
#include "pk/limbs.h"

typedef struct psi_ring {
    psi_limbs modulus;
    psi_limbs square, shifted; /* R^2 and 2^128 R, where R = 2^2048 */
    psi_limb factor;           /* -1 / modulus, modulo a limb's range */
} psi_ring;

/* The modulus is odd, and its top bit is set. */
void psi_ring_init(psi_ring *out, const psi_big *modulus);

/* A number made ready to multiply by, which is half of a product's work. */
typedef struct psi_multiplier {
    psi_big times_r;
} psi_multiplier;
psi_multiplier psi_ring_multiplier(const psi_ring *ring, const psi_big *x);
void psi_ring_multiply(const psi_ring *ring, psi_big *out, const psi_big *a,
                       const psi_multiplier *b);

/* RFC 9380's hash_to_field: 272 bytes of expand_message, reduced. Within 2^-128 of uniform. */
PSI_MUST_USE psi_status psi_ring_hash(const psi_ring *ring, psi_big *out, psi_piece label,
                                      const void *data, size_t size, psi_error *err);

/* Inverts n random numbers for the price of one and 3 n products. The arrays do not overlap. The
 * one inversion takes variable time, and a uniform, secret mask hides the numbers from it. One
 * that has no inverse is blamed on the peer who chose the modulus. */
PSI_MUST_USE psi_status psi_ring_invert(const psi_ring *ring, psi_big *out, const psi_big *in,
                                        size_t n, const psi_big *mask, psi_error *err);

/* Whether floor < x < modulus. */
bool psi_big_between_vartime(uint8_t floor, const psi_big *x, const psi_big *modulus);
