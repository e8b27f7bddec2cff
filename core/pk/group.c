#include "pk/group.h"

enum { MAX_TRIES = 256 }; /* each succeeds at least half of the time */

static bool in_range(const psi_scalar *k, const psi_scalar *bound) {
    unsigned any = 0;
    for (size_t i = 0; i < sizeof k->bytes; i++) any |= k->bytes[i];
    return psi_is_below(k->bytes, bound->bytes, sizeof k->bytes) & (any + 255) >> 8;
}

psi_status psi_exponents_random(const psi_prime_group *group, psi_scalar *out, size_t n,
                                const psi_rng *rng, psi_error *err) {
    PSI_TRY(psi_random(rng, out, n * sizeof *out, err));
    for (size_t i = 0; i < n; i++) {
        for (int tries = 1; !in_range(&out[i], group->bound); tries++) {
            if (tries == MAX_TRIES)
                return psi_fail(err, PSI_ERR_CRYPTO, "the source of randomness is stuck");
            PSI_TRY(psi_random(rng, &out[i], sizeof *out, err));
        }
    }
    return PSI_OK;
}
