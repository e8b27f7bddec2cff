/* libpsilab as C++ sees it. */
#ifndef PSI_PEERS_OURS_H
#define PSI_PEERS_OURS_H

#include <sys/socket.h>

#include <chrono>
#include <future>
#include <stdexcept>
#include <string>

extern "C" {
#include "hashing/cuckoo.h"
#include "net/connection.h"
#include "ot/iknp.h"
}

constexpr double TIMEOUT = 600; /* a libOTe party sends nothing while it computes */

/* Calls a function whose last parameter is a psi_error, and throws if it fails. */
template <class Function, class... Arguments> void must(Function call, Arguments... arguments) {
    psi_error err{};
    if (call(arguments..., &err) != PSI_OK) throw std::runtime_error(err.message);
}

inline void require(bool holds, const std::string &otherwise) {
    if (!holds) throw std::runtime_error(otherwise);
}

struct Arena : psi_arena {
    Arena() : psi_arena{} {}
    Arena(const Arena &) = delete;
    ~Arena() { psi_arena_release(this); }
};

template <class Work> double seconds_of(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/* Gives each party a thread and its end of a loopback connection, and returns the seconds until
 * both are done. */
template <class Server, class Client> double play(Server server, Client client) {
    Arena arena;
    psi_connection *ends[2];
    must(psi_loopback_pair, ends, &arena);
    const auto take_part = [](auto party, int socket) {
        try {
            party(socket);
        } catch (...) {
            shutdown(socket, SHUT_RDWR); /* or the other would wait for it */
            throw;
        }
    };
    return seconds_of([&] {
        auto serving = std::async(std::launch::async, take_part, server, ends[0]->socket);
        take_part(client, ends[1]->socket);
        serving.get();
    });
}

#endif
