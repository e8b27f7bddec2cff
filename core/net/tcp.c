#include "net/connection.h"

#include <errno.h>
#include <math.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "net/locality.h"

enum { SOCKET_TYPE = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC };

struct psi_listener {
    int socket;
    pid_t owner;
    bool cancelled, aborted;
    char address[PSI_HOST_SIZE + 16];
};

static void free_addresses(void *list) { freeaddrinfo(list); }

static psi_status resolve(struct addrinfo **out, char host[PSI_HOST_SIZE], psi_arena *arena,
                          const char *address, psi_error *err) {
    const char *colon = strrchr(address, ':');
    const char *port = colon ? colon + 1 : address;
    const char *start = address;
    size_t length = colon ? (size_t)(colon - address) : 0;
    const bool bracketed = length >= 2 && start[0] == '[' && start[length - 1] == ']';
    if (bracketed) {
        start++;
        length -= 2;
    }
    if (!*port || port[strspn(port, "0123456789")] || strtoul(port, NULL, 10) > UINT16_MAX ||
        length >= PSI_HOST_SIZE || (!bracketed && memchr(start, ':', length)))
        return psi_fail(err, PSI_ERR_USAGE,
                        "'%s' is not an address: write HOST:PORT, as in 127.0.0.1:7700", address);

    if (length > 0)
        (void)snprintf(host, PSI_HOST_SIZE, "%.*s", (int)length, start);
    else
        (void)snprintf(host, PSI_HOST_SIZE, "127.0.0.1");
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    const int code = getaddrinfo(host, port, &hints, out);
    if (code != 0)
        return psi_fail(err, PSI_ERR_IO, "cannot find host '%s': %s", host, gai_strerror(code));
    return psi_defer(arena, free_addresses, *out, err);
}

static void enable(int socket, int level, int option) {
    (void)setsockopt(socket, level, option, &(int){1}, sizeof(int));
}

/* False if the deadline came first. */
static bool await_socket(int socket, short events, double deadline) {
    for (;;) {
        const struct timespec limit = psi_timespec(deadline - psi_now());
        struct pollfd watched = {.fd = socket, .events = events};
        const int ready = ppoll(&watched, 1, &limit, NULL);
        if (ready >= 0 || errno != EINTR) return ready > 0;
    }
}

static psi_status adopt(psi_connection **out, int socket, const char *host, psi_error *err) {
    enable(socket, IPPROTO_TCP, TCP_NODELAY);
    return psi_connection_adopt(out, socket, host, err);
}

static bool name_address(char *out, size_t capacity, const struct sockaddr_storage *address,
                         socklen_t size) {
    char host[PSI_HOST_SIZE];
    char port[8];
    return getnameinfo((const struct sockaddr *)address, size, host, sizeof host, port, sizeof port,
                       NI_NUMERICHOST | NI_NUMERICSERV) == 0 &&
           snprintf(out, capacity, address->ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host,
                    port) > 0;
}

static bool bind_and_name(psi_listener *listener, const struct addrinfo *at) {
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    enable(listener->socket, SOL_SOCKET, SO_REUSEADDR);
    return bind(listener->socket, at->ai_addr, at->ai_addrlen) == 0 &&
           listen(listener->socket, SOMAXCONN) == 0 &&
           getsockname(listener->socket, (struct sockaddr *)&bound, &size) == 0 &&
           name_address(listener->address, sizeof listener->address, &bound, size);
}

psi_status psi_listen(psi_listener **out, const char *address, psi_error *err) {
    *out = NULL;
    PSI_SCRATCH(scratch);
    struct addrinfo *list;
    char host[PSI_HOST_SIZE];
    PSI_TRY(resolve(&list, host, &scratch, address, err));
    psi_listener *listener = malloc(sizeof *listener);
    if (!listener) return psi_fail(err, PSI_ERR_MEMORY, "out of memory");
    *listener = (psi_listener){.owner = getpid()};

    int cause = 0;
    for (const struct addrinfo *at = list; at; at = at->ai_next) {
        listener->socket = socket(at->ai_family, SOCKET_TYPE, 0);
        if (listener->socket >= 0 && bind_and_name(listener, at)) {
            *out = listener;
            return PSI_OK;
        }
        cause = errno;
        if (listener->socket >= 0) close(listener->socket);
    }
    free(listener);
    return psi_fail(err, PSI_ERR_IO, "cannot listen on %s: %s", address, strerror(cause));
}

const char *psi_listener_address(const psi_listener *listener) { return listener->address; }

bool psi_listener_is_local(const psi_listener *listener) {
    return psi_socket_is_local(listener->socket);
}

bool psi_listener_is_cancelled(const psi_listener *listener) {
    return psi_is_cancelled(&listener->cancelled);
}

bool psi_listener_is_aborted(const psi_listener *listener) {
    return psi_is_cancelled(&listener->aborted);
}

static uint64_t network_of(const struct sockaddr_storage *address) {
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    uint64_t network = 0;
    memcpy(&v4, address, sizeof v4);
    memcpy(&v6, address, sizeof v6);
    if (address->ss_family == AF_INET) return v4.sin_addr.s_addr;
    const bool mapped = IN6_IS_ADDR_V4MAPPED(&v6.sin6_addr);
    memcpy(&network, v6.sin6_addr.s6_addr + (mapped ? 12 : 0), mapped ? 4 : 8);
    return network;
}

