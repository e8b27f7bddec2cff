/* A benchmark's sets: pseudorandom 16-byte items, of which the two share half of the smaller set,
 * rounded up. They follow from the sizes alone, so parties on two machines make them apart. */
#pragma once

#include "session/session.h"

/* With the columns that the options call for. An item's text is its digest. The caller frees any
 * set that it is given, also on failure. */
PSI_MUST_USE psi_status synthetic_set(psi_set **out, const uint64_t sizes[2], psi_role role,
                                      const psi_config *cfg, psi_error *err);
/* Sets the verdict of a result that is of such sets, labels included. */
PSI_MUST_USE psi_status verify_synthetic(psi_result *result, const psi_set *ours,
                                         const uint64_t sizes[2], const psi_config *cfg,
                                         psi_error *err);
