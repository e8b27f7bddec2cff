/* A party's set, from a file, and its store. The arena owns each. */
#ifndef PSI_CLI_IO_INPUT_H
#define PSI_CLI_IO_INPUT_H

#include "cli/command.h"
#include "cli/files/file.h"
#include "session/session.h"

/* How the flags say to read the file of --set, --server-set or --client-set. */
PSI_MUST_USE psi_status describe_file(psi_file *out, const arguments *args, flag f, psi_error *err);
/* For a client, which prints from them. */
PSI_MUST_USE psi_status keep_rows(psi_file *file, psi_arena *arena, psi_error *err);
PSI_MUST_USE psi_status read_set(psi_set **out, psi_file *file, psi_arena *arena, psi_error *err);

PSI_MUST_USE psi_status open_database(psi_db **out, psi_arena *arena, const char *path,
                                      psi_error *err);
PSI_MUST_USE psi_status open_state(psi_state **out, psi_arena *arena, const char *path,
                                   psi_error *err);

#endif
