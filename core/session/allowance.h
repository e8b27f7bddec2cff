/* How long a peer may keep a party waiting in all, however lively it seems. */
#pragma once

#include "session/config.h"

/* In seconds, from the start of a connection to the end of the handshake, TLS's included. */
double psi_hello_timeout(const psi_config *cfg);

/* For the rest of a run, by what is known of it so far. It grows as messages fall due. */
double psi_run_allowance(const psi_run *run, const psi_link *link, double timeout);

/* For a client's wait for a place. */
double psi_queue_allowance(double timeout);
