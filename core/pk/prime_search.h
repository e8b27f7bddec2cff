/* Random primes, in variable time. One draw of randomness seeds a whole search. */
#ifndef PSI_PK_PRIME_SEARCH_H
#define PSI_PK_PRIME_SEARCH_H

#include <openssl/bn.h>

#include "base/memory.h"
#include "base/random.h"

/* Temporaries, which the arena wipes and frees. */
PSI_MUST_USE psi_status psi_temporaries_new(BN_CTX **out, psi_arena *arena, psi_error *err);
/* Sets each pointer, up to a NULL, to a number that OpenSSL is to treat as a secret. */
PSI_MUST_USE psi_status psi_secret_numbers(BN_CTX *temporaries, BIGNUM **const *numbers,
                                           psi_error *err);
#define PSI_SECRET_NUMBERS(temporaries, err, ...)                                                  \
    psi_secret_numbers(temporaries, (BIGNUM * *const[]){__VA_ARGS__, NULL}, err)

typedef struct psi_prime_search psi_prime_search;
PSI_MUST_USE psi_status psi_prime_search_new(psi_prime_search **out, psi_arena *arena,
                                             BN_CTX *temporaries, const psi_rng *rng,
                                             psi_error *err);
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

#endif
