/* Meeting one peer, for the commands that play either role. */
#ifndef PSI_CLI_MEET_H
#define PSI_CLI_MEET_H

#include "cli/command.h"
#include "net/tcp.h"

/* Listens at --listen, and says so on standard error. The arena owns the listener. */
PSI_MUST_USE psi_status start_listening(psi_listener **out, psi_arena *arena, const arguments *args,
                                        psi_error *err);
/* Accepts one client at --listen, or connects to --connect. The arena owns the connection. */
PSI_MUST_USE psi_status meet_peer(psi_connection **out, psi_arena *arena, const arguments *args,
                                  psi_error *err);

#endif
