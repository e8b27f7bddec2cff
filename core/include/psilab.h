/* libpsilab: private set intersection between two parties.
 *
 * The server holds a set and learns the size of the client's. The client learns which of its items
 * the server has, and the size of the server's set. Each party makes a psi_set and a
 * psi_connection, then calls psi_serve or psi_query.
 *
 * Conventions
 * - A function that can fail returns a psi_status and describes the failure in *err, which must
 *   not be NULL. On failure *out is NULL: no partial result escapes.
 * - Arguments are borrowed for the call. Release every *out with its _free, which accepts NULL.
 * - Any number of threads may share a handle that they pass as const. Other uses are for one
 *   thread at a time. */
#ifndef PSILAB_H
#define PSILAB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define PSI_VERSION "0.1.0"
#define PSI_MAX_ITEMS (UINT64_C(1) << 30) /* in one set, repeats included */
#define PSI_MAX_ITEM_BYTES (1 << 20)      /* in an item that is read from a file or normalised */
#define PSI_MAX_LABEL_BYTES 4096          /* in a label, or an item of a union */
#define PSI_MUST_USE __attribute__((warn_unused_result))

/* ---- Errors ---- */

typedef enum psi_status {
    PSI_OK = 0,
    PSI_ERR_USAGE = 1,   /* an unknown or impossible option, or a back end that this CPU lacks */
    PSI_ERR_INPUT = 2,   /* a set or a store cannot be read, or is past a limit */
    PSI_ERR_MEMORY = 3,  /* memory or threads ran out */
    PSI_ERR_IO = 4,      /* the network or a file failed, or the peer went away */
    PSI_ERR_TIMEOUT = 5, /* no connection, or a silent peer, for longer than the timeout */
    PSI_ERR_PEER = 6,    /* the peer disagreed, broke the protocol or gave up */
    PSI_ERR_CRYPTO = 7   /* randomness, a self-check or a library failed, or a 2^-40 event */
} psi_status;

typedef struct psi_error {
    psi_status status;
    char message[512]; /* one line that names the cause; never holds an item or a key */
} psi_error;

/* ---- Options ---- */

typedef struct psi_config psi_config;

PSI_MUST_USE psi_status psi_config_new(psi_config **out, psi_error *err);
/* Names and values are those of the command's flags: "protocol", "op", "backend", "threads",
 * "link", "timeout", "budget", "budget-period", "kind", "region", "skip-invalid", those that start
 * with "tls-", and a protocol's own, such as "fpr". The server chooses the protocol and its
 * options, and its "op" lists the operations that it allows, between commas. It may set
 * "min-client-size". A client that sets a protocol or an option insists on it, and the run fails if
 * the server differs. A switch, such as "profile", is "yes" or "no". A protocol or options that are
 * insecure run only if both parties turn on the switch "insecure".
 */
PSI_MUST_USE psi_status psi_config_set(psi_config *cfg, const char *name, const char *value,
                                       psi_error *err);
/* Calls report on the thread that runs the party, as the run's traffic passes. */
typedef void psi_progress_fn(void *context, const char *phase, double fraction);
void psi_config_on_progress(psi_config *cfg, psi_progress_fn *report, void *context);
void psi_config_free(psi_config *cfg);

/* ---- Sets ---- */

typedef struct psi_set psi_set;
typedef struct psi_item {
    const void *bytes;
    size_t length;
} psi_item;

/* A set of the kind "bytes": strings of any length, compared exactly. It keeps a digest of each.
 * An empty item matches nothing. Both parties' sets must be of one kind, or the run fails. */
PSI_MUST_USE psi_status psi_set_new(psi_set **out, const psi_item *items, size_t count,
                                    psi_error *err);
/* A set of the option "kind", by default "text", which compares UTF-8 items as the command does
 * (docs/files.md). An item that is not of its kind is an error that gives its position, unless
 * "skip-invalid" is on. A server that allows the "op" union needs a set made so, which keeps its
 * items. */
