#include "net/stream.h"

#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/meter.h"

static ssize_t socket_read(void *socket, void *out, size_t size) {
    return recv(*(int *)socket, out, size, MSG_DONTWAIT);
}

static ssize_t socket_write(void *socket, const struct iovec *parts, int count) {
    const struct msghdr message = {.msg_iov = (struct iovec *)parts, .msg_iovlen = (size_t)count};
    return sendmsg(*(int *)socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void socket_wait(void *socket, short events, double seconds) {
    const struct timespec limit = psi_timespec(seconds);
    (void)ppoll(&(struct pollfd){.fd = *(int *)socket, .events = events}, 1, &limit, NULL);
}

static void socket_finish(void *socket) { (void)shutdown(*(int *)socket, SHUT_WR); }

psi_stream psi_socket_stream(int *socket) {
    return (psi_stream){socket_read, socket_write, socket_wait, socket_finish, socket};
}

static ssize_t read_some(void *context, void *out, size_t size) {
    const psi_stream *inner = context;
    const uint64_t began = psi_meter_begin();
    const ssize_t got = inner->read(inner->context, out, size);
    psi_meter_charge(PSI_IN_TRANSFER, began, 0);
    return got;
}

static ssize_t write_some(void *context, const struct iovec *parts, int count) {
    const psi_stream *inner = context;
    const uint64_t began = psi_meter_begin();
    const ssize_t put = inner->write(inner->context, parts, count);
    psi_meter_charge(PSI_IN_TRANSFER, began, 0);
    return put;
}

static void wait_for(void *context, short events, double seconds) {
    const psi_stream *inner = context;
    const uint64_t began = psi_meter_begin();
    inner->wait(inner->context, events, seconds);
    psi_meter_charge(PSI_IN_WAITING, began, 0);
}

static void finish(void *context) {
    const psi_stream *inner = context;
    inner->finish(inner->context);
}

psi_stream psi_metered_stream(psi_stream *stream) {
    return (psi_stream){read_some, write_some, wait_for, finish, stream};
}
