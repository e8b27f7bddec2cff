/* A server's log, on standard error. Writing to it never waits: entries pass through a buffer, and
 * those that find it full are counted and dropped. */
#pragma once

#include "psilab.h"

typedef struct server_log server_log;

PSI_MUST_USE psi_status open_log(server_log **out, psi_error *err);
/* Puts the time and the peer before a text of whole lines. For one thread at a time. */
void write_log(server_log *log, const char *peer, const char *text);
/* Waits a second at most for standard error to take the rest. */
void close_log(server_log *log);
