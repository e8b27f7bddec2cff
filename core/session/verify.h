/* Comparing a result with the plain one, where that is known. */
#ifndef PSI_SESSION_VERIFY_H
#define PSI_SESSION_VERIFY_H

#include "session/result.h"

/* Both set the result's verdict. The first takes 0 or 1 for each of the party's items, and does not
 * look at items that the result holds. */
void psi_verify_matches(psi_result *result, const uint8_t *shared);
/* In a benchmark's sets, an item's text is its own digest. */
PSI_MUST_USE psi_status psi_verify(psi_result *result, const psi_set *ours, const psi_set *theirs,
                                   bool texts_are_digests, psi_error *err);

/* Correct if no shared item was missed, and a filter of this rate would give as many false matches
 * more often than once in 2^40 runs. matched and shared hold 0 or 1 for each item. */
psi_verdict psi_verify_flags(const uint8_t *matched, const uint8_t *shared, size_t n,
                             double filter_rate);

#endif
