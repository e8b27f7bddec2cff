/* A client's result, as lines of text. */
#ifndef PSI_CLI_IO_RESULT_TEXT_H
#define PSI_CLI_IO_RESULT_TEXT_H

#include "cli/files/file.h"
#include "cli/io/peer_text.h"
#include "session/session.h"

typedef struct outcome {
    const psi_file *file; /* the client's, with its rows or for a union its keys */
    const psi_set *set;
    const psi_result *result;
} outcome;

/* Gives the sink a line at a time, without its end. */
PSI_MUST_USE psi_status put_result(psi_sink lines, outcome o, peer_text_form form, psi_error *err);

#endif
