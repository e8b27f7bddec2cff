#include "net/bridge.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/pool.h"

enum { CHUNK = 64 << 10, IMPOSSIBLE_COUNT = -1 };

/* After a write fails, how long the peer's reason for leaving may take to be read, in seconds. */
static const double last_words = 0.5;

typedef struct direction {
    pthread_t thread;
    atomic_uint calls; /* that moved bytes */
    atomic_int cause;  /* an errno or IMPOSSIBLE_COUNT, once a callback has failed */
    atomic_bool ended;
    uint8_t bytes[CHUNK];
} direction;

struct psi_bridge {
    psi_arena arena;
    psi_transport transport;
    int party, inner; /* a socket pair */
    atomic_bool stopping;
    direction inward, outward;
};

/* Notes what a callback returned, and gives the number of bytes that it moved. */
static size_t account(direction *l, ptrdiff_t moved, size_t size) {
    if (moved > 0 && (size_t)moved <= size) {
        l->calls++;
        return (size_t)moved;
    }
    if (moved >= 0)
        l->cause = IMPOSSIBLE_COUNT;
    else if (errno != EINTR)
        l->cause = errno > 0 ? errno : EIO;
    return 0;
}

/* Returns once the direction has ended, or has moved nothing for this long. */
static void await_direction(const psi_bridge *b, const direction *l, double linger,
                            const bool *cancelled) {
    const struct timespec nap = psi_timespec(0.001);
    unsigned calls = l->calls;
    for (double moved = psi_now(); !l->ended && !b->stopping && psi_now() < moved + linger;) {
        if (cancelled && __atomic_load_n(cancelled, __ATOMIC_SEQ_CST)) return;
        (void)nanosleep(&nap, NULL);
        if (calls == l->calls) continue;
        calls = l->calls;
        moved = psi_now();
    }
}

/* Bytes for a party that has gone are dropped, so that they do not hold up the peer. */
static void pass_to_party(const psi_bridge *b, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t put = send(b->inner, b->inward.bytes + done, size - done, MSG_NOSIGNAL);
        if (put < 0 && errno != EINTR) return;
        if (put > 0) done += (size_t)put;
    }
}

static void *carry_in(void *argument) {
    psi_bridge *b = argument;
    direction *l = &b->inward;
    while (!l->cause && !b->stopping) {
        errno = 0;
        const ptrdiff_t got = b->transport.read(b->transport.context, l->bytes, CHUNK);
        if (got == 0) break;
        pass_to_party(b, account(l, got, CHUNK));
    }
    l->ended = true;
    (void)shutdown(b->inner, SHUT_WR);
    return NULL;
}

static void pass_to_transport(psi_bridge *b, size_t size) {
    direction *l = &b->outward;
    for (size_t done = 0; done < size && !l->cause && !b->stopping;) {
        errno = 0;
        const ptrdiff_t put =
            b->transport.write(b->transport.context, l->bytes + done, size - done);
        done += account(l, put, size - done);
    }
}

/* A write to a closed pipe or socket then fails with EPIPE, and does not end the process. */
static void block_sigpipe(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

static void *carry_out(void *argument) {
    psi_bridge *b = argument;
    direction *l = &b->outward;
    block_sigpipe();
    while (!l->cause && !b->stopping) {
        const ssize_t got = recv(b->inner, l->bytes, CHUNK, 0);
        if (got > 0)
            pass_to_transport(b, (size_t)got);
        else if (got == 0 || errno != EINTR)
            break;
    }
    if (!l->cause && !b->stopping && b->transport.finish) b->transport.finish(b->transport.context);
    l->ended = true;
    if (l->cause) {
        await_direction(b, &b->inward, last_words, NULL);
        (void)shutdown(b->inner, SHUT_RDWR);
    }
    return NULL;
}

static void close_pair(void *bridge) {
    const psi_bridge *b = bridge;
    close(b->party);
    close(b->inner);
}

/* The outward thread goes first, as it calls nothing until there are bytes to send. */
static psi_status start_threads(psi_bridge *b, psi_error *err) {
    PSI_TRY(psi_start_thread(&b->outward.thread, carry_out, b, err));
    if (psi_start_thread(&b->inward.thread, carry_in, b, err) == PSI_OK) return PSI_OK;
    b->stopping = true;
    (void)shutdown(b->party, SHUT_RDWR);
    pthread_join(b->outward.thread, NULL);
    return PSI_ERR_MEMORY;
}

psi_status psi_bridge_open(psi_bridge **out, int *socket, const psi_transport *transport,
                           psi_error *err) {
    if (!transport->read || !transport->write || !transport->stop)
        return psi_fail(err, PSI_ERR_USAGE, "a transport needs read, write and stop");
    PSI_SCRATCH(scratch);
    psi_bridge *b;
    int pair[2];
    PSI_TRY(PSI_NEW(&scratch, b, 1, err));
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        return psi_fail(err, PSI_ERR_IO, "cannot connect the transport: %s", strerror(errno));
    b->transport = *transport;
    b->party = pair[0];
    b->inner = pair[1];
    PSI_TRY(psi_defer(&scratch, close_pair, b, err));
    PSI_TRY(start_threads(b, err));
    psi_arena_adopt(&b->arena, &scratch);
    *socket = b->party;
    *out = b;
    return PSI_OK;
}

static void blame(psi_error *err, const char *callback, int cause) {
    psi_describe(err, PSI_ERR_IO, "the transport's %s failed: %s", callback,
                 cause == IMPOSSIBLE_COUNT ? "it returned an impossible count" : strerror(cause));
}

/* A write that fails because the peer has gone is not the transport's fault. */
void psi_bridge_explain(const psi_bridge *b, psi_error *err) {
    const bool peer_finished = b->inward.ended;
    if (b->inward.cause)
        blame(err, "read", b->inward.cause);
    else if (b->outward.cause && !(peer_finished && b->outward.cause == EPIPE))
        blame(err, "write", b->outward.cause);
}

void psi_bridge_close(psi_bridge *b, double linger, const bool *cancelled) {
    (void)shutdown(b->party, SHUT_RDWR);
    await_direction(b, &b->outward, linger, cancelled);
    b->stopping = true;
    b->transport.stop(b->transport.context);
    pthread_join(b->outward.thread, NULL);
    pthread_join(b->inward.thread, NULL);
    psi_arena_release(&b->arena);
}