PSI_MUST_USE psi_status psi_set_new_as(psi_set **out, const psi_item *items, size_t count,
                                       const psi_config *cfg, psi_error *err);
/* Gives the item at each position a label, for a server whose protocol returns them: "he". An item
 * that is repeated with another label is an error that gives both positions. */
PSI_MUST_USE psi_status psi_set_label(psi_set *set, const psi_item *labels, size_t count,
                                      psi_error *err);
/* The number of items that match nothing, being empty or not of their kind. */
uint64_t psi_set_skipped(const psi_set *set);
/* The number of distinct items, which is all that the peer learns of the set's size. */
uint64_t psi_set_size(const psi_set *set);
void psi_set_free(psi_set *set);

/* ---- Connections, which a run secures if its options ask for TLS ---- */

typedef struct psi_listener psi_listener;
typedef struct psi_connection psi_connection; /* carries one run */

/* TCP. An address is HOST:PORT, with an IPv6 host in brackets. An empty host is loopback, and port
 * 0 picks a free port. */
PSI_MUST_USE psi_status psi_listen(psi_listener **out, const char *address, psi_error *err);
/* The numeric address that was bound. It lives as long as the listener. */
const char *psi_listener_address(const psi_listener *listener);
/* Waits up to timeout seconds for a client, or for ever if timeout is 0. */
PSI_MUST_USE psi_status psi_accept(psi_listener *listener, psi_connection **out, double timeout,
                                   psi_error *err);
/* Makes psi_accept fail with PSI_ERR_IO, now and from now on. Any thread or signal handler may call
 * it, until the listener is freed. */
void psi_listener_cancel(psi_listener *listener);
void psi_listener_free(psi_listener *listener);

/* Keeps trying for timeout seconds, so either party may start first. */
PSI_MUST_USE psi_status psi_connect(psi_connection **out, const char *address, double timeout,
                                    psi_error *err);

/* Takes over a connected stream socket of any family, even on failure. There is no host for TLS to
 * check, so a client sets "tls-name". */
PSI_MUST_USE psi_status psi_connection_of_socket(psi_connection **out, int socket, psi_error *err);

/* The caller's own way to the peer: a reliable, ordered stream of bytes in each direction. The
 * bytes are those that TCP would carry, so the peer may use either.
 *
 * read and write may block for as long as they like: the option "timeout" holds all the same. Each
 * has a thread of its own, from psi_connection_new to psi_connection_free, so neither may hold up
 * the other. Each returns how many bytes it moved, which may be fewer than size, or -1 with the
 * cause in errno. After a failure other than EINTR it is not called again. */
typedef struct psi_transport {
    /* Waits for at least one byte. Returns 0 once the peer has finished. */
    ptrdiff_t (*read)(void *context, void *out, size_t size);
    /* Takes at least one byte, and sends it without waiting for more. */
    ptrdiff_t (*write)(void *context, const void *bytes, size_t size);
    /* Follows the last write, on its thread: the peer's read should return 0 after those bytes.
     * It may be NULL, but the peer's run then ends up to two seconds later. */
    void (*finish)(void *context);
    /* Makes the three above return promptly, now and from now on, without losing what was written.
     * psi_connection_free calls it once, on the caller's thread. */
    void (*stop)(void *context);
    void *context;
} psi_transport;

/* Copies *transport, whose context must outlive the connection. On failure it has called nothing.
 * TLS needs "tls-name" here too. */
PSI_MUST_USE psi_status psi_connection_new(psi_connection **out, const psi_transport *transport,
                                           psi_error *err);

/* Makes the connection's run fail with PSI_ERR_IO, at once if it waits for the peer and otherwise
 * when it next does. Any thread or signal handler may call it, until the connection is freed. */
void psi_connection_cancel(psi_connection *connection);
/* A transport first gets the run's "timeout" for each write that is still due, unless the run
 * timed out or was cancelled. No callback runs after this returns. */
