/* Reading a set from a list or a table (docs/files.md). */
#ifndef PSI_CLI_FILES_FILE_H
#define PSI_CLI_FILES_FILE_H

#include "cli/files/rows.h"
#include "cli/files/source.h"

typedef struct psi_file {
    const char *path; /* "-" is standard input */
    psi_encoding encoding;
    psi_columns columns;
    psi_key_rules rules;
    unsigned threads;

    /* The caller makes a list for what it wants kept. Entry i is of the i-th row with a key. */
    psi_texts kept[PSI_KEPT_SORTS];
    psi_buffer *header; /* likewise; it stays empty if there is none */

    /* What reading finds. */
    psi_tally tally;
    char delimiter; /* or 0 */
} psi_file;

psi_key_form psi_file_form(const psi_file *file);

/* Gives the sink, in whole blocks, the digest of each key, repeats included. Besides what is to be
 * kept, it holds only a piece of the file at a time. */
PSI_MUST_USE psi_status psi_file_digest(psi_file *file, psi_sink digests, psi_error *err);
/* Position i of the set is the i-th row with a key. It has labels if a column holds them. */
PSI_MUST_USE psi_status psi_set_from_file(psi_set **out, psi_file *file, psi_error *err);

#endif
