/* A client that brings its own transport: here a socket that it opens and drives itself.
 *
 *     psi serve --set server.txt --listen 127.0.0.1:7700 --once &
 *     ./transport 7700 plum */
#include <netinet/in.h>
#include <psilab.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static ptrdiff_t read_some(void *fd, void *out, size_t size) { return read(*(int *)fd, out, size); }

static ptrdiff_t write_some(void *fd, const void *bytes, size_t size) {
    return write(*(int *)fd, bytes, size);
}

static void finish(void *fd) { (void)shutdown(*(int *)fd, SHUT_WR); }
static void stop(void *fd) { (void)shutdown(*(int *)fd, SHUT_RDWR); }

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const struct sockaddr_in server = {.sin_family = AF_INET,
                                       .sin_port = htons((uint16_t)strtoul(argv[1], NULL, 10)),
                                       .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(fd, (const struct sockaddr *)&server, sizeof server) != 0) {
        perror("connect");
        return 1;
    }

    const psi_transport transport = {read_some, write_some, finish, stop, &fd};
    const psi_item item = {argv[2], strlen(argv[2])};
    psi_error err;
    psi_config *cfg = NULL;
    psi_set *set = NULL;
    psi_connection *connection = NULL;
    psi_result *result = NULL;
    const bool failed = psi_config_new(&cfg, &err) || psi_set_new_as(&set, &item, 1, cfg, &err) ||
                        psi_connection_new(&connection, &transport, &err) ||
                        psi_query(connection, &result, set, cfg, &err);
    psi_connection_free(connection);
    close(fd);

    (void)puts(failed ? err.message : psi_result_has(result, 0) ? "yes" : "no");
    psi_result_free(result);
    psi_set_free(set);
    psi_config_free(cfg);
    return failed;
}
