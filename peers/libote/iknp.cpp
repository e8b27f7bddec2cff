/* Both libraries' IKNP at one job: base OTs, then random OTs in batches that stay in the cache.
 *
 * libOTe hashes its rows with fixed-key AES, as pi(x) ^ x. Ours leaves that to the caller, so it is
 * done here. */
#include <libOTe/TwoChooseOne/Iknp/IknpOtExtReceiver.h>
#include <libOTe/TwoChooseOne/Iknp/IknpOtExtSender.h>

#include "commands.h"
#include "ours.h"
#include "wire.h"

using oc::block;

namespace {

constexpr size_t BATCH = 1 << 14, BATCH_SIZE = BATCH * sizeof(block);

/* The latest batch. */
struct Transfers {
    oc::AlignedUnVector<std::array<block, 2>> sent{BATCH};
    oc::AlignedUnVector<block> received{BATCH};
    oc::BitVector choices{BATCH};

    /* The sender's message c of transfer i is block i * step + c * gap. */
    void check(const std::string &library, size_t step, size_t gap) {
        const block *messages = sent.data()->data();
        for (size_t i = 0; i < BATCH; i++)
            for (size_t c = 0; c < 2; c++)
                require((messages[i * step + c * gap] == received[i]) == (choices[i] == c),
                        library + "'s OT extension gave a wrong message");
    }
};

double time_libote(uint64_t batches) {
    Transfers t;
    const auto send = [&](int socket) {
        Wire wire(socket, TIMEOUT);
        oc::PRNG prng(oc::sysRandomSeed());
        oc::IknpOtExtSender sender;
        for (uint64_t b = 0; b < batches; b++) wire.run(sender.send(t.sent, prng, wire.socket));
    };
    const auto receive = [&](int socket) {
        Wire wire(socket, TIMEOUT);
        oc::PRNG prng(oc::sysRandomSeed());
        oc::IknpOtExtReceiver receiver;
        for (uint64_t b = 0; b < batches; b++) {
            t.choices.randomize(prng);
            wire.run(receiver.receive(t.choices, t.received, prng, wire.socket));
        }
    };
    const double seconds = play(send, receive);
    t.check("libOTe", 2, 1);
    return seconds;
}

struct Party : psi_party {
    int socket;
    psi_backend backend;
    Arena memory;
    psi_aes *pi;

    Party(int connected, const char *peer) : psi_party{}, socket(connected) {
        arena = &memory;
        be = &backend;
        rng = &psi_os_random;
        const psi_block key{};
        must(psi_backend_open, &backend, "auto");
        must(psi_aes_new, &pi, arena, be, &key, 1);
        must(psi_pool_new, &pool, arena, 1);
        must(psi_channel_new, &ch, arena, psi_socket_stream(&socket), peer, TIMEOUT);
    }
    ~Party() { psi_channel_close(ch, nullptr); }

    void hash(psi_block *out, const psi_block *rows) {
        must(psi_aes_encrypt, pi, 0, out, rows, BATCH);
        for (size_t i = 0; i < BATCH; i++) out[i] = psi_xor(out[i], rows[i]);
    }
};

psi_block *ours(void *blocks) { return static_cast<psi_block *>(blocks); }

double time_ours(uint64_t batches) {
    Transfers t;
    const auto send = [&](int socket) {
        Party party(socket, "client");
        psi_block delta;
        psi_iknp_sender *sender;
        std::vector<psi_block> q(BATCH);
        must(psi_random, party.rng, &delta, sizeof delta);
        must(psi_iknp_sender_new, &sender, &party, "bench", &delta, false);
        for (uint64_t b = 0; b < batches; b++) {
            must(psi_recv, party.ch, q.data(), BATCH_SIZE);
            must(psi_iknp_extend_sender, sender, q.data(), q.data(), BATCH);
            party.hash(ours(t.sent.data()), q.data());
            for (psi_block &row : q) row = psi_xor(row, delta);
            party.hash(ours(t.sent.data()) + BATCH, q.data());
        }
    };
    const auto receive = [&](int socket) {
        Party party(socket, "server");
        oc::PRNG prng(oc::sysRandomSeed());
        psi_iknp_receiver *receiver;
        std::vector<psi_block> rows(BATCH), u(BATCH);
        must(psi_iknp_receiver_new, &receiver, &party, "bench", false);
        for (uint64_t b = 0; b < batches; b++) {
            t.choices.randomize(prng);
            must(psi_iknp_extend_receiver, receiver, rows.data(), u.data(), ours(t.choices.data()),
                 BATCH);
            must(psi_send, party.ch, u.data(), BATCH_SIZE);
            party.hash(ours(t.received.data()), rows.data());
        }
    };
    const double seconds = play(send, receive);
    t.check("psilab", 1, BATCH);
    return seconds;
}

} // namespace

void compare_extensions(uint64_t count) {
    const uint64_t batches = psi_ceil_div(psi_max(count, 1), BATCH);
    const double ots = static_cast<double>(batches * BATCH);
    const double theirs = ots / time_libote(batches);
    printf("{\"ots\": %.0f, \"libote_per_second\": %.0f, \"psilab_per_second\": %.0f}\n", ots,
           theirs, ots / time_ours(batches));
}
