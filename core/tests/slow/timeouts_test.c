/* A timeout is for silence, not for slowness. */
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/two_party.h"

/* Ten keep-alives' time, so that a busy machine does not look silent. */
static const double patient = 1;
static const double hasty = 0.25;

static psi_status wait_for_a_byte(const psi_party *party, void *context, psi_error *err) {
    (void)context;
    return psi_recv(party->ch, NEW(party->arena, uint8_t, 1), 1, err);
}

static psi_status send_and_wait(const psi_party *party, void *size, psi_error *err) {
    PSI_TRY(psi_send(party->ch, NEW(party->arena, uint8_t, *(size_t *)size), *(size_t *)size, err));
    return wait_for_a_byte(party, NULL, err);
}

static psi_status compute_and_reply(const psi_party *party, void *size, psi_error *err) {
    const struct timespec pause = psi_timespec(1.4 * patient);
    CHECK(nanosleep(&pause, NULL) == 0);
    PSI_TRY(psi_recv(party->ch, NEW(party->arena, uint8_t, *(size_t *)size), *(size_t *)size, err));
    return psi_send(party->ch, "!", 1, err);
}

static void check_computing_peer(size_t size) {
    PSI_SCRATCH(arena);
    two_party *d = new_bare_two_party(&arena, 0);
    server_of(d)->cfg->timeout = client_of(d)->cfg->timeout = patient;
    run_roles(d, compute_and_reply, send_and_wait, &size);
    check_both_succeeded(d);
}

static void a_reader_waits_for_a_computing_peer(void) { check_computing_peer(0); }
static void a_writer_waits_for_a_computing_peer(void) { check_computing_peer(PSI_MAX_FRAME); }

static void a_silent_peer_times_out(void) {
    for (int sending = 0; sending < 2; sending++) {
        PSI_SCRATCH(arena);
        psi_error err;
        int sockets[2];
        psi_channel *ch;
        const size_t size = (size_t)8 * PSI_MAX_FRAME;
        uint8_t *bytes = NEW(&arena, uint8_t, size);
        CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
        CHECK_OK(psi_channel_new(&ch, &arena, psi_socket_stream(sockets), "server", hasty, &err));
        CHECK_FAILS(sending ? psi_send(ch, bytes, size, &err) : psi_recv(ch, bytes, size, &err),
                    PSI_ERR_TIMEOUT, "the server was silent for 0.25 s");
        psi_channel_close(ch, "gone");
        close(sockets[0]);
        close(sockets[1]);
    }
}

static void parties_that_wait_for_each_other_time_out(void) {
    PSI_SCRATCH(arena);
    two_party *d = new_bare_two_party(&arena, 0);
    server_of(d)->cfg->timeout = client_of(d)->cfg->timeout = hasty;
    run_roles(d, wait_for_a_byte, wait_for_a_byte, NULL);
    /* The later one may see the other leave first. */
    CHECK(server_of(d)->status == PSI_ERR_TIMEOUT || client_of(d)->status == PSI_ERR_TIMEOUT);
    CHECK(server_of(d)->status != PSI_OK && client_of(d)->status != PSI_OK);
}

typedef struct slow_peer {
    bool queuing;
    double queue; /* that the waiting party allows */
} slow_peer;

static double a_moment(const void *context) {
    (void)context;
    return 0.6;
}

static psi_status reply_late(const psi_party *party, void *context, psi_error *err) {
    const struct timespec pause = psi_timespec(1);
    psi_channel_set_queuing(party->ch, ((slow_peer *)context)->queuing);
    CHECK(nanosleep(&pause, NULL) == 0);
    return psi_send(party->ch, "!", 1, err);
}

static psi_status wait_a_moment(const psi_party *party, void *context, psi_error *err) {
    psi_channel_limit(party->ch, (psi_time_limits){.allowance = a_moment,
                                                   .queue = ((slow_peer *)context)->queue});
    return wait_for_a_byte(party, NULL, err);
}

static void check_wait(slow_peer peer, const char *cause) {
    PSI_SCRATCH(arena);
    two_party *d = new_bare_two_party(&arena, 0);
    run_roles(d, reply_late, wait_a_moment, &peer);
    CHECK(client_of(d)->status == (cause ? PSI_ERR_TIMEOUT : PSI_OK));
    CHECK(!cause || strstr(client_of(d)->err.message, cause));
}

static void only_a_wait_for_a_place_is_outside_the_allowance(void) {
    check_wait((slow_peer){.queuing = true, .queue = 60}, NULL);
    check_wait((slow_peer){.queuing = true, .queue = 0.1}, "had no place");
    check_wait((slow_peer){.queuing = true}, "stalled");
    check_wait((slow_peer){.queue = 60}, "stalled");
}

int main(void) {
    RUN(only_a_wait_for_a_place_is_outside_the_allowance);
    RUN(a_reader_waits_for_a_computing_peer);
    RUN(a_writer_waits_for_a_computing_peer);
    RUN(a_silent_peer_times_out);
    RUN(parties_that_wait_for_each_other_time_out);
}
