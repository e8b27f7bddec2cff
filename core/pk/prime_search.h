/* Random primes, in variable time. One draw of randomness seeds a whole search. */
#pragma once

#include "accel/bignum/table.h"
#include "base/random.h"
#include "pk/bn.h"

typedef struct psi_prime_search psi_prime_search;
PSI_MUST_USE psi_status psi_prime_search_new(psi_prime_search **out, psi_arena *arena,
                                             const psi_rng *rng, psi_error *err);
/* Of up to 192 bytes. */
PSI_MUST_USE psi_status psi_draw_number(psi_prime_search *s, BIGNUM *out, size_t size,
                                        psi_error *err);
/* For a large n that is 3 modulo 4, and that nobody chose. */
PSI_MUST_USE psi_status psi_test_prime_vartime(psi_prime_search *s, bool *prime, const BIGNUM *n,
                                               psi_error *err);
/* One that is 3 modulo 4, with its top two bits set, so that a product of two has its full length.
 */
PSI_MUST_USE psi_status psi_find_prime_vartime(psi_prime_search *s, BIGNUM *out, size_t size,
                                               psi_error *err);

/* An RSA-2048 key with e = 65537. OpenSSL's own generator cannot be given a psi_rng.
 * Draws once. Candidates are independent, so the time spent on those that fail says nothing of the
 * primes. Those that pass meet OpenSSL's constant-time powers, but also the CPU's division. */
PSI_MUST_USE psi_status psi_rsa_key_new_vartime(psi_rsa_primes *primes, psi_big *modulus,
                                                const psi_rng *rng, psi_error *err);
