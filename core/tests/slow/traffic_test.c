/* Every offering in the table sends exactly what its traffic function says, in as many rounds, and
 * leaves a state of the stated size. */
/* Too slow for the sanitizers, in `make test`. */
#include "session/hello.h"
#include "tests/folders.h"
#include "tests/memo.h"
#include "tests/two_party.h"

enum { HELLOS = 2, ACK_SIZE = 1, LONG_TEXT = 300, MAX_VALUES = 8 };
static uint64_t seed = 1400;

enum { HELLO_BYTES = HELLOS * (sizeof(psi_preamble) + sizeof(psi_frame) + sizeof(psi_hello)) };

static bool sends_text(const psi_case *c) {
    return psi_operation_named(c->offering->operation)->needs[PSI_SERVER] & PSI_COLUMN_TEXT;
}

/* Item i is its number in decimal, and so is its label. The first is padded to the longest text. */
static void make_server_texts(two_party *d, const psi_case *c) {
    psi_error err;
    side *s = server_of(d);
    psi_item *texts = NEW(d->arena, psi_item, s->count);
    for (size_t i = 0; i < s->count; i++) {
        char *text = NEW(d->arena, char, LONG_TEXT + 1);
        const int size = snprintf(text, LONG_TEXT + 1, "%0*zu", i ? 1 : (int)c->longest_text, i);
        texts[i] = (psi_item){text, (size_t)size};
    }
    configure(s, "kind", "bytes");
    CHECK_OK(psi_set_new_as(&s->set, texts, s->count, s->cfg, &err));
    CHECK_OK(psi_defer(d->arena, psi_release_set, s->set, &err));
    if (c->labeled) CHECK_OK(psi_set_label(s->set, texts, s->count, &err));
}

static void give_values(two_party *d, psi_values_held held) {
    static const char *const names[] = {"a", "b", "c"};
    psi_error err;
    const side *holder = &d->sides[held.holder];
    const psi_item *zeros = NEW(d->arena, psi_item, holder->count * held.columns);
    make_sets(d);
    CHECK_OK(psi_set_values(holder->set, names, held.columns, zeros, holder->count, &err));
    if (held.with_count) configure_both(d, "with-count", "yes");
}

static two_party *set_up(psi_arena *arena, const psi_case *c) {
    const sizes n = {(size_t)c->server_size, (size_t)c->client_size, 0};
    two_party *d = new_two_party(arena, c->protocol->name, n, seed++);
    permit_insecure(d);
    for (side *s = d->sides; s < d->sides + 2; s++) configure(s, "op", c->offering->operation);
    CONTEXT("%s %s, %zu x %zu, texts of %zu", c->protocol->name, c->offering->operation, n.server,
            n.client, c->longest_text);
    for (size_t i = 0; i < psi_option_count(c->protocol); i++) {
        const psi_option *o = &c->protocol->options[i];
        const psi_value shown = psi_option_show(o, c->options[i]);
        const char *value = shown.text;
        const size_t used = strlen(check_context);
        configure_both(d, o->name, value);
        (void)snprintf(check_context + used, sizeof check_context - used, ", %s %s", o->name,
                       value);
    }
    if (c->longest_text) make_server_texts(d, c);
    if (c->values.columns) give_values(d, c->values);
    return d;
}

static uint64_t payload_from(const side *s) {
    uint64_t passed = 0;
    for (size_t i = 0, n = frame_count(&s->tap); i < n; i++) passed += payload_of(&s->tap, i).size;
    return passed - sizeof(psi_hello);
}

/* What is left of a phase's record must be the session's own, and the headers of frames that can
 * hold its payload. */
static void check_phases(const psi_case *c, const psi_payload *stated, const psi_measures *m,
                         uint64_t names) {
    const psi_phase first = c->stored && c->stateful && !c->preparing ? PSI_ONLINE : PSI_BASE;
    const uint64_t greeting = HELLO_BYTES + (names ? sizeof(psi_frame) + names : 0);
    for (psi_phase p = 0; p < PSI_PHASES; p++) {
        const uint64_t payload = psi_duplex_total(stated->bytes[p]);
        /* A run that prepares ends in whichever phase it last had work in. */
        const bool last =
            c->preparing ? (m->phases[p].bytes - payload) % sizeof(psi_frame) : p == PSI_ONLINE;
        const uint64_t known =
            payload + (p == first ? greeting : 0) + (last ? sizeof(psi_frame) + ACK_SIZE : 0);
        CHECK(m->phases[p].bytes >= known);
        const uint64_t headers = m->phases[p].bytes - known;
        const uint64_t frames = headers / sizeof(psi_frame);
        CHECK(headers % sizeof(psi_frame) == 0);
        CHECK(frames <= payload && payload <= frames * PSI_MAX_FRAME);
    }
}