void psi_connection_free(psi_connection *connection);

/* ---- Runs ---- */

typedef struct psi_result psi_result;

PSI_MUST_USE psi_status psi_serve(psi_connection *connection, psi_result **out, const psi_set *set,
                                  const psi_config *cfg, psi_error *err);
PSI_MUST_USE psi_status psi_query(psi_connection *connection, psi_result **out, const psi_set *set,
                                  const psi_config *cfg, psi_error *err);

/* In place of a run: tells the peer that this party has failed on its own input, and no more. */
PSI_MUST_USE psi_status psi_withdraw(psi_connection *connection, bool as_server,
                                     const psi_config *cfg, psi_error *err);

/* Whether the server has the item that stood at this position in the call to psi_set_new. A
 * server's result holds no match. */
bool psi_result_has(const psi_result *result, size_t position);
/* The server's label for it: exact bytes of the peer's choosing, which live as long as the result.
 * They are NULL if there is no match, or if the server has no labels. */
psi_item psi_result_label(const psi_result *result, size_t position);
/* The number of distinct items that matched, which is all that the "op" count gives. */
uint64_t psi_result_matches(const psi_result *result);
/* Of the "op" union: the server's items that the client lacks, in their kind's one form and in a
 * random order. They are bytes of the peer's choosing, and live as long as the result. */
uint64_t psi_result_item_count(const psi_result *result);
psi_item psi_result_item(const psi_result *result, size_t i);
/* The run's record as one JSON object (docs/record.md). It lives as long as the result. */
const char *psi_result_record(const psi_result *result);
void psi_result_free(psi_result *result);

/* ---- Databases: a server's set, encoded once for many clients (docs/service.md) ---- */

/* Any number of threads and processes may serve and change one database at once. A change is on the
 * disk when its function returns, and one that fails changes nothing. */
typedef struct psi_db psi_db;

/* Makes the folder if need be. The protocol is "oprf" unless the options name another. */
PSI_MUST_USE psi_status psi_db_build(const char *folder, const psi_set *set, const psi_config *cfg,
                                     psi_error *err);
PSI_MUST_USE psi_status psi_db_open(psi_db **out, const char *folder, psi_error *err);
/* Each counts the items that were not already as they should be. Adding replaces a label. */
PSI_MUST_USE psi_status psi_db_add(psi_db *db, uint64_t *added, const psi_set *set,
                                   const psi_config *cfg, psi_error *err);
PSI_MUST_USE psi_status psi_db_remove(psi_db *db, uint64_t *removed, const psi_set *set,
                                      const psi_config *cfg, psi_error *err);
/* Encodes the set under a new key. Clients then fetch a new filter, and lose their slots. */
PSI_MUST_USE psi_status psi_db_rotate(psi_db *db, const psi_config *cfg, psi_error *err);
PSI_MUST_USE psi_status psi_serve_db(psi_connection *connection, psi_result **out, psi_db *db,
                                     const psi_config *cfg, psi_error *err);
void psi_db_free(psi_db *db);

/* ---- A client's state: what it keeps of a database from one run to the next ---- */

typedef struct psi_state psi_state;

/* Makes the folder if need be, and waits until no other handle has it open. */
PSI_MUST_USE psi_status psi_state_open(psi_state **out, const char *folder, psi_error *err);
/* Brings the state up to date, and readies it for this many items. The result holds no match. */
PSI_MUST_USE psi_status psi_prepare(psi_connection *connection, psi_result **out, psi_state *state,
                                    uint64_t items, const psi_config *cfg, psi_error *err);
/* psi_query, which does only the work that the state has not done already. */
PSI_MUST_USE psi_status psi_query_with(psi_connection *connection, psi_result **out,
                                       psi_state *state, const psi_set *set, const psi_config *cfg,
                                       psi_error *err);
void psi_state_free(psi_state *state);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
