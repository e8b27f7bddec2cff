#include "tests/tap.h"

#include <errno.h>
#include <sys/socket.h>

enum { HEAD = sizeof(psi_frame), MOST = 1 << 18 };

static psi_stream socket_of(tap *t) {
    CHECK(!t->forbidden);
    return psi_socket_stream(&t->socket);
}

static ssize_t tap_read(void *context, void *out, size_t size) {
    tap *t = context;
    return socket_of(t).read(&t->socket, out, t->most ? (size_t)psi_min(size, t->most) : size);
}

static void drop_keep_alives(tap *t) {
    buffer *log = t->log;
    if (t->next_frame == 0) t->next_frame = sizeof(psi_preamble);
    while (t->next_frame + HEAD <= log->size) {
        psi_frame frame;
        uint8_t *at = log->bytes + t->next_frame;
        memcpy(&frame, at, HEAD);
        if ((frame.type_and_flight & 0xff) == PSI_FRAME_KEEP_ALIVE) {
            log->size -= HEAD;
            memmove(at, at + HEAD, log->size - t->next_frame);
        } else {
            t->next_frame += HEAD + frame.length;
        }
    }
}

static ssize_t tap_write(void *context, const struct iovec *parts, int count) {
    tap *t = context;
    buffer *log = t->log;
    const size_t start = log->size;
    size_t end = start + (t->most ? t->most : MOST);
    if (t->cut_at) end = (size_t)psi_min(end, t->cut_at);
    if (end == start) {
        (void)shutdown(t->socket, SHUT_RDWR);
        errno = EPIPE;
        return -1;
    }

    for (int i = 0; i < count; i++)
        append(log, parts[i].iov_base, (size_t)psi_min(parts[i].iov_len, end - log->size));
    if (t->flip_at && t->flip_at >= start && t->flip_at < log->size) log->bytes[t->flip_at] ^= 1;
    const struct iovec whole = {log->bytes + start, log->size - start};
    const ssize_t put = socket_of(t).write(&t->socket, &whole, 1);
    log->size = start + (put > 0 ? (size_t)put : 0);
    drop_keep_alives(t);
    return put;
}

static void tap_wait(void *context, short events, double seconds) {
    tap *t = context;
    socket_of(t).wait(&t->socket, events, seconds);
}

static void tap_finish(void *context) {
    tap *t = context;
    socket_of(t).finish(&t->socket);
}

psi_stream tap_stream(tap *t) { return (psi_stream){tap_read, tap_write, tap_wait, tap_finish, t}; }

bool frame_at(const tap *t, size_t i, psi_frame *frame, size_t *offset) {
    for (size_t at = sizeof(psi_preamble); at + HEAD <= t->log->size; at += HEAD + frame->length) {
        memcpy(frame, t->log->bytes + at, HEAD);
        *offset = at + HEAD;
        if (i-- == 0) return true;
    }
    return false;
}

size_t frame_count(const tap *t) {
    psi_frame frame;
    size_t offset;
    size_t count = 0;
    while (frame_at(t, count, &frame, &offset)) count++;
    return count;
}

span payload_of(const tap *t, size_t i) {
    psi_frame frame;
    size_t offset;
    CHECK(frame_at(t, i, &frame, &offset) && offset + frame.length <= t->log->size);
    return (span){t->log->bytes + offset, frame.length};
}

span payloads_from(psi_arena *arena, const tap *t, size_t first) {
    buffer *joined = new_buffer(arena);
    for (size_t i = first, count = frame_count(t); i < count; i++) {
        const span payload = payload_of(t, i);
        append(joined, payload.bytes, payload.size);
    }
    return span_of(joined);
}
