/* Turning a stretch of a file's rows into the digests of their keys. One thread does each. */
#ifndef PSI_CLI_FILES_ROWS_H
#define PSI_CLI_FILES_ROWS_H

#include "cli/files/header.h"
#include "items/digest.h"
#include "text/texts.h"

/* What may be kept of each row that has a key. */
typedef enum psi_kept {
    PSI_KEPT_ROW,
    PSI_KEPT_KEY,
    PSI_KEPT_LABEL,
    PSI_KEPT_LINE, /* its number, as a uint64_t */
    PSI_KEPT_SORTS
} psi_kept;

typedef struct psi_stretch {
    _Alignas(64) const psi_layout *layout; /* a cache line is written by one thread */
    const psi_key_rules *rules;
    psi_text text; /* whole lines; afterwards, from the row at which it stopped */

    /* What it found. Lines count from 0. */
    psi_buffer *digests;
    psi_texts kept[PSI_KEPT_SORTS];
    psi_tally tally;
    uint64_t lines;
    bool unclosed;    /* that row's quotes go on past the text */
    const char *flaw; /* or else what is wrong with it, as the rest of a sentence */
    size_t column;    /* which of those that are wanted has the flaw, or SIZE_MAX for the row */

    psi_digester digester;
    psi_buffer *value, *work, *key, *quoted_label;
    char words[160];
} psi_stretch;

/* Keeps what `like` has a list for. */
PSI_MUST_USE psi_status psi_stretch_open(psi_stretch *s, psi_arena *arena,
                                         const psi_texts like[PSI_KEPT_SORTS], psi_error *err);
/* Forgets what it found before. A flaw is no failure. */
PSI_MUST_USE psi_status psi_stretch_read(psi_stretch *s, psi_error *err);

#endif
