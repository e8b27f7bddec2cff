/* A benchmark's sets. */
#ifndef PSI_CLI_BENCH_MADE_UP_H
#define PSI_CLI_BENCH_MADE_UP_H

#include "session/session.h"

/* Two sets of pseudorandom 16-byte items that share half of the smaller one, rounded up: the first
 * of the client's. They follow from the sizes alone, so parties on two machines make them apart. */
PSI_MUST_USE psi_status make_up_set(psi_set **out, psi_arena *arena, const uint64_t sizes[2],
                                    psi_role role, psi_error *err);
/* Likewise, a label of this size for each of a server's items. */
PSI_MUST_USE psi_status make_up_labels(psi_set *set, size_t size, psi_error *err);
/* For a union: each item's text is its digest. */
PSI_MUST_USE psi_status make_up_keys(psi_set *set, psi_error *err);
/* Whether each match's label, if there are any, is the one that was made up for it. */
bool has_made_up_labels(const psi_result *result, const psi_set *set);
uint64_t made_up_overlap(const uint64_t sizes[2]);

#endif
