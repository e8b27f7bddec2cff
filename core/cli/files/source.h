/* A file as whole lines of UTF-8, whatever it is packed and encoded in (docs/files.md). */
#pragma once

#include "base/buffer.h"
#include "cli/files/file.h"

enum { PSI_MAX_ROW_BYTES = 16 << 20 };

typedef enum psi_encoding { PSI_UTF8, PSI_WINDOWS_1252, PSI_LATIN_1 } psi_encoding;
PSI_MUST_USE psi_status psi_encoding_parse(psi_encoding *out, const char *name, psi_error *err);

typedef struct psi_source psi_source;

/* The path "-" is standard input. `encoding` is for a file that is neither UTF-8 nor marked as
 * UTF-16. With `any_bytes`, such a file is passed on as it is if that encoding is PSI_UTF8. */
PSI_MUST_USE psi_status psi_source_open(psi_source **out, psi_arena *arena, const char *path,
                                        psi_encoding encoding, bool any_bytes, psi_error *err);
/* Appends lines until the text has at least `size` bytes, or the file has ended. `line` is the
 * number of the text's first line, for errors. */
PSI_MUST_USE psi_status psi_source_fill(psi_source *in, psi_buffer *text, size_t size,
                                        uint64_t line, psi_error *err);
bool psi_source_ended(const psi_source *in);
/* Whether the file turned out to be Unicode, though another encoding was named. */
bool psi_source_overruled(const psi_source *in);
const char *psi_source_name(const psi_source *in);

/* Under a source: a file's bytes, unpacked if it is gzip. */
typedef struct psi_unpacker psi_unpacker;

/* The path "-" is standard input. */
PSI_MUST_USE psi_status psi_unpacker_open(psi_unpacker **out, psi_arena *arena, const char *path,
                                          psi_error *err);
/* Appends `size` bytes, or fewer at the end of the file. */
PSI_MUST_USE psi_status psi_unpack(psi_unpacker *in, psi_buffer *out, size_t size, psi_error *err);
