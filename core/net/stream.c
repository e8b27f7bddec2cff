#include "net/stream.h"

#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"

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
