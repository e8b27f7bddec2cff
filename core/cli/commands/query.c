/* psi query and psi prepare: the client. */
#include "cli/io/display.h"
#include "cli/io/input.h"
#include "cli/io/meet.h"
#include "cli/io/output.h"
#include "session/session.h"

/* The state comes first, as the server would not wait while another run holds it. */
static psi_status reach_server(psi_connection **connection, psi_state **state, psi_arena *arena,
                               const arguments *args, psi_error *err) {
    *state = NULL;
    show_progress(args->cfg);
    if (args->values[FLAG_STATE]) PSI_TRY(open_state(state, arena, args->values[FLAG_STATE], err));
    if (args->cfg->report_progress) args->cfg->report_progress(NULL, "connect", 0);
    return meet_peer(connection, arena, args, err);
}

static psi_status load(psi_set **out, psi_file *file, psi_arena *arena, const arguments *args,
                       psi_error *err) {
    PSI_TRY(keep_rows(file, arena, err));
    if (read_set(out, file, arena, err) == PSI_OK) return PSI_OK;
    withdraw(args);
    return err->status;
}

static psi_status query(const arguments *args, psi_error *err) {
    PSI_SCRATCH(arena);
    psi_set *set;
    psi_file file;
    psi_state *state;
    psi_connection *connection;
    psi_result *result;
    PSI_TRY(describe_file(&file, args, FLAG_SET, err));
    PSI_TRY(check_outputs(args, err));
    PSI_TRY(load(&set, &file, &arena, args, err));
    PSI_SCRATCH(visit);
    PSI_TRY(reach_server(&connection, &state, &visit, args, err));

    PSI_TRY(state ? psi_query_with(connection, &result, state, set, args->cfg, err)
                  : psi_query(connection, &result, set, args->cfg, err));
    psi_arena_release(&visit); /* so that the server cannot time the writing of the matches */
    hide_progress();
    PSI_TRY(psi_defer(&arena, psi_release_result, result, err));
    PSI_TRY(write_result(args, (outcome){&file, set, result}, err));
    PSI_TRY(write_record(args, result->record, false, err));
    show_summary(stderr, &result->report);
    show_tally(file.path, &file.tally, set->size);
    return PSI_OK;
}

static psi_status prepare(const arguments *args, psi_error *err) {
    PSI_SCRATCH(arena);
    uint64_t items;
    psi_state *state;
    psi_connection *connection;
    psi_result *result;
    PSI_TRY(parse_size(&items, args, FLAG_CLIENT_SIZE, err));
    PSI_TRY(check_outputs(args, err));
    PSI_TRY(reach_server(&connection, &state, &arena, args, err));

    PSI_TRY(psi_prepare(connection, &result, state, items, args->cfg, err));
    hide_progress();
    PSI_TRY(psi_defer(&arena, psi_release_result, result, err));
    PSI_TRY(write_record(args, result->record, false, err));
    show_summary(stderr, &result->report);
    return PSI_OK;
}

const command query_command = {
    .name = "query",
    .summary = "ask a server which of your items it has",
    .details =
        "Prints the rows of the file whose keys the server has. The server chooses the\n"
        "protocol and its options; name one here to insist on it. --tls-ca, with a file or\n"
        "'system', turns TLS on. With --state it keeps a database's filter, fetches only what\n"
        "has changed, and spends the slots of psi prepare.\n\n"
        "  psi query --set mine.txt --connect 127.0.0.1:7700\n",
    .required = FLAG(SET) | FLAG(CONNECT),
    .optional = FILE_FLAGS | PARTY_FLAGS | TLS_FLAGS | FLAG(TLS_NAME) | FLAG(STATE) | FLAG(OUT) |
                FLAG(PEER_TEXT),
    .run = query,
};

const command prepare_command = {
    .name = "prepare",
    .summary = "do ahead of time all of a query that needs no items",
    .details =
        "Fetches or updates the filter of a server's database, and prepares slots until the\n"
        "state has enough for --client-size items, over any number of queries.\n\n"
        "  psi prepare --client-size 1024 --connect 127.0.0.1:7700 --state phone\n",
    .required = FLAG(CLIENT_SIZE) | FLAG(CONNECT) | FLAG(STATE),
    .optional = (PARTY_FLAGS & ~(FLAG(OP) | FLAG(INSECURE))) | TLS_FLAGS | FLAG(TLS_NAME),
    .run = prepare,
};
