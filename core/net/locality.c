#include "net/locality.h"

#include <netinet/in.h>
#include <sys/socket.h>

bool psi_socket_is_local(int socket) {
    union {
        struct sockaddr_storage storage;
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address = {0};
    if (getpeername(socket, &address.any, &(socklen_t){sizeof address}) != 0 &&
        getsockname(socket, &address.any, &(socklen_t){sizeof address}) != 0)
        return false;

    const struct in6_addr *v6 = &address.v6.sin6_addr;
    switch (address.any.sa_family) {
    case AF_UNIX: return true;
    case AF_INET: return ntohl(address.v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    case AF_INET6:
        return IN6_IS_ADDR_LOOPBACK(v6) ||
               (IN6_IS_ADDR_V4MAPPED(v6) && v6->s6_addr[12] == IN_LOOPBACKNET);
    default: return false;
    }
}
