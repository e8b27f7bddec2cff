/* The parties agree on a run, or both say how they differ. */
#include <math.h>

#include "tests/two_party.h"

static const sizes small = {3, 2, 1};

static void check_both_fail(two_party *d, const char *words) {
    run_parties(d);
    for (const side *s = d->sides; s < d->sides + 2; s++) {
        const psi_error err = s->err;
        CHECK_FAILS(s->status, PSI_ERR_PEER, words);
    }
}

static void check_client_insists(const char *protocol, const char *name, const char *value,
                                 const char *words) {
    PSI_SCRATCH(arena);
    two_party *d = new_two_party(&arena, protocol, small, 1500);
    configure(client_of(d), name, value);
    if (words)
        check_both_fail(d, words);
    else
        run_and_check(d);
}

static void a_client_may_insist(void) {
    check_client_insists("gc", "protocol", "gc", NULL);
    check_client_insists("gc", "fpr", "0.000000001", NULL);
    check_client_insists("gc", "protocol", "bark",
                         "the server has gc and the client asks for bark");
    check_client_insists("gc", "batch", "5", "batch mismatch: the server has 1024");
    check_client_insists("bark", "fpr", "0.1", "fpr, which does not apply");
}

static void only_one_party_may_emulate_a_link(void) {
    PSI_SCRATCH(arena);
    two_party *d = new_two_party(&arena, "bark", small, 1501);
    configure(server_of(d), "link", "lan");
    configure(client_of(d), "link", "wan");
    check_both_fail(d, "both parties emulate a link");
}

static void check_refusal(const side *s, psi_status status, const char *words) {
    const psi_error err = s->err;
    CHECK_FAILS(s->status, status, words);
    psi_frame frame;
    size_t offset;
    for (size_t i = 1; frame_at(&s->tap, i, &frame, &offset); i++)
        CHECK((frame.type_and_flight & 0xff) == PSI_FRAME_ABORT);
}

/* At these sizes 64 bits are too few, which only the handshake can tell. */
static void check_one_party_refuses(psi_role role, bool client_insists) {
    PSI_SCRATCH(arena);
    two_party *d = new_two_party(&arena, "pssz", (sizes){4096, 4096, 0}, 1503);
    configure(server_of(d), "item-bits", "64");
    if (client_insists) configure(client_of(d), "item-bits", "64");
    configure(&d->sides[!role], "insecure", "yes");
    run_parties(d);
    const char *words =
        role == PSI_SERVER ? "the server was not given" : "the client was not given";
    check_refusal(&d->sides[!role], PSI_ERR_PEER, words);
    if (role == PSI_SERVER || client_insists)
        check_refusal(&d->sides[role], PSI_ERR_USAGE, "pssz needs --insecure: items");
    else
        check_refusal(&d->sides[role], PSI_ERR_PEER, words);
}

static void a_weakness_needs_both_parties_before_anything_is_sent(void) {
    check_one_party_refuses(PSI_SERVER, false);
    check_one_party_refuses(PSI_CLIENT, false);
    check_one_party_refuses(PSI_CLIENT, true);
}

static psi_status greet(const psi_party *party, void *hello, psi_error *err) {
    PSI_TRY(psi_send(party->ch, hello, sizeof(psi_hello), err));
    return psi_recv(party->ch, NEW(party->arena, psi_hello, 1), sizeof(psi_hello), err);
}

static psi_status shake_hands(const psi_party *party, void *hello, psi_error *err) {
    (void)hello;
    psi_run *run = NEW(party->arena, psi_run, 1);
    run->party = *party;
    return psi_handshake(run, &(psi_agreement){0},
                         &(psi_party_input){PSI_CLIENT, .set = &(psi_set){.size = 0}},
                         &(psi_config){0}, err);
}

static psi_status hear(psi_hello hello, psi_error *err) {
    PSI_SCRATCH(arena);
    two_party *d = new_bare_two_party(&arena, 1502);
    run_roles(d, greet, shake_hands, &hello);
    *err = client_of(d)->err;
    return client_of(d)->status;
}

static const psi_hello sound = {
    .role = "server",
    .protocol = "gc",
    .operation = "intersect",
    .item_kind = "bytes",
    .set_size = PSI_MAX_ITEMS,
    .settings = {{"fpr", 1e-9}, {"batch", 1024}, {"filter", 0}, {"adversary", 0}, {"labels", 0}}};

#define CHECK_REFUSED(change, words)                                                               \
    do {                                                                                           \
        psi_hello hello = sound;                                                                   \
        (void)(change);                                                                            \
        CHECK_FAILS(hear(hello, &err), PSI_ERR_PEER, words);                                       \
    } while (0)

static void a_bad_hello_is_refused(void) {
    psi_error err;
    CHECK_OK(hear(sound, &err));
    CHECK_REFUSED(hello.set_size++, "announced 1073741825 items");
    CHECK_REFUSED(memcpy(hello.role, "client", 6), "malformed");
    CHECK_REFUSED(memset(hello.protocol, 'a', PSI_NAME_SIZE), "malformed");
    CHECK_REFUSED(memset(hello.settings[7].name, 'a', PSI_NAME_SIZE), "malformed");
    CHECK_REFUSED(hello.operation[0] = '\33', "malformed");
    CHECK_REFUSED(hello.link.down = NAN, "malformed");
    CHECK_REFUSED(hello.link.rtt = 1, "malformed");
    CHECK_REFUSED(hello.protocol[0] = 'x', "'xc', which the client lacks");
    CHECK_REFUSED(hello.operation[0] = 'x', "operation");
    CHECK_REFUSED(hello.item_kind[0] = 'n', "item kind mismatch");
    CHECK_REFUSED(hello.settings[0].value = 0, "no valid fpr");
    CHECK_REFUSED(hello.settings[0].value = NAN, "no valid fpr");
    CHECK_REFUSED(hello.settings[1].value = 0, "no valid batch");
    CHECK_REFUSED(hello.settings[1].name[0] = 0, "no valid batch");
    CHECK_REFUSED(hello.settings[2].value = 3, "no valid filter");
    CHECK_REFUSED(hello.settings[2].value = 0.5, "no valid filter");
    CHECK_REFUSED(hello.store[0] = 'x', "kind of store");
}

int main(void) {
    RUN(a_client_may_insist);
    RUN(a_weakness_needs_both_parties_before_anything_is_sent);
    RUN(only_one_party_may_emulate_a_link);
    RUN(a_bad_hello_is_refused);
}
