/* psi serve: the server. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/io/connect.h"
#include "cli/io/display.h"
#include "cli/io/input.h"
#include "cli/io/output.h"

typedef struct server {
    const arguments *args;
    const psi_file *file; /* both NULL with a database */
    const psi_set *set;
} server;

static psi_status write_outcome(const server *s, const psi_result *result, psi_error *err) {
    hide_progress();
    if (psi_result_outputs(result)) PSI_TRY(write_result(s->args, s->file, s->set, result, err));
    PSI_TRY(write_record(s->args, result, !s->args->values[FLAG_ONCE], err));
    psi_result_summarize(result, stderr);
    if (s->file) show_tally(s->args->values[FLAG_SET], psi_file_tally(s->file));
    return PSI_OK;
}

static void log_outcome(void *context, const psi_result *result, const psi_error *failure) {
    psi_error err;
    if (failure || write_outcome(context, result, &err) != PSI_OK)
        show_error(failure ? failure : &err);
}

static psi_status serve_once(psi_result **out, psi_listener *listener, const psi_set *set,
                             psi_db *db, const arguments *args, psi_error *err) {
    OWNED(psi_connection, connection);
    show_progress(args->cfg);
    PSI_TRY(connect_to_peer(&connection, listener, args, err));
    return db ? psi_serve_db(connection, out, db, args->cfg, err)
              : psi_serve(connection, out, set, args->cfg, err);
}

/* A database takes --kind, as a check. */
static psi_status check_flags(const arguments *args, psi_error *err) {
    const bool stored = args->values[FLAG_DB];
    psi_option_info f;
    if (args->values[FLAG_ONCE] && given(args, "max-clients"))
        return psi_fail(err, PSI_ERR_USAGE, "--max-clients does not apply with --once");
    if (stored == (args->values[FLAG_SET] != NULL))
        return psi_fail(err, PSI_ERR_USAGE, "psi serve needs --set FILE or --db DIR, not both");
    for (size_t i = 0; stored && flag_at(&f, i); i++) {
        const bool of_files =
            i < FLAGS ? (FILE_FLAGS | FLAG(LABEL_COLUMN)) >> i & 1 : strcmp(f.group, "keys") == 0;
        if (of_files && args->values[i] && strcmp(f.name, "kind") != 0)
            return psi_fail(err, PSI_ERR_USAGE, "--%s does not apply with --db", f.name);
    }
    return psi_config_check(args->cfg, PSI_SERVER, server_has(args), err);
}

static psi_status open_database(psi_db **out, const arguments *args, psi_error *err) {
    PSI_TRY(psi_db_open(out, args->values[FLAG_DB], err));
    PSI_TRY(psi_config_use_db(args->cfg, *out, err));
    return psi_db_check(*out, err);
}

static psi_status run(const arguments *args, psi_error *err) {
    OWNED(psi_file, file);
    OWNED(psi_set, set);
    OWNED(psi_db, db);
    OWNED(psi_listener, listener);
    OWNED(psi_result, result);
    uint64_t mebibytes = ((uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20) / 4 * 3;
    (void)signal(SIGPIPE, SIG_IGN); /* a script may read the port and then stop listening */
    PSI_TRY(check_flags(args, err));
    if (args->values[FLAG_MAX_MEMORY])
        PSI_TRY(parse_number(&mebibytes, args, FLAG_MAX_MEMORY, 1, 1000000000, err));
    PSI_TRY(check_outputs(args, err));
    if (args->values[FLAG_SET]) PSI_TRY(open_input(&file, args, FLAG_SET, PSI_SERVER, err));
    if ((file ? psi_file_read(file, &set, err) : open_database(&db, args, err)) != PSI_OK)
        return withdraw(args, err);

    server s = {args, file, set};
    psi_cap_memory(mebibytes << 20);
    PSI_TRY(start_listening(&listener, args, err));
    psi_warn_of_risks(listener, args->cfg, stderr);
    if (!args->values[FLAG_ONCE])
        return psi_serve_clients(listener, set, db, log_outcome, &s, args->cfg, err);
    PSI_TRY(serve_once(&result, listener, set, db, args, err));
    return write_outcome(&s, result, err);
}

const command serve_command = {
    .name = "serve",
    .summary = "hold a set or a database for clients to query",
    .details =
        "Answers clients from --set or --db, and learns only the size of each one's set. Without\n"
        "--once it waits for ever, and --stats gains a line for each client. --tls-cert and\n"
        "--tls-key turn TLS on. Anyone who reaches the server may query, unless --tls-ca says "
        "who.\n\n"
        "  psi serve --set theirs.txt --listen 127.0.0.1:7700\n",
    .required = FLAG(LISTEN),
    .optional = FLAG(SET) | FLAG(DB) | FILE_FLAGS | FLAG(LABEL_COLUMN) | PARTY_FLAGS | FLAG(ONCE) |
                FLAG(MAX_MEMORY),
    .options = "keys " PARTY_OPTIONS " tls server",
    .run = run,
};