static void check_run(two_party *d, const psi_case *c) {
    run_parties(d);
    check_both_succeeded(d);
    const psi_payload stated = c->offering->traffic(c);
    /* The names of a server's values follow its hello. */
    const bool named = c->values.columns && c->values.holder == PSI_SERVER;
    const uint64_t names = named ? payload_of(&server_of(d)->tap, 1).size : 0;
    CHECK(psi_payload_each_way(stated).down == payload_from(server_of(d)) - names);
    CHECK(psi_payload_each_way(stated).up == payload_from(client_of(d)) - ACK_SIZE);
    for (const side *s = d->sides; s < d->sides + 2; s++) {
        CHECK(stated.rounds == s->result->report.measures.rounds);
        check_phases(c, &stated, &s->result->report.measures, names);
    }
}

static void check_traffic(psi_case c, uint64_t server_size, uint64_t client_size) {
    PSI_SCRATCH(arena);
    c.server_size = server_size;
    c.client_size = client_size;
    two_party *d = set_up(&arena, &c);
    repeat_secrets(d);
    check_run(d, &c);
}

typedef struct stores {
    psi_db *db;
    psi_state *state;
} stores;

static const char *new_store_path(psi_arena *arena) {
    char *path = NEW(arena, char, PATH_MAX);
    (void)snprintf(path, PATH_MAX, "%s/store", new_folder(arena)->path);
    return path;
}

static stores new_stores(psi_arena *arena, const psi_case *c) {
    psi_error err;
    stores s = {0};
    CHECK_OK(psi_state_open(&s.state, new_store_path(arena), &err));
    CHECK_OK(psi_defer(arena, psi_release_state, s.state, &err));
    if (!c->stored) return s;
    const char *path = new_store_path(arena);
    two_party *d = set_up(arena, c);
    make_sets(d);
    CHECK_OK(psi_db_build(path, server_of(d)->set, server_of(d)->cfg, &err));
    CHECK_OK(psi_db_open(&s.db, path, &err));
    CHECK_OK(psi_defer(arena, psi_release_db, s.db, &err));
    return s;
}

static void check_with_stores(const psi_case *c, stores s) {
    PSI_SCRATCH(arena);
    two_party *d = set_up(&arena, c);
    server_of(d)->part.db = s.db;
    client_of(d)->part.state = c->stateful ? s.state : NULL;
    client_of(d)->part.slots = c->preparing ? c->client_size : 0;
    check_run(d, c);
    if (c->stateful) CHECK(psi_state_size_after(c) == psi_state_size(s.state));
}

/* A client prepares, spends its slots, asks again without any, and then without its state. */
static void check_stores(psi_case c, uint64_t server_size, uint64_t client_size) {
    PSI_SCRATCH(arena);
    c.server_size = server_size;
    c.client_size = client_size;
    c.stored = psi_keeps_database(c.protocol);
    c.stateful = true;
    const stores s = new_stores(&arena, &c);
    if (c.stored) {
        c.preparing = true;
        check_with_stores(&c, s);
        c.preparing = false;
        c.prepared = true;
        check_with_stores(&c, s);
        c.prepared = false;
    }
    check_with_stores(&c, s);
    c.stateful = false;
    if (c.stored) check_with_stores(&c, s);
}

/* Whether thousands of items on both sides take only milliseconds. */
static bool is_fast(const psi_protocol *p) { return p->bench_sizes.client >= 1 << 16; }

static void check_sizes(psi_case c) {
    check_traffic(c, 0, 0);
    check_traffic(c, 0, 2);
    check_traffic(c, 2, 0);
    check_traffic(c, 1, 1);
    check_traffic(c, affordable(c.protocol->name, 3000), 3);
    if (is_fast(c.protocol)) check_traffic(c, 300, 13000); /* more bins than a chunk has */
}

/* A choice's first few values, or a number's default and some small ones that it allows. */
static size_t values_to_try(double values[MAX_VALUES], const psi_option *o) {
    static const double numbers[] = {0.25, 1, 2, 32, 64};
    /* he's later sets of parameters are large, and so is paillier's second modulus. */
    const size_t most = strcmp(o->name, "parameters") == 0     ? 2
                        : strcmp(o->name, "modulus-bits") == 0 ? 1
                                                               : MAX_VALUES;
    size_t n = 0;
    for (; o->choices && o->choices[n] && n < most; n++) values[n] = (double)n;
    if (!o->choices) values[n++] = o->preset;
    for (size_t i = 0; !o->choices && i < PSI_COUNT(numbers); i++)
        if (psi_option_allows(o, numbers[i]) && (o->power_of_two || n < 3))
            values[n++] = numbers[i];
    CHECK(n > 0);
    return n;
}

