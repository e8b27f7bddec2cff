/* The benchmark of a stored database, through the code that users run.
 *
 *     the server builds a database of all its items but the last `updates`
 *     the client prepares
 *     the server adds the rest, and the client fetches them
 *     the client queries
 *
 * Each party's result covers all four, with its waits for the other in the phase that they are for.
 */
#pragma once

#include "cli/io/connect.h"
#include "session/both.h"

/* Where a party's connections come from: they were made beforehand, or the flags say. */
typedef struct endpoint {
    psi_connection *const *made;
    const arguments *args;
    psi_listener *listener;
} endpoint;
/* The arena owns the connection, unless it was made beforehand. */
PSI_MUST_USE psi_status next_connection(psi_connection **out, endpoint *e, psi_arena *arena,
                                        psi_error *err);

typedef struct db_benchmark {
    uint64_t prepared, updates;
    const char *folder; /* an empty one, for the stores */
} db_benchmark;

/* It takes up to PSI_MAX_CONNECTIONS. */
PSI_MUST_USE psi_status run_db_benchmark(psi_result **out, endpoint *e, psi_role role,
                                         const psi_set *set, const psi_config *cfg,
                                         const db_benchmark *plan, psi_error *err);
