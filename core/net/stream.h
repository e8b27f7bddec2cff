/* The byte stream under a channel. */
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

/* read and write never block. They return as their POSIX namesakes do, with EAGAIN in errno. */
typedef struct psi_stream {
    ssize_t (*read)(void *context, void *out, size_t size);
    ssize_t (*write)(void *context, const struct iovec *parts, int count);
    /* Sleeps until one of poll's events, or for at most this long. */
    void (*wait)(void *context, short events, double seconds);
    /* Tells the other end that nothing more will be written. */
    void (*finish)(void *context);
    void *context;
} psi_stream;

/* Borrows *socket, which may be TCP or one of a pair. */
psi_stream psi_socket_stream(int *socket);

/* Borrows *stream, and charges its time to the calling thread's meter (base/meter.h). A channel's
 * background thread has no meter, so what it moves goes uncounted. */
psi_stream psi_metered_stream(psi_stream *stream);
