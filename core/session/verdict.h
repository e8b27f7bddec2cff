/* Judging a result, where the plain intersection is known. */
#ifndef PSI_SESSION_VERDICT_H
#define PSI_SESSION_VERDICT_H

#include "session/record.h"

/* Correct if no shared item was missed, and a filter of this rate would give as many false matches
 * more often than once in 2^40 runs. matched and shared hold 0 or 1 for each item. */
psi_verdict psi_verify_flags(const uint8_t *matched, const uint8_t *shared, size_t n,
                             double filter_rate);
/* The same, where only the number of false matches is known. */
psi_verdict psi_verify_excess(uint64_t false_matches, uint64_t strangers, double filter_rate);

#endif
