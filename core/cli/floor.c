#include "cli/floor.h"

#include <errno.h>
#include <math.h>
#include <poll.h>

#include "base/bits.h"
#include "base/clock.h"
#include "base/pool.h"
#include "net/stream.h"
#include "net/tcp.h"

enum { BUFFER = 256 << 10, TOTAL = 64 << 20, SAMPLES = 5 };

typedef struct ends {
    psi_connection *connections[2];
    uint8_t (*buffers)[BUFFER];
} ends;

/* Worker 0 sends and worker 1 receives. */
static psi_status pump(void *context, psi_slice slice, psi_error *err) {
    const ends *e = context;
    const bool sending = slice.worker == 0;
    const psi_stream stream = psi_socket_stream(&e->connections[slice.worker]->socket);
    for (size_t left = TOTAL; left > 0;) {
        const struct iovec part = {e->buffers[slice.worker], (size_t)psi_min(left, BUFFER)};
        const ssize_t moved = sending ? stream.write(stream.context, &part, 1)
                                      : stream.read(stream.context, part.iov_base, part.iov_len);
        if (moved > 0) {
            left -= (size_t)moved;
        } else if (moved < 0 && errno == EAGAIN) {
            stream.wait(stream.context, sending ? POLLOUT : POLLIN, 1);
        } else {
            stream.finish(stream.context);
            return psi_fail(err, PSI_ERR_IO, "the loopback connection failed");
        }
    }
    return PSI_OK;
}

psi_status measure_loopback(double *per_second, psi_error *err) {
    PSI_SCRATCH(arena);
    ends e;
    psi_pool *pool;
    PSI_TRY(PSI_NEW(&arena, e.buffers, 2, err));
    PSI_TRY(psi_pool_new(&pool, &arena, 2, err));
    PSI_TRY(psi_loopback_pair(e.connections, &arena, err));
    *per_second = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        const double began = psi_now();
        PSI_TRY(psi_parallel(pool, 2, pump, &e, err));
        *per_second = fmax(*per_second, TOTAL / (psi_now() - began));
    }
    return PSI_OK;
}
