/* Reaching the peer at --listen or --connect. */
#pragma once

#include "cli/command.h"

double timeout_of(const arguments *args);
/* Listens at --listen, and says so on standard error. */
PSI_MUST_USE psi_status start_listening(psi_listener **out, const arguments *args, psi_error *err);
/* The same for a party, which fails if its options are not safe there. */
PSI_MUST_USE psi_status start_serving(psi_listener **out, const arguments *args, psi_error *err);
/* Accepts a client if there is a listener, and otherwise connects to --connect. */
PSI_MUST_USE psi_status connect_to_peer(psi_connection **out, psi_listener *listener,
                                        const arguments *args, psi_error *err);
/* For a party that has failed on its input: tells a peer that is there, or comes in a moment. Gives
 * that failure's status. */
PSI_MUST_USE psi_status withdraw(const arguments *args, const psi_error *failure);
