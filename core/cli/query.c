#include "cli/display.h"
#include "cli/input.h"
#include "cli/meet.h"
#include "cli/output.h"
#include "session/session.h"

static psi_status run(const arguments *args, psi_error *err) {
    PSI_SCRATCH(arena);
    psi_set *set;
    psi_text text;
    psi_connection *connection;
    psi_result *result;
    PSI_TRY(check_outputs(args, err));
    PSI_TRY(read_set(&set, &text, &arena, args->values[FLAG_SET], err));
    show_progress(args->cfg);
    if (args->cfg->report_progress) args->cfg->report_progress(NULL, "connect", 0);
    PSI_TRY(meet_peer(&connection, &arena, args, err));

    PSI_TRY(psi_query(connection, &result, set, args->cfg, err));
    hide_progress();
    PSI_TRY(psi_defer(&arena, psi_release_result, result, err));
    PSI_TRY(write_matches(args, text, result, err));
    PSI_TRY(write_record(args, result->record, false, err));
    show_summary(stderr, &result->report);
    return PSI_OK;
}

const command query_command = {
    .name = "query",
    .summary = "ask a server which of your items it has",
    .details = "Prints the lines of the file whose items the server has. The server chooses the\n"
               "protocol and its options; name one here to insist on it. --tls-ca, with a file or\n"
               "'system', turns TLS on.\n\n"
               "  psi query --set mine.txt --connect 127.0.0.1:7700\n",
    .required = FLAG(SET) | FLAG(CONNECT),
    .optional = PARTY_FLAGS | TLS_FLAGS | FLAG(TLS_NAME) | FLAG(OUT),
    .run = run,
};
