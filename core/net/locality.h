/* Whether a socket stays within this machine. */
#pragma once

#include <stdbool.h>

/* True of a Unix socket, and of one whose peer is on loopback. A socket that has no peer, such as a
 * listener, goes by its own address. */
bool psi_socket_is_local(int socket);
