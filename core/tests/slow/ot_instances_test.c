/* Any number of instances of random OT, of any count, give right and unrelated keys. */
#include "ot/iknp.h"
#include "tests/two_party.h"
#include "tests/windows.h"

typedef struct kind {
    psi_ot_send *send;
    psi_ot_receive *receive;
    size_t large;
} kind;

static psi_status send_endemic(const psi_party *party, const char *label, psi_block *keys0,
                               psi_block *keys1, size_t n, psi_error *err) {
    return psi_endemic_ot_send(party, label, keys0, keys1, (uint8_t[PSI_HASH_SIZE]){0}, n, err);
}

static psi_status receive_endemic(const psi_party *party, const char *label, psi_block *keys,
                                  const void *choices, size_t n, psi_error *err) {
    return psi_endemic_ot_receive(party, label, keys, (uint8_t[PSI_HASH_SIZE]){0}, choices, n, err);
}

static const kind kinds[] = {
    {psi_base_ot_send, psi_base_ot_receive, 300},
    {send_endemic, receive_endemic, 300},
    {psi_random_ot_send, psi_random_ot_receive, 70001},
};

typedef struct instance {
    const kind *kind; /* NULL ends a list */
    const char *label;
    psi_role sender;
    size_t n;
    uint8_t *choices;
    psi_block *keys, *received; /* keys has every key of 0, and then every key of 1 */
} instance;

/* Choices are a function of n. One block past each array catches a stray write. */
static instance new_instance(psi_arena *arena, const kind *k, const char *label, psi_role sender,
                             size_t n) {
    const instance in = {k,
                         label,
                         sender,
                         n,
                         NEW(arena, uint8_t, n / 8 + 1),
                         NEW(arena, psi_block, 2 * n + 1),
                         NEW(arena, psi_block, n + 1)};
    seeded_bytes(&(uint64_t){n}, in.choices, n / 8 + 1);
    return in;
}

static psi_status run_instances(const psi_party *party, const instance *in, psi_role role,
                                psi_error *err) {
    for (; in->kind; in++)
        PSI_TRY(in->sender == role
                    ? in->kind->send(party, in->label, in->keys, in->keys + in->n, in->n, err)
                    : in->kind->receive(party, in->label, in->received, in->choices, in->n, err));
    return PSI_OK;
}

static psi_status as_server(const psi_party *party, void *instances, psi_error *err) {
    return run_instances(party, instances, PSI_SERVER, err);
}

static psi_status as_client(const psi_party *party, void *instances, psi_error *err) {
    return run_instances(party, instances, PSI_CLIENT, err);
}

/* Every run has the same id, and the same randomness on each side. */
static two_party *run_all(psi_arena *arena, instance *instances) {
    two_party *d = new_bare_two_party(arena, 1100);
    run_roles(d, as_server, as_client, instances);
    return d;
}

/* The receiver has the keys that it chose, and no key or difference of a pair comes twice. */
static void check_keys(const instance *instances) {
    PSI_SCRATCH(arena);
    buffer *seen = new_buffer(&arena);
    for (const instance *in = instances; in->kind; in++) {
        CONTEXT("%s", in->label);
        for (size_t i = 0; i < in->n; i++) {
            const psi_block difference = psi_xor(in->keys[i], in->keys[in->n + i]);
            CHECK(same_block(in->received[i], in->keys[psi_bit(in->choices, i) * in->n + i]));
            append(seen, &difference, sizeof difference);
        }
        CHECK(same_block(in->keys[2 * in->n], (psi_block){0}));
        CHECK(same_block(in->received[in->n], (psi_block){0}));
        append(seen, in->keys, 2 * in->n * sizeof *in->keys);
    }
    CHECK(count_repeated_blocks(span_of(seen)) == 0);
}