psi_status psi_accept(psi_listener *listener, psi_connection **out, double timeout,
                      psi_error *err) {
    const double glance = 0.5; /* nothing else wakes a forked child that cancels */
    const double deadline = timeout > 0 ? psi_now() + timeout : INFINITY;
    *out = NULL;
    do {
        struct sockaddr_storage peer = {0};
        socklen_t size = sizeof peer;
        const bool ready =
            await_socket(listener->socket, POLLIN, fmin(deadline, psi_now() + glance));
        if (psi_is_cancelled(&listener->cancelled))
            return psi_fail(err, PSI_ERR_IO, "the wait for a client was cancelled");
        if (!ready) continue;
        const int socket = accept4(listener->socket, (struct sockaddr *)&peer, &size, SOCK_CLOEXEC);
        if (socket >= 0) {
            PSI_TRY(adopt(out, socket, "", err));
            (void)name_address((*out)->peer, sizeof(*out)->peer, &peer, size);
            (*out)->network = network_of(&peer);
            return PSI_OK;
        }
        if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED &&
            !psi_is_cancelled(&listener->cancelled))
            return psi_fail(err, PSI_ERR_IO, "cannot accept a client: %s", strerror(errno));
    } while (psi_now() < deadline);
    return psi_fail(err, PSI_ERR_TIMEOUT, "timed out: no client connected to %s within %g s",
                    listener->address, timeout);
}

void psi_listener_cancel(psi_listener *listener) {
    psi_cancel_socket(listener->socket, listener->owner, &listener->cancelled);
}

void psi_listener_abort(psi_listener *listener) {
    __atomic_store_n(&listener->aborted, true, __ATOMIC_SEQ_CST);
    psi_listener_cancel(listener);
}

void psi_listener_free(psi_listener *listener) {
    if (listener) close(listener->socket);
    free(listener);
}

/* TCP lets a socket that retries a closed local port be given that very port, and meet itself. */
static bool talks_to_itself(int socket) {
    struct sockaddr_storage ends[2] = {0};
    socklen_t size = sizeof *ends;
    return getsockname(socket, (struct sockaddr *)&ends[0], &size) == 0 &&
           getpeername(socket, (struct sockaddr *)&ends[1], &size) == 0 &&
           memcmp(&ends[0], &ends[1], size) == 0;
}

/* Returns 0 or the errno of the failure. */
static int try_to_connect(int socket, const struct addrinfo *at, double deadline) {
    if (connect(socket, at->ai_addr, at->ai_addrlen) != 0 && errno != EINPROGRESS) return errno;
    if (!await_socket(socket, POLLOUT, deadline)) return ETIMEDOUT;
    int cause = 0;
    if (getsockopt(socket, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause}) != 0)
        return errno;
    return cause == 0 && talks_to_itself(socket) ? ECONNREFUSED : cause;
}

psi_status psi_connect(psi_connection **out, const char *address, double timeout, psi_error *err) {
    *out = NULL;
    PSI_SCRATCH(scratch);
    struct addrinfo *list;
    char host[PSI_HOST_SIZE];
    PSI_TRY(resolve(&list, host, &scratch, address, err));

    const double deadline = psi_now() + timeout;
    const struct timespec pause = psi_timespec(0.02);
    int cause = 0;
    do {
        for (const struct addrinfo *at = list; at; at = at->ai_next) {
            /* An address that swallows packets must leave time for the next. */
            const double until = at->ai_next ? (psi_now() + deadline) / 2 : deadline;
            const int fd = socket(at->ai_family, SOCKET_TYPE, 0);
            cause = fd < 0 ? errno : try_to_connect(fd, at, until);
            if (cause == 0) return adopt(out, fd, host, err);
            if (fd >= 0) close(fd);
        }
        (void)nanosleep(&pause, NULL);
    } while (psi_now() < deadline);
    return psi_fail(err, PSI_ERR_TIMEOUT, "cannot connect to %s within %g s: %s", address, timeout,
                    strerror(cause));
}

/* Another program on this machine could reach the listener before our own client does. */
static bool are_a_pair(const psi_connection *server, const psi_connection *client) {
    struct sockaddr_in ends[2] = {0};
    socklen_t size = sizeof *ends;
    return getpeername(server->socket, (struct sockaddr *)&ends[0], &size) == 0 &&
           getsockname(client->socket, (struct sockaddr *)&ends[1], &size) == 0 &&
           memcmp(&ends[0], &ends[1], size) == 0;
}

psi_status psi_loopback_pair(psi_connection *ends[2], psi_arena *arena, psi_error *err) {
    const double timeout = 10;
    PSI_SCRATCH(scratch);
    psi_listener *listener;
    PSI_TRY(psi_listen(&listener, "127.0.0.1:0", err));
    PSI_TRY(psi_defer(&scratch, psi_release_listener, listener, err));
    PSI_TRY(psi_connect(&ends[1], listener->address, timeout, err));
    PSI_TRY(psi_defer(arena, psi_release_connection, ends[1], err));
    do {
        PSI_TRY(psi_accept(listener, &ends[0], timeout, err));
        PSI_TRY(psi_defer(arena, psi_release_connection, ends[0], err));
    } while (!are_a_pair(ends[0], ends[1]));
    return PSI_OK;
}
