/* The benchmark of a stored database: its whole life, through the code that users run.
 *
 *     the server builds a database of all its items but the last `updates`
 *     the client prepares
 *     the server adds the rest, and the client fetches them
 *     the client queries
 *
 * Each party's result covers all four, with its waits for the other in the phase that they are for.
 */
#ifndef PSI_CLI_BENCH_LIFETIME_H
#define PSI_CLI_BENCH_LIFETIME_H

#include "cli/io/meet.h"
#include "session/session.h"

typedef struct lifetime {
    uint64_t prepared, updates;
    const char *folder; /* an empty one, for the stores */
} lifetime;

PSI_MUST_USE psi_status play_lifetime(psi_result **out, venue *v, psi_role role, const psi_set *set,
                                      const psi_config *cfg, const lifetime *plan, psi_error *err);

#endif