/* Changes each option from `first` on, and with `in_pairs` each later one as well. */
static void check_options(psi_case c, size_t first, bool in_pairs) { /* NOLINT(misc-no-recursion) */
    const psi_protocol *p = c.protocol;
    psi_error err;
    for (size_t i = first; i < psi_option_count(p); i++) {
        const char *protects = p->options[i].protects;
        double values[MAX_VALUES];
        if (protects && !strstr(protects, c.offering->operation)) continue;
        for (size_t v = 0, n = values_to_try(values, &p->options[i]); v < n; v++) {
            psi_case changed = c;
            changed.options[i] = values[v];
            if (values[v] == c.options[i]) continue;
            if (p->check && p->check(changed.options, 0, &err) != PSI_OK) continue;
            if (p->admit && p->admit(&changed, PSI_CLIENT, NULL, &err) != PSI_OK) continue;
            if (is_fast(p) && in_pairs)
                check_sizes(changed);
            else
                check_traffic(changed, 4, 3);
            if (in_pairs) check_options(changed, i + 1, false);
        }
    }
}

static psi_case base_case;

static void sets_of_every_shape(void) { check_sizes(base_case); }

static void unequal_sets(void) {
    check_traffic(base_case, 0, 2);
    check_traffic(base_case, 5, 1);
}

static void every_option(void) {
    check_options(base_case, 0, affordable(base_case.protocol->name, 1000) == 1000);
}

static void labels_and_items_of_every_length(void) {
    psi_case c = base_case;
    c.labeled = c.offering->accepts & PSI_COLUMN_LABELS;
    c.longest_text = LONG_TEXT;
    check_traffic(c, 3, 2);
    c.longest_text = 1;
    if (psi_keeps_database(c.protocol)) check_stores(c, 3, 2);
    check_traffic(c, 3, 2);
    const psi_option *padding = psi_option_named(c.protocol, "label-size");
    if (!padding) return;
    c.options[padding - c.protocol->options] = 40;
    check_traffic(c, 3, 2);
}

static void values_at_the_client_with_a_count(void) {
    psi_case c = base_case;
    c.values = (psi_values_held){PSI_CLIENT, .columns = 3, .with_count = true};
    check_traffic(c, 2, 5);
}

/* False if the protocol has no such option. */
static bool vary(psi_case *c, const char *name, const char *value) {
    const psi_option *o = psi_option_named(c->protocol, name);
    psi_error err;
    if (o) CHECK_OK(psi_option_parse(&c->options[o - c->protocol->options], o, value, &err));
    return o;
}

/* Batches overlap in pairs, so an odd and an even number of them differ in their rounds. */
static void runs_with_stores(void) {
    psi_case c = base_case;
    const bool batched = vary(&c, "batch", "1");
    check_stores(c, 70, 3);
    if (batched) check_stores(c, 5, 2);
    if (vary(&c, "adversary", "semi-honest") || vary(&c, "blinding", "fixed"))
        check_stores(c, 5, 3);
}

static void more_queries_than_go_ahead(void) {
    psi_case c = base_case;
    if (vary(&c, "query-size", "1")) check_traffic(c, 3, 13);
}

/* Each of its runs makes a key, so it gets the smallest one, and fewer runs. */
static bool is_paillier(const psi_protocol *p) { return strcmp(p->name, "paillier") == 0; }

static psi_case cheap_case(const psi_protocol *p) {
    psi_case c = psi_default_case(p, 0, 0);
    if (is_paillier(p)) CHECK(vary(&c, "modulus-bits", "1024") && vary(&c, "fpr", "2^-4"));
    return c;
}

/* An argument names the one protocol to test. */
int main(int argc, char **argv) {
    for (size_t i = 0; psi_protocol_at(i); i++) {
        const psi_protocol *p = psi_protocol_at(i);
        if (argc > 1 && strcmp(argv[1], p->name) != 0) continue;
        base_case = cheap_case(p);
        for (const psi_offering *o = p->offerings; o->operation; o++) {
            (void)printf("%s %s\n", p->name, o->operation);
            base_case.offering = o;
            base_case.longest_text = sends_text(&base_case) ? 1 : 0;
            base_case.values.columns = psi_operation_named(o->operation)->either_needs ? 1 : 0;
            if (base_case.values.columns) RUN(values_at_the_client_with_a_count);
            if (o == p->offerings || !is_paillier(p)) {
                RUN(sets_of_every_shape);
                RUN(every_option);
            } else {
                RUN(unequal_sets);
            }
            if (o == p->offerings) RUN(more_queries_than_go_ahead);
            if (o == p->offerings && p->storage) RUN(runs_with_stores);
            if (o->accepts || base_case.longest_text) RUN(labels_and_items_of_every_length);
        }
    }
    CHECK(base_case.protocol);
}