static void instances_of_any_count_give_the_chosen_of_unrelated_keys(void) {
    enum { COUNTS = 6, INSTANCES = COUNTS * PSI_COUNT(kinds) };
    PSI_SCRATCH(arena);
    char labels[INSTANCES][32];
    instance instances[INSTANCES + 1] = {0};
    for (size_t i = 0; i < INSTANCES; i++) {
        const kind *k = &kinds[i / COUNTS];
        const size_t n = (size_t[COUNTS]){0, 1, 127, 128, 129, k->large}[i % COUNTS];
        (void)snprintf(labels[i], sizeof *labels, "kind %zu, count %zu", i / COUNTS, n);
        instances[i] = new_instance(&arena, k, labels[i], i % 2 ? PSI_SERVER : PSI_CLIENT, n);
    }
    check_both_succeeded(run_all(&arena, instances));
    check_keys(instances);
}

static void the_label_alone_changes_every_key(void) {
    enum { N = 9 };
    for (const kind *k = kinds; k < kinds + PSI_COUNT(kinds); k++) {
        PSI_SCRATCH(arena);
        instance runs[3][2] = {0};
        for (size_t i = 0; i < 3; i++) {
            runs[i][0] = new_instance(&arena, k, i < 2 ? "a" : "b", PSI_SERVER, N);
            check_both_succeeded(run_all(&arena, runs[i]));
        }
        CHECK(memcmp(runs[0][0].keys, runs[1][0].keys, 2 * N * sizeof(psi_block)) == 0);
        check_keys((instance[]){runs[1][0], runs[2][0], {0}});
    }
}

/* The base OTs alone would make the keys differ, so this looks at the hash's own key. */
static _Thread_local psi_hash_key hash_key;

static void note_hash_key(const psi_hash_key *key, psi_block *out, const psi_block *planes,
                          size_t stride, size_t n) {
    hash_key = *key;
    backends()->symmetric->hash_rows(key, out, planes, stride, n);
}

static psi_status compare_hash_keys(const psi_party *party, void *context, psi_error *err) {
    const instance *instances = context;
    psi_symmetric_kernels table = *party->be->symmetric;
    psi_backend *be = NEW(party->arena, psi_backend, 1);
    psi_party watched = *party;
    table.hash_rows = note_hash_key;
    *be = *party->be;
    be->symmetric = memcpy(NEW(party->arena, psi_symmetric_kernels, 1), &table, sizeof table);
    watched.be = be;
    for (const instance *in = instances; in->kind; in++) {
        const psi_hash_key last = hash_key;
        PSI_TRY(run_instances(&watched, (instance[]){*in, {0}}, PSI_SERVER, err));
        CHECK(memcmp(&last, &hash_key, sizeof last) != 0);
    }
    return PSI_OK;
}

static void each_extension_has_a_hash_of_its_own(void) {
    PSI_SCRATCH(arena);
    instance instances[] = {new_instance(&arena, &kinds[2], "a", PSI_SERVER, 1),
                            new_instance(&arena, &kinds[2], "b", PSI_SERVER, 1),
                            {0}};
    two_party *d = new_bare_two_party(&arena, 1101);
    run_roles(d, compare_hash_keys, as_client, instances);
    check_both_succeeded(d);
}

/* Whatever the kinds, the directions and the counts. */
static void a_label_serves_once_in_a_run(void) {
    for (size_t i = 0; i < PSI_COUNT(kinds); i++) {
        PSI_SCRATCH(arena);
        const kind *next = &kinds[(i + 1) % PSI_COUNT(kinds)];
        instance instances[] = {new_instance(&arena, &kinds[i], "twice", PSI_SERVER, 0),
                                new_instance(&arena, kinds, "between", PSI_SERVER, 0),
                                new_instance(&arena, next, "twice", PSI_CLIENT, 1),
                                {0}};
        two_party *d = run_all(&arena, instances);
        for (size_t role = 0; role < 2; role++) {
            const side *s = &d->sides[role];
            CHECK(s->status != PSI_OK && strstr(s->err.message, "'twice' is used twice"));
        }
    }
}

int main(void) {
    RUN(instances_of_any_count_give_the_chosen_of_unrelated_keys);
    RUN(the_label_alone_changes_every_key);
    RUN(each_extension_has_a_hash_of_its_own);
    RUN(a_label_serves_once_in_a_run);
}
