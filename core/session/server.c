/* The server loop, which the command and Python share. */
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

#include "net/connection.h"
#include "session/config.h"

typedef struct server {
    const psi_set *set;
    psi_db *db;
    const psi_config *cfg;
    psi_outcome_fn *report;
    void *context;
    pthread_mutex_t reporting;
    sem_t free_threads;
} server;

typedef struct client {
    server *server;
    psi_connection *connection;
} client;

static void report_outcome(server *s, const psi_result *result, const psi_error *failure) {
    (void)pthread_mutex_lock(&s->reporting);
    s->report(s->context, result, result ? NULL : failure);
    (void)pthread_mutex_unlock(&s->reporting);
}

static void *client_thread(void *argument) {
    const client c = *(client *)argument;
    server *s = c.server;
    psi_result *result;
    psi_error err;
    free(argument);
    (void)!(s->set ? psi_serve(c.connection, &result, s->set, s->cfg, &err)
                   : psi_serve_db(c.connection, &result, s->db, s->cfg, &err));
    psi_connection_free(c.connection);
    report_outcome(s, result, &err);
    psi_result_free(result);
    (void)sem_post(&s->free_threads);
    return NULL;
}

static psi_status accept_client(server *s, psi_listener *listener, psi_error *err) {
    psi_connection *connection;
    pthread_t thread;
    PSI_TRY(psi_accept(listener, &connection, 0, err));
    client *c = malloc(sizeof *c);
    if (c) *c = (client){s, connection};
    if (c && pthread_create(&thread, NULL, client_thread, c) == 0) {
        (void)pthread_detach(thread);
        return PSI_OK;
    }
    free(c);
    psi_connection_free(connection);
    return psi_fail(err, PSI_ERR_MEMORY, "turned a client away: out of memory or threads");
}

static void take_thread(server *s) {
    while (sem_wait(&s->free_threads) != 0) continue; /* a signal interrupted it */
}

psi_status psi_serve_clients(psi_listener *listener, const psi_set *set, psi_db *db,
                             psi_outcome_fn *report, void *context, const psi_config *cfg,
                             psi_error *err) {
    /* A database's clients take little memory. */
    const unsigned max_clients = cfg->max_clients ? cfg->max_clients : db ? 256 : 8;
    server s = {set, db, cfg, report, context, .reporting = PTHREAD_MUTEX_INITIALIZER};
    if (!set == !db) return psi_fail(err, PSI_ERR_USAGE, "a server has a set or a database");
    (void)sem_init(&s.free_threads, 0, max_clients);
    for (psi_error failure;;) {
        take_thread(&s);
        if (accept_client(&s, listener, &failure) == PSI_OK) continue;
        (void)sem_post(&s.free_threads);
        if (psi_listener_is_cancelled(listener)) break;
        /* A shortage, as of descriptors, passes as clients leave. */
        report_outcome(&s, NULL, &failure);
        (void)nanosleep(&(struct timespec){.tv_sec = 1}, NULL);
    }
    for (unsigned i = 0; i < max_clients; i++) take_thread(&s);
    (void)sem_destroy(&s.free_threads);
    return PSI_OK;
}

void psi_warn_of_risks(const psi_listener *listener, const psi_config *cfg, FILE *file) {
    const psi_storage *storage = psi_config_protocol(cfg)->storage;
    psi_case c;
    psi_error err;
    if (!psi_listener_is_local(listener) && !psi_tls_wanted(&cfg->tls))
        (void)fputs(
            "warning: listening beyond loopback without TLS, so anyone may query or tamper\n",
            file);
    if (isfinite(cfg->budget.items) && storage && storage->budget_weakness &&
        psi_config_case(&c, cfg, cfg->protocol, 0, 0, &err) == PSI_OK &&
        storage->budget_weakness(&c))
        (void)fprintf(file, "warning: %s\n", storage->budget_weakness(&c));
}
