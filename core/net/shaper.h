/* Emulating a link: a thread between a party and its socket holds back bytes in both directions. */
#ifndef PSI_NET_SHAPER_H
#define PSI_NET_SHAPER_H

#include "net/link.h"
#include "net/stream.h"

/* Makes the stream that the party should use in place of *socket, which it borrows. A link that
 * does not shape gives the socket's own stream. */
PSI_MUST_USE psi_status psi_shape(psi_stream *out, psi_arena *arena, int *socket,
                                  const psi_link *link, bool at_server, psi_error *err);

#endif
