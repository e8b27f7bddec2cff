/* A client refuses a likely false match, or a short key, unless it has named it. */
#include "tests/two_party.h"

typedef struct trial {
    const char *protocol;
    const char *options[2][2]; /* the server's */
    const char *flags;         /* that the refusal asks for */
    bool insecure;
} trial;

static two_party *parties_of(psi_arena *arena, const trial *t) {
    psi_error err;
    two_party *d = new_two_party(arena, "bark", (sizes){3, 2, 1}, 2100);
    configure(server_of(d), "protocol", t->protocol);
    for (size_t i = 0; i < 2 && t->options[i][0]; i++)
        CHECK_OK(psi_config_set(server_of(d)->cfg, t->options[i][0], t->options[i][1], &err));
    if (t->insecure) permit_insecure(d);
    CONTEXT("%s, %s", t->protocol, t->flags);
    return d;
}

static void check_only_a_hello_was_sent(const side *s) {
    psi_frame frame;
    size_t offset;
    for (size_t i = 1; frame_at(&s->tap, i, &frame, &offset); i++)
        CHECK((frame.type_and_flight & 0xff) != PSI_FRAME_DATA);
}

static void check_refused(two_party *d, const char *words) {
    run_parties(d);
    for (const side *s = d->sides; s < d->sides + 2; s++) {
        const psi_error err = s->err;
        CHECK_FAILS(s->status, PSI_ERR_PEER, words);
    }
    check_only_a_hello_was_sent(client_of(d));
}

static void add_flags(side *s, const char *flags) {
    char name[32];
    char value[32];
    for (int used = 0; sscanf(flags, " --%31s %31s%n", name, value, &used) == 2; flags += used)
        configure(s, name, value);
}

static void a_refusal_gives_the_flags_that_lift_it(void) {
    static const trial trials[] = {
        {"gc", {{"fpr", "0.5"}}, .flags = "--fpr 0.5"},
        {"oprf", {{"fpr", "1e-9"}}, .flags = "--fpr 1e-09"},
        {"dh", {{"fpr", "2^-40"}}, .flags = "--fpr 2^-40"},
        {"rsa", {{NULL}}, .flags = "--protocol rsa"},
        {"dh", {{"group", "modp2048"}}, .flags = "--group modp2048"},
        {"nr", {{"group", "modp2048"}, {"fpr", "1e-3"}}, .flags = "--fpr 0.001 --group modp2048"},
        {"paillier", {{"fpr", "2^-30"}}, .flags = "--fpr 2^-30 --protocol paillier"},
        {"paillier", {{"fpr", "0.01"}, {"modulus-bits", "1024"}}, .flags = "--fpr 0.01", true},
        {"pssz", {{"item-bits", "32"}}, .flags = "--item-bits 32", true}};
    for (const trial *t = trials; t < trials + PSI_COUNT(trials); t++) {
        PSI_SCRATCH(arena);
        char words[128];
        (void)snprintf(words, sizeof words, "the client must add %s to accept", t->flags);
        check_refused(parties_of(&arena, t), words);

        two_party *d = parties_of(&arena, t);
        add_flags(client_of(d), t->flags);
        run_parties(d);
        check_both_succeeded(d);
    }
}

static void to_name_the_protocol_accepts_neither_its_rate_nor_its_group(void) {
    PSI_SCRATCH(arena);
    const trial t = {"dh", {{"group", "modp2048"}, {"fpr", "0.5"}}, .flags = "--protocol dh"};
    two_party *d = parties_of(&arena, &t);
    add_flags(client_of(d), t.flags);
    check_refused(d, "must add --fpr 0.5 --group modp2048 to");
}

static void a_rate_that_keeps_the_bound_needs_no_name(void) {
    PSI_SCRATCH(arena);
    run_and_check(parties_of(&arena, &(trial){"oprf", {{"fpr", "2^-41"}}, .flags = ""}));
}

/* The paper's set for one item misses the bound with this many. */
static void he_sends_nothing_before_it_has_accepted_the_plan(void) {
    for (int insecure = 0; insecure < 2; insecure++) {
        PSI_SCRATCH(arena);
        two_party *d = new_two_party(&arena, "he", (sizes){3, 4096, 1}, 2101);
        configure(server_of(d), "parameters", "1M-1");
        if (insecure) permit_insecure(d);
        check_refused(d, insecure ? "must add --parameters 1M-1 to" : "--insecure");
    }
}

int main(void) {
    RUN(a_refusal_gives_the_flags_that_lift_it);
    RUN(to_name_the_protocol_accepts_neither_its_rate_nor_its_group);
    RUN(a_rate_that_keeps_the_bound_needs_no_name);
    RUN(he_sends_nothing_before_it_has_accepted_the_plan);
}
