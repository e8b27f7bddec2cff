/* Each kind of oblivious transfer gives the correlation that it promises, and no other, for any
 * count and any number of instances. */
#include "base/secret.h"
#include "ot/base.h"
#include "ot/check.h"
#include "ot/iknp.h"
#include "ot/random.h"
#include "tests/two_party.h"
#include "tests/windows.h"

/* ---- Random keys ---- */

typedef struct kind {
    psi_ot_send *send;
    psi_ot_receive *receive;
    size_t large;
} kind;

static const kind kinds[] = {
    {psi_base_ot_send, psi_base_ot_receive, 300},
    {psi_endemic_ot_send, psi_endemic_ot_receive, 300},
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

/* ---- Correlated OTs, and their check ---- */

static const size_t calls[] = {128, 0, 1, 77, PSI_CHUNK + 128, PSI_CHUNK + 131};
enum { CALLS = PSI_COUNT(calls), MOST = PSI_CHUNK + 131 + 128 };

/* Each call makes 128 more transfers for the check, unless it is unchecked. */
typedef struct extension {
    bool checked;
    size_t cheated_row; /* of the last call, counted from 1 */
    psi_block delta;
    uint8_t choices[CALLS][MOST / 8 + 1];
    psi_block t[CALLS][MOST], q[CALLS][MOST], u[CALLS][MOST];
} extension;

static size_t count_of(const extension *e, size_t call) {
    return calls[call] + (e->checked ? 128 : 0);
}

static psi_status send_extended(const psi_party *party, void *context, psi_error *err) {
    extension *e = context;
    psi_iknp_sender *sender;
    psi_ot_check *check;
    PSI_TRY(psi_ot_check_new(&check, party, err));
    PSI_TRY(psi_iknp_sender_new(&sender, party, "test", &e->delta, e->checked, err));
    for (size_t c = 0; c < CALLS; c++) {
        PSI_TRY(psi_recv(party->ch, e->q[c], count_of(e, c) * sizeof(psi_block), err));
        PSI_TRY(psi_iknp_extend_sender(sender, e->q[c], e->q[c], count_of(e, c), err));
        if (e->checked) PSI_TRY(psi_ot_check_verify(check, e->q[c], &e->delta, calls[c], err));
    }
    return PSI_OK;
}

static psi_status receive_extended(const psi_party *party, void *context, psi_error *err) {
    extension *e = context;
    psi_iknp_receiver *receiver;
    psi_ot_check *check;
    PSI_TRY(psi_ot_check_new(&check, party, err));
    PSI_TRY(psi_iknp_receiver_new(&receiver, party, "test", e->checked, err));
    for (size_t c = 0; c < CALLS; c++) {
        PSI_TRY(psi_iknp_extend_receiver(receiver, e->t[c], e->u[c], e->choices[c], count_of(e, c),
                                         err));
        if (e->cheated_row && c == CALLS - 1) e->u[c][e->cheated_row - 1].lo ^= UINT64_MAX;
        PSI_TRY(psi_send(party->ch, e->u[c], count_of(e, c) * sizeof(psi_block), err));
        if (e->checked) PSI_TRY(psi_ot_check_prove(check, e->t[c], e->choices[c], calls[c], err));
    }
    return PSI_OK;
}

static extension *new_extension(psi_arena *arena, bool checked, uint64_t seed) {
    extension *e = NEW(arena, extension, 1);
    e->checked = checked;
    seeded_bytes(&seed, e->choices, sizeof e->choices);
    seeded_bytes(&seed, &e->delta, sizeof e->delta);
    return e;
}

static void extended_ots_differ_by_delta_and_reuse_no_row(void) {
    for (int checked = 0; checked < 2; checked++) {
        PSI_SCRATCH(arena);
        extension *e = new_extension(&arena, checked, 1102);
        two_party *d = new_bare_two_party(&arena, 1103);
        buffer *rows = new_buffer(&arena);
        run_roles(d, send_extended, receive_extended, e);
        check_both_succeeded(d);
        for (size_t c = 0; c < CALLS; c++) {
            const size_t n = count_of(e, c);
            for (size_t i = 0; i < MOST; i++)
                CHECK(same_block(psi_xor(e->t[c][i], e->q[c][i]),
                                 psi_ct_times(i < n && psi_bit(e->choices[c], i), e->delta)));
            append(rows, e->t[c], n * sizeof(psi_block));
            append(rows, e->u[c], n * sizeof(psi_block));
        }
        CHECK(count_repeated_blocks(span_of(rows)) == 0);
    }
}

/* Here the client is the sender. */
static void the_check_covers_the_first_row_and_the_last(void) {
    const size_t rows[] = {1, calls[CALLS - 1]};
    for (size_t i = 0; i < PSI_COUNT(rows); i++) {
        PSI_SCRATCH(arena);
        extension *e = new_extension(&arena, true, 1104);
        two_party *d = new_bare_two_party(&arena, 1105);
        e->cheated_row = rows[i];
        run_roles(d, receive_extended, send_extended, e);
        CHECK(client_of(d)->status == PSI_ERR_PEER);
        CHECK(strstr(client_of(d)->err.message, "the server's oblivious transfers failed"));
    }
}

int main(void) {
    RUN(instances_of_any_count_give_the_chosen_of_unrelated_keys);
    RUN(the_label_alone_changes_every_key);
    RUN(each_extension_has_a_hash_of_its_own);
    RUN(a_label_serves_once_in_a_run);
    RUN(extended_ots_differ_by_delta_and_reuse_no_row);
    RUN(the_check_covers_the_first_row_and_the_last);
}
