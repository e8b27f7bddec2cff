/* A file's bytes, unpacked if it is gzip. */
#ifndef PSI_CLI_FILES_UNPACK_H
#define PSI_CLI_FILES_UNPACK_H

#include "base/buffer.h"
#include "cli/files/file.h"

typedef struct psi_unpacker psi_unpacker;

/* The path "-" is standard input. */
PSI_MUST_USE psi_status psi_unpacker_open(psi_unpacker **out, psi_arena *arena, const char *path,
                                          psi_error *err);
/* Appends `size` bytes, or fewer at the end of the file. */
PSI_MUST_USE psi_status psi_unpack(psi_unpacker *in, psi_buffer *out, size_t size, psi_error *err);

#endif
