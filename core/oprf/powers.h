/* What the PRFs of the form H(x)^k share: the server's key, and the round trip in which it raises
 * whatever it is sent. The PRF's detail is its psi_prime_group. */
#pragma once

#include "oprf/oprf.h"
#include "pk/group.h"

static inline const psi_prime_group *psi_group_of(const psi_oprf_side *side) {
    return side->oprf->detail;
}

static inline const psi_scalar *psi_exponent_of(const psi_oprf_side *side) {
    return (const psi_scalar *)side->key->secret;
}

/* These are as in psi_oprf. */
PSI_MUST_USE psi_status psi_powers_make_key(const psi_oprf_side *side, psi_key_pair *out,
                                            psi_error *err);
PSI_MUST_USE psi_status psi_powers_expect(psi_oprf_side *side, size_t n, psi_error *err);
PSI_MUST_USE psi_status psi_powers_answer(psi_oprf_side *side, const psi_seed *seed, uint64_t first,
                                          size_t n, psi_error *err);

/* The group's hash_and_raise, on all of the party's threads. */
PSI_MUST_USE psi_status psi_powers_of_hashes(const psi_oprf_side *side, void *out,
                                             psi_messages messages, const psi_scalar *exponents,
                                             size_t step, size_t n, psi_error *err);

/* Raises elements from the peer to the key, in place, likewise. */
PSI_MUST_USE psi_status psi_powers_raise(const psi_oprf_side *side, void *elements, size_t n,
                                         psi_error *err);

typedef struct psi_powers_buffers {
    uint8_t *elements;  /* each request, and then its answer */
    psi_scalar *blinds; /* at a client that has no key; one for all at one that reblinds */
} psi_powers_buffers;

/* Posts the messages' hashes, each raised to a fresh blind. If the PRF has a `finish`, all are
 * raised to one exponent: the client's key, or a fresh blind if it reblinds. */
PSI_MUST_USE psi_status psi_powers_post(psi_oprf_side *side, psi_messages messages, size_t n,
                                        psi_error *err);
/* Does that, unless it was done ahead, and gets the server's answers. They are unchecked, and last
 * until the next call of either. */
PSI_MUST_USE psi_status psi_powers_ask(psi_oprf_side *side, psi_powers_buffers *out,
                                       psi_messages messages, size_t n, psi_error *err);
