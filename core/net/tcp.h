/* TCP listeners and connections. psilab.h declares their functions. */
#ifndef PSI_NET_TCP_H
#define PSI_NET_TCP_H

#include "base/memory.h"
#include "net/connection.h"

/* Whether only this machine can reach it. */
bool psi_listener_is_local(const psi_listener *listener);

bool psi_listener_is_cancelled(const psi_listener *listener);

/* Both ends of one connection over loopback, which the arena owns. */
PSI_MUST_USE psi_status psi_loopback_pair(psi_connection *ends[2], psi_arena *arena,
                                          psi_error *err);

/* psi_listener_free, in the form that psi_defer takes. */
void psi_release_listener(void *listener);

#endif
