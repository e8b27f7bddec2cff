#include "cli/display.h"
#include "cli/input.h"
#include "cli/meet.h"
#include "cli/output.h"
#include "session/session.h"

/* A client that fails ends the server only if it was to be the only one. */
static psi_status serve_next(psi_listener *listener, const psi_set *set, const arguments *args,
                             psi_error *err) {
    PSI_SCRATCH(arena);
    const bool once = args->values[FLAG_ONCE];
    psi_connection *connection;
    psi_result *result;
    PSI_TRY(psi_accept(listener, &connection, once ? args->cfg->timeout : 0, err));
    PSI_TRY(psi_defer(&arena, psi_release_connection, connection, err));
    const psi_status status = psi_serve(connection, &result, set, args->cfg, err);
    hide_progress();
    if (status != PSI_OK) {
        if (!once) show_error(err);
        return once ? status : PSI_OK;
    }
    PSI_TRY(psi_defer(&arena, psi_release_result, result, err));
    PSI_TRY(write_record(args, result->record, !once, err));
    show_summary(stderr, &result->report);
    return PSI_OK;
}

static psi_status run(const arguments *args, psi_error *err) {
    PSI_SCRATCH(arena);
    psi_set *set;
    psi_listener *listener;
    PSI_TRY(check_outputs(args, err));
    PSI_TRY(read_set(&set, NULL, &arena, args->values[FLAG_SET], err));
    PSI_TRY(start_listening(&listener, &arena, args, err));
    show_progress(args->cfg);
    do PSI_TRY(serve_next(listener, set, args, err));
    while (!args->values[FLAG_ONCE]);
    return PSI_OK;
}

const command serve_command = {
    .name = "serve",
    .summary = "hold a set for clients to query",
    .details =
        "Answers one client after another, and learns only the size of each one's set. The\n"
        "connection is neither encrypted nor authenticated: anyone who reaches it may query.\n"
        "Without --once it waits for ever, and --stats gains a line for each client.\n\n"
        "  psi serve --set theirs.txt --listen 127.0.0.1:7700\n",
    .required = FLAG(SET) | FLAG(LISTEN),
    .optional = PARTY_FLAGS | FLAG(ONCE),
    .run = run,
};
