/* psi relay: an emulated link for programs other than psi. */
#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/io/connect.h"
#include "cli/io/display.h"
#include "net/connection.h"
#include "session/config.h"

enum { CHUNK = 256 << 10 };

/* These are static, as a connection's threads may outlast the command. */
static _Atomic uint64_t bytes_down, bytes_up;

typedef struct relayed {
    psi_connection *caller;
    psi_link link;
    double timeout;
    char target[PSI_HOST_SIZE + 16];
} relayed;

typedef struct direction {
    psi_stream from, to;
    _Atomic uint64_t *count;
    uint8_t *buffer;
} direction;

static bool would_block(ssize_t moved) { return moved < 0 && (errno == EAGAIN || errno == EINTR); }

static bool write_all(const psi_stream *to, struct iovec rest) {
    while (rest.iov_len > 0) {
        const ssize_t put = to->write(to->context, &rest, 1);
        if (would_block(put))
            to->wait(to->context, POLLOUT, 1);
        else if (put < 0)
            return false;
        else
            rest = (struct iovec){(uint8_t *)rest.iov_base + put, rest.iov_len - (size_t)put};
    }
    return true;
}

/* Until either end closes. */
static void *pump(void *argument) {
    const direction *d = argument;
    for (;;) {
        const ssize_t got = d->from.read(d->from.context, d->buffer, CHUNK);
        if (would_block(got)) {
            d->from.wait(d->from.context, POLLIN, 1);
            continue;
        }
        if (got <= 0) break;
        *d->count += (size_t)got;
        if (!write_all(&d->to, (struct iovec){d->buffer, (size_t)got})) break;
    }
    d->to.finish(d->to.context);
    return NULL;
}

static psi_status carry(const relayed *v, psi_error *err) {
    PSI_SCRATCH(arena);
    psi_connection *target;
    psi_stream far;
    const psi_stream near = psi_socket_stream(&v->caller->socket);
    PSI_TRY(psi_connect(&target, v->target, v->timeout, err));
    PSI_TRY(psi_defer(&arena, psi_release_connection, target, err));
    PSI_TRY(psi_shape(&far, &arena, &target->socket, &v->link, false, err));

    direction up = {near, far, &bytes_up, NULL};
    direction down = {far, near, &bytes_down, NULL};
    PSI_TRY(PSI_NEW(&arena, up.buffer, CHUNK, err));
    PSI_TRY(PSI_NEW(&arena, down.buffer, CHUNK, err));
    pthread_t thread;
    PSI_TRY(psi_start_thread(&thread, pump, &up, err));
    pump(&down);
    pthread_join(thread, NULL);
    return PSI_OK;
}

static void *relay_thread(void *argument) {
    relayed *v = argument;
    psi_error err;
    if (carry(v, &err) != PSI_OK) show_error(&err);
    psi_connection_free(v->caller);
    free(v);
    return NULL;
}

/* Frees the connection, now or when it ends. */
static psi_status start_relay(psi_connection *caller, const arguments *args, psi_error *err) {
    pthread_t thread;
    relayed *v = malloc(sizeof *v);
    if (v) {
        *v = (relayed){caller, args->cfg->link, args->cfg->timeout, ""};
        (void)snprintf(v->target, sizeof v->target, "%s", args->values[FLAG_TO]);
    }
    if (v && pthread_create(&thread, NULL, relay_thread, v) == 0) {
        (void)pthread_detach(thread);
        return PSI_OK;
    }
    free(v);
    psi_connection_free(caller);
    return psi_fail(err, PSI_ERR_MEMORY, "cannot relay a connection: out of memory or threads");
}

static bool input_has_ended(void) {
    char ignored[256];
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) > 0 &&
           read(STDIN_FILENO, ignored, sizeof ignored) <= 0;
}

static void print_counts(uint64_t connections) {
    psi_json json = {.file = stdout};
    psi_json_open(&json, NULL, '{');
    psi_json_number(&json, "connections", (double)connections);
    psi_json_number(&json, "bytes_down", (double)bytes_down);
    psi_json_number(&json, "bytes_up", (double)bytes_up);
    psi_json_close(&json, '}');
    (void)puts("");
}

static psi_status relay(const arguments *args, psi_error *err) {
    const double glance = 0.05; /* seconds between looks at standard input */
    OWNED(psi_listener, listener);
    uint64_t connections = 0;
    PSI_TRY(start_listening(&listener, args, err));
    if (!psi_listener_is_local(listener))
        return psi_fail(err, PSI_ERR_USAGE, "psi relay listens on loopback alone");
    while (!input_has_ended()) {
        psi_connection *caller;
        const psi_status status = psi_accept(listener, &caller, glance, err);
        if (status == PSI_ERR_TIMEOUT) continue;
        PSI_TRY(status);
        PSI_TRY(start_relay(caller, args, err));
        connections++;
    }
    print_counts(connections);
    return PSI_OK;
}

const command relay_command = {
    .name = "relay",
    .summary = "put another program's connections through an emulated link",
    .details =
        "Passes each connection on to --to, over a --link of its own. Down is from --to. When\n"
        "standard input ends, it prints the connections and the bytes each way as JSON.\n\n"
        "  psi relay --listen 127.0.0.1:7701 --to 127.0.0.1:7700 --link wifi\n",
    .required = FLAG(LISTEN) | FLAG(TO),
    .options = "link timeout",
    .run = relay,
};
