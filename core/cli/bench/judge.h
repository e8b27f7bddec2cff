/* Comparing a result with the plain one, where both sets are known. */
#ifndef PSI_CLI_BENCH_JUDGE_H
#define PSI_CLI_BENCH_JUDGE_H

#include "session/session.h"

PSI_MUST_USE psi_status judge(psi_verdict *out, const psi_result *result, const psi_set *servers,
                              const psi_set *clients, psi_error *err);
/* For make_up_set's sets of these sizes. */
PSI_MUST_USE psi_status judge_made_up(psi_verdict *out, const psi_result *result,
                                      const uint64_t sizes[2], const psi_set *clients,
                                      psi_error *err);
/* Fails if the verdict is PSI_WRONG. */
PSI_MUST_USE psi_status require_correct(psi_verdict verdict, psi_error *err);

#endif
