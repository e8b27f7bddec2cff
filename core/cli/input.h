/* A party's set, from a file or made up for a benchmark. The arena owns it. */
#ifndef PSI_CLI_INPUT_H
#define PSI_CLI_INPUT_H

#include "session/handshake.h"
#include "sets/lines.h"

/* A client keeps its text, to print from. A server passes NULL. */
PSI_MUST_USE psi_status read_set(psi_set **out, psi_text *text, psi_arena *arena, const char *path,
                                 psi_error *err);

/* Two sets of random 16-byte items that share half of the smaller one, rounded up. */
typedef struct made_up_sets {
    uint64_t sizes[2]; /* by role */
    psi_block key;
} made_up_sets;
PSI_MUST_USE psi_status make_up_set(psi_set **out, psi_arena *arena, const made_up_sets *sets,
                                    psi_role role, psi_error *err);

#endif
