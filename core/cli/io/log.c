#include "cli/io/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BUFFER_SIZE = 1 << 20 };

struct server_log {
    int buffer[2]; /* a pipe */
    pthread_t writer;
    uint64_t dropped;
};

static void pass_on(const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t put = write(STDERR_FILENO, bytes + done, size - done);
        if (put >= 0)
            done += (size_t)put;
        else if (errno == EAGAIN)
            (void)poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return;
    }
}

static void *empty_buffer(void *argument) {
    const server_log *log = argument;
    char bytes[PIPE_BUF];
    for (;;) {
        const ssize_t got = read(log->buffer[0], bytes, sizeof bytes);
        if (got > 0) pass_on(bytes, (size_t)got);
        if (got == 0 || (got < 0 && errno != EINTR)) return NULL;
    }
}

psi_status open_log(server_log **out, psi_error *err) {
    server_log *log = *out = calloc(1, sizeof *log);
    if (!log) return psi_fail(err, PSI_ERR_MEMORY, "out of memory");
    int cause = pipe2(log->buffer, O_CLOEXEC) == 0 ? 0 : errno;
    if (cause == 0) {
        (void)fcntl(log->buffer[1], F_SETFL, O_NONBLOCK);
        (void)fcntl(log->buffer[1], F_SETPIPE_SZ, BUFFER_SIZE);
        cause = pthread_create(&log->writer, NULL, empty_buffer, log);
        if (cause == 0) return PSI_OK;
        for (size_t i = 0; i < 2; i++) (void)close(log->buffer[i]);
    }
    free(log);
    *out = NULL;
    return psi_fail(err, PSI_ERR_IO, "cannot start the log: %s", strerror(cause));
}

/* A pipe takes PIPE_BUF bytes whole or not at all. */
static bool put_entry(const server_log *log, const char *peer, const char *text) {
    char when[32] = "";
    char entry[PIPE_BUF];
    struct tm fields;
    if (gmtime_r(&(time_t){time(NULL)}, &fields))
        (void)strftime(when, sizeof when, "%Y-%m-%dT%H:%M:%SZ", &fields);
    (void)snprintf(entry, sizeof entry, "%s %s %s", when, peer, text);
    const size_t size = strlen(entry);
    entry[size - 1] = '\n';
    return write(log->buffer[1], entry, size) > 0;
}

static void put_dropped(server_log *log) {
    char text[96];
    (void)snprintf(text, sizeof text,
                   "dropped %" PRIu64 " entries, as standard error was not read\n", log->dropped);
    if (log->dropped > 0 && put_entry(log, "-", text)) log->dropped = 0;
}

void write_log(server_log *log, const char *peer, const char *text) {
    put_dropped(log);
    if (!put_entry(log, peer, text)) log->dropped++;
}

void close_log(server_log *log) {
    struct timespec deadline;
    put_dropped(log);
    (void)close(log->buffer[1]);
    (void)clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    if (pthread_timedjoin_np(log->writer, NULL, &deadline) != 0) {
        (void)pthread_detach(log->writer); /* it keeps the log, until the process ends */
        return;
    }
    (void)close(log->buffer[0]);
    free(log);
}
