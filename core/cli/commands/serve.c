#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

#include "cli/io/display.h"
#include "cli/io/input.h"
#include "cli/io/meet.h"
#include "cli/io/output.h"
#include "session/database.h"
#include "session/session.h"

typedef struct service {
    const arguments *args;
    psi_set *set; /* one or the other */
    psi_db *db;
    psi_config stored; /* the options with the database's own */
    psi_listener *listener;
    unsigned places;
    sem_t free_places;
} service;

typedef struct visit {
    service *service;
    psi_connection *connection;
} visit;

/* Frees the connection. */
static psi_status answer(const service *s, psi_connection *connection, psi_error *err) {
    psi_result *result;
    psi_status status = s->db ? psi_serve_db(connection, &result, s->db, s->args->cfg, err)
                              : psi_serve(connection, &result, s->set, s->args->cfg, err);
    psi_connection_free(connection);
    hide_progress();
    PSI_TRY(status);

    flockfile(stderr); /* keeps one client's record and summary apart from another's */
    status = write_record(s->args, result->record, !s->args->values[FLAG_ONCE], err);
    if (status == PSI_OK) show_summary(stderr, &result->report);
    if (status == PSI_OK && s->set)
        show_tally(s->args->values[FLAG_SET], &s->set->tally, s->set->size);
    funlockfile(stderr);
    psi_result_free(result);
    return status;
}

static void *attend(void *argument) {
    const visit v = *(visit *)argument;
    free(argument);
    psi_error err;
    if (answer(v.service, v.connection, &err) != PSI_OK) show_error(&err);
    (void)sem_post(&v.service->free_places);
    return NULL;
}

static psi_status admit(service *s, psi_error *err) {
    psi_connection *connection;
    PSI_TRY(psi_accept(s->listener, &connection, 0, err));
    pthread_t thread;
    visit *v = malloc(sizeof *v);
    if (v) *v = (visit){s, connection};
    if (v && pthread_create(&thread, NULL, attend, v) == 0) {
        (void)pthread_detach(thread);
        return PSI_OK;
    }
    free(v);
    psi_connection_free(connection);
    return psi_fail(err, PSI_ERR_MEMORY, "turned a client away: out of memory or threads");
}

/* Each client has a thread, so a slow one holds up no other. Whatever fails here, such as running
 * out of descriptors, passes as clients leave. */
_Noreturn static void serve_for_ever(service *s) {
    (void)sem_init(&s->free_places, 0, s->places);
    for (psi_error err;;) {
        if (sem_wait(&s->free_places) != 0 || admit(s, &err) == PSI_OK) continue;
        show_error(&err);
        (void)sem_post(&s->free_places);
        (void)nanosleep(&(struct timespec){.tv_sec = 1}, NULL);
    }
}

static psi_status count_places(unsigned *out, const arguments *args, psi_error *err) {
    const char *given = args->values[FLAG_MAX_CLIENTS];
    double places = args->values[FLAG_DB] ? 256 : 8; /* a database's clients take little memory */
    if (given && args->values[FLAG_ONCE])
        return psi_fail(err, PSI_ERR_USAGE, "--max-clients does not apply with --once");
    if (given)
        PSI_TRY(psi_parse_number(&places, "max-clients", given, (psi_range){1, 10000, true}, err));
    *out = (unsigned)places;
    return PSI_OK;
}

static psi_status read_memory_cap(uint64_t *out, const arguments *args, psi_error *err) {
    const char *given = args->values[FLAG_MAX_MEMORY];
    double mebibytes;
    *out = psi_physical_memory() / 4 * 3;
    if (!given) return PSI_OK;
    PSI_TRY(psi_parse_number(&mebibytes, "max-memory", given, (psi_range){1, 1e9, true}, err));
    *out = (uint64_t)mebibytes << 20;
    return PSI_OK;
}

static psi_status load_database(service *s, psi_arena *arena, psi_error *err) {
    PSI_TRY(open_database(&s->db, arena, s->args->values[FLAG_DB], err));
    PSI_TRY(psi_db_config(&s->stored, s->db, s->args->cfg, err));
    return psi_db_check(s->db, &(psi_db_header){0}, false, err);
}

static psi_status load(service *s, psi_arena *arena, psi_error *err) {
    const arguments *args = s->args;
    const char *folder = args->values[FLAG_DB];
    psi_file file;
    if (!folder == !args->values[FLAG_SET])
        return psi_fail(err, PSI_ERR_USAGE, "psi serve needs --set FILE or --db DIR, not both");
    for (flag f = 0; folder && f < FLAGS; f++)
        if (args->values[f] && f != FLAG_KIND && ((FILE_FLAGS | FLAG(LABEL_COLUMN)) >> f & 1))
            return psi_fail(err, PSI_ERR_USAGE, "--%s does not apply with --db", flag_name(f));
    PSI_TRY(psi_config_check_budget(args->cfg, folder, err));
    if (!folder) {
        PSI_TRY(describe_file(&file, args, FLAG_SET, err));
        PSI_TRY(psi_config_check_labels(args->cfg, psi_config_protocol(args->cfg),
                                        file.columns.labeled, err));
    }
    if ((folder ? load_database(s, arena, err) : read_set(&s->set, &file, arena, err)) == PSI_OK)
        return PSI_OK;
    withdraw(args);
    return err->status;
}

static void warn_of_risks(const service *s) {
    const psi_config *cfg = s->args->cfg;
    if (!psi_listener_is_local(s->listener) && !psi_tls_wanted(&cfg->tls))
        (void)fputs(
            "warning: listening beyond loopback without TLS, so anyone may query or tamper\n",
            stderr);
    const psi_setting *adversary = psi_setting_named(s->stored.settings, "adversary");
    if (s->args->values[FLAG_BUDGET] && adversary && adversary->value == 0)
        (void)fputs("warning: without --adversary malicious, a client that cheats can take the key "
                    "and so evade the budget\n",
                    stderr);
}

static psi_status run(const arguments *args, psi_error *err) {
    PSI_SCRATCH(arena);
    service s = {.args = args};
    uint64_t memory;
    (void)signal(SIGPIPE, SIG_IGN); /* a script may read the port and then stop listening */
    PSI_TRY(count_places(&s.places, args, err));
    PSI_TRY(read_memory_cap(&memory, args, err));
    PSI_TRY(check_outputs(args, err));
    PSI_TRY(load(&s, &arena, err));
    psi_cap_memory(memory);
    PSI_TRY(start_listening(&s.listener, &arena, args, err));
    warn_of_risks(&s);
    if (!args->values[FLAG_ONCE]) serve_for_ever(&s);

    psi_connection *connection;
    show_progress(args->cfg);
    PSI_TRY(psi_accept(s.listener, &connection, args->cfg->timeout, err));
    return answer(&s, connection, err);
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
    .optional = FLAG(SET) | FLAG(DB) | FILE_FLAGS | FLAG(LABEL_COLUMN) | PARTY_FLAGS | TLS_FLAGS |
                FLAG(TLS_CLIENTS) | FLAG(ONCE) | FLAG(MAX_CLIENTS) | FLAG(MIN_CLIENT_SIZE) |
                FLAG(MAX_MEMORY) | FLAG(BUDGET) | FLAG(BUDGET_PERIOD),
    .run = run,
};
