/* Listeners, and connections: a socket of TCP, or one that leads to a caller's transport. */
#pragma once

#include "base/memory.h"
#include "net/bridge.h"

enum { PSI_HOST_SIZE = 256 };

struct psi_connection {
    int socket;
    char host[PSI_HOST_SIZE]; /* as a client dialled it; otherwise empty */
    bool cancelled;           /* read and written atomically */
    psi_bridge *bridge;       /* NULL over TCP */
    double linger;            /* with the bridge's last writes, in seconds */
};

/* Takes over the socket, even on failure. */
PSI_MUST_USE psi_status psi_connection_adopt(psi_connection **out, int socket, const char *host,
                                             psi_error *err);
/* Takes the outcome of a run that had this timeout, and returns it with its true cause. */
PSI_MUST_USE psi_status psi_connection_conclude(psi_connection *connection, psi_status status,
                                                double timeout, psi_error *err);

/* For a listener's or a connection's socket and flag. It is safe in a signal handler. */
void psi_cancel_socket(int socket, bool *cancelled);
static inline bool psi_is_cancelled(const bool *cancelled) {
    return __atomic_load_n(cancelled, __ATOMIC_SEQ_CST);
}

/* Whether only this machine can reach it. */
bool psi_listener_is_local(const psi_listener *listener);

bool psi_listener_is_cancelled(const psi_listener *listener);

/* Both ends of one connection over loopback, which the arena owns. */
PSI_MUST_USE psi_status psi_loopback_pair(psi_connection *ends[2], psi_arena *arena,
                                          psi_error *err);
