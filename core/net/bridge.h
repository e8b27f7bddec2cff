/* A caller's transport as a socket: two threads carry bytes between its callbacks and a socket
 * pair. So the callbacks may block, and all that works over TCP works over them. */
#pragma once

#include "psilab.h"

typedef struct psi_bridge psi_bridge;

/* The bridge owns *socket. */
PSI_MUST_USE psi_status psi_bridge_open(psi_bridge **out, int *socket,
                                        const psi_transport *transport, psi_error *err);
/* The socket merely ends. If a callback was the cause, this puts its reason in *err. */
void psi_bridge_explain(const psi_bridge *bridge, psi_error *err);
/* Gives each write that is still due this many seconds, unless the flag is or gets set, and then
 * stops the transport. */
void psi_bridge_close(psi_bridge *bridge, double linger, const bool *cancelled);
