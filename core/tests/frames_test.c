/* A channel that expects four bytes, and a peer that has written something else and left. */
#include <sys/socket.h>
#include <unistd.h>

#include "net/channel.h"
#include "net/wire.h"
#include "tests/fixtures.h"

/* Spelled out, so that a change to the format shows here. */
#define PREAMBLE "PSILAB\3\0"
#define KEEP_ALIVE "\2\0\0\0\0\0\0\0"
#define DATA "\1\1\0\0\4\0\0\0ping"
#define SCRIPT(text) ((span){text, sizeof(text) - 1})

static psi_status hear(span script, bool sending, psi_error *err) {
    PSI_SCRATCH(arena);
    int sockets[2];
    psi_channel *ch;
    char got[8] = "";
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    CHECK(write(sockets[1], script.bytes, script.size) == (ssize_t)script.size);
    CHECK(shutdown(sockets[1], sending ? SHUT_RDWR : SHUT_WR) == 0);
    PSI_TRY(psi_channel_new(&ch, &arena, psi_socket_stream(&sockets[0]), "client", 30, err));

    const psi_status status = sending ? psi_send(ch, "pong", 4, err) : psi_recv(ch, got, 4, err);
    CHECK(status != PSI_OK || strcmp(got, "ping") == 0);
    CHECK(got[4] == 0);
    if (status != PSI_OK) {
        psi_error again;
        CHECK(psi_send(ch, "more", 4, &again) == status && !strcmp(again.message, err->message));
        CHECK(psi_recv(ch, got, 4, &again) == status && !strcmp(again.message, err->message));
    }
    psi_channel_close(ch, NULL);
    close(sockets[0]);
    close(sockets[1]);
    return status;
}

static void keep_alives_are_skipped(void) {
    psi_error err;
    CHECK_OK(hear(SCRIPT(PREAMBLE DATA), false, &err));
    CHECK_OK(hear(SCRIPT(PREAMBLE KEEP_ALIVE KEEP_ALIVE DATA KEEP_ALIVE), false, &err));
}

static void check_refused(span script, const char *words) {
    psi_error err;
    CONTEXT("%s", words);
    CHECK_FAILS(hear(script, false, &err), PSI_ERR_PEER, words);
}

static void strangers_and_other_versions_are_named(void) {
    check_refused(SCRIPT("GET / HTTP/1.1\r\n"), "the client does not speak psilab's protocol");
    check_refused(SCRIPT("PSILAB\1\1" DATA),
                  "version mismatch: the client speaks wire version 257");
}

static void wrong_frames_are_named(void) {
    check_refused(SCRIPT(PREAMBLE "\1\1\0\0\5\0\0\0pings"), "oversized message: 5 bytes where 4");
    check_refused(SCRIPT(PREAMBLE "\1\1\0\0\377\377\377\377"), "oversized message: 4294967295");
    check_refused(SCRIPT(PREAMBLE "\1\1\0\0\3\0\0\0pin"), "truncated message: 3 bytes where 4");
    check_refused(SCRIPT(PREAMBLE "\1\1\0\0\0\0\0\0" DATA), "truncated message: 0 bytes");
    check_refused(SCRIPT(PREAMBLE "\2\0\0\0\1\0\0\0x" DATA), "oversized message: 1 bytes where 0");
    check_refused(SCRIPT(PREAMBLE "\3\0\0\0\311\0\0\0"), "201 bytes where at most 200");
    check_refused(SCRIPT(PREAMBLE "\0\0\0\0\4\0\0\0ping"), "unknown type 0");
    check_refused(SCRIPT(PREAMBLE "\4\0\0\0\4\0\0\0ping"), "unknown type 4");
}

static void a_reason_cannot_drive_the_terminal(void) {
    check_refused(SCRIPT(PREAMBLE "\3\0\0\0\6\0\0\0a\n\33[2J"), "the client gave up: a??[2J");
}

static void a_sender_finds_the_reason_behind_unread_data(void) {
    psi_error err;
    CHECK_FAILS(hear(SCRIPT(PREAMBLE DATA DATA "\3\0\0\0\3\0\0\0why"), true, &err), PSI_ERR_PEER,
                "the client gave up: why");
    CHECK_FAILS(hear(SCRIPT(PREAMBLE DATA), true, &err), PSI_ERR_IO, "the client");
}

static void a_write_to_a_peer_that_has_gone_says_that_it_closed(void) {
    psi_error err;
    CHECK_FAILS(hear(SCRIPT(""), true, &err), PSI_ERR_IO,
                "the client closed the connection without a word");
}

static void a_stream_that_ends_at_any_byte_is_an_error(void) {
    span script = SCRIPT(PREAMBLE DATA);
    while (script.size-- > 0) {
        psi_error err;
        CONTEXT("after %zu bytes", script.size);
        const char *cause = script.size == 0 ? "without a word" : "truncated";
        if (script.size == sizeof(psi_preamble)) cause = "before the run was over";
        CHECK_FAILS(hear(script, false, &err), PSI_ERR_IO, cause);
    }
}

int main(void) {
    RUN(keep_alives_are_skipped);
    RUN(strangers_and_other_versions_are_named);
    RUN(wrong_frames_are_named);
    RUN(a_reason_cannot_drive_the_terminal);
    RUN(a_sender_finds_the_reason_behind_unread_data);
    RUN(a_write_to_a_peer_that_has_gone_says_that_it_closed);
    RUN(a_stream_that_ends_at_any_byte_is_an_error);
}
