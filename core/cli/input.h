/* A party's set, from a file or made up for a benchmark, and its store. The arena owns each. */
#ifndef PSI_CLI_INPUT_H
#define PSI_CLI_INPUT_H

#include "cli/command.h"
#include "session/session.h"
#include "sets/file.h"

/* How the flags say to read the file of --set, --server-set or --client-set. */
PSI_MUST_USE psi_status describe_file(psi_file *out, const arguments *args, flag f, psi_error *err);
/* For a client, which prints from them. */
PSI_MUST_USE psi_status keep_rows(psi_file *file, psi_arena *arena, psi_error *err);
PSI_MUST_USE psi_status read_set(psi_set **out, psi_file *file, psi_arena *arena, psi_error *err);

PSI_MUST_USE psi_status open_database(psi_db **out, psi_arena *arena, const char *path,
                                      psi_error *err);
PSI_MUST_USE psi_status open_state(psi_state **out, psi_arena *arena, const char *path,
                                   psi_error *err);

/* Two sets of pseudorandom 16-byte items that share half of the smaller one, rounded up: the first
 * of the client's. They follow from the sizes alone, so parties on two machines make them apart. */
PSI_MUST_USE psi_status make_up_set(psi_set **out, psi_arena *arena, const uint64_t sizes[2],
                                    psi_role role, psi_error *err);
/* Likewise, a label of this size for each of a server's items. */
PSI_MUST_USE psi_status make_up_labels(psi_set *set, size_t size, psi_error *err);
/* Whether each match's label, if there are any, is the one that was made up for it. */
bool has_made_up_labels(const psi_result *result, const psi_set *set);
uint64_t made_up_overlap(const uint64_t sizes[2]);

#endif
