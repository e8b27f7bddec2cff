/* Both parties on this machine, over loopback TCP. The server is a process of its own, so that each
 * party's memory and CPU time are its own. */
#ifndef PSI_CLI_IO_PAIR_H
#define PSI_CLI_IO_PAIR_H

#include "cli/bench/lifetime.h"

typedef struct pair {
    const psi_config *cfg;
    /* Called once for each role, in that party's process, before the clock starts. */
    psi_status (*load)(psi_set **out, psi_arena *arena, psi_role role, void *context,
                       psi_error *err);
    void *context;
    bool judged;              /* whether to compare the result with the plain intersection */
    const uint64_t *made_up;  /* the sizes of make_up_set's sets, whose intersection is known */
    const lifetime *lifetime; /* NULL for one plain run */

    /* What run_pair leaves, in its arena. */
    const psi_set *set; /* the client's */
    psi_result *result;
    psi_tally servers_tally;
    psi_verdict verdict;
    char *record;
} pair;

/* One party's share of what the pair is to do. */
PSI_MUST_USE psi_status play_role(const pair *p, psi_result **out, venue *v, psi_role role,
                                  const psi_set *set, const psi_config *cfg, psi_error *err);
PSI_MUST_USE psi_status run_pair(pair *p, psi_arena *arena, psi_error *err);

#endif
