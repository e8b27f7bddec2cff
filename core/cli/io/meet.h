/* Meeting a peer, for the commands that play either role. */
#ifndef PSI_CLI_IO_MEET_H
#define PSI_CLI_IO_MEET_H

#include "cli/command.h"
#include "net/tcp.h"

/* Listens at --listen, and says so on standard error. The arena owns the listener. */
PSI_MUST_USE psi_status start_listening(psi_listener **out, psi_arena *arena, const arguments *args,
                                        psi_error *err);
/* Where two parties meet, perhaps more than once. */
enum { MAX_MEETINGS = 4 };
typedef struct venue {
    psi_connection *made[MAX_MEETINGS]; /* beforehand, if both are on this machine; otherwise: */
    psi_listener *listener;             /* at the server */
    const char *address;                /* at the client */
    double timeout;
    size_t meetings;
} venue;

/* At --listen or --connect. */
PSI_MUST_USE psi_status open_venue(venue *out, psi_arena *arena, const arguments *args,
                                   psi_error *err);
/* The arena owns the connection, unless it was made beforehand. */
PSI_MUST_USE psi_status next_connection(psi_connection **out, venue *v, psi_arena *arena,
                                        psi_error *err);

/* Accepts one client at --listen, or connects to --connect. The arena owns the connection. */
PSI_MUST_USE psi_status meet_peer(psi_connection **out, psi_arena *arena, const arguments *args,
                                  psi_error *err);

/* For a party that has failed on its input: tells a peer that is there, or comes in a moment. */
void withdraw(const arguments *args);

#endif
