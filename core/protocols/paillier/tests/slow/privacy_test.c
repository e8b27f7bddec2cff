/* What paillier's client can see with its own key, and what its server can see of a stored filter.
 */
#include <math.h>

#include "items/label_cipher.h"
#include "protocols/paillier/paillier.h"
#include "tests/folders.h"
#include "tests/textbook.h"
#include "tests/two_party.h"
#include "tests/windows.h"

enum { SIZE = 128, SERVER = 48, CLIENT = 8, SHARED = 4, AFTER_HELLO = 1 };
enum { REPLIES = 2, ENCRYPTED_ITEMS = 3 }; /* the server's frames */
static psi_arena arena;
static psi_state *state;

/* The items are numbers in decimal: the server's from 0, and the client's from `first`. */
static two_party *new_run(const char *op, size_t first, uint64_t seed) {
    psi_error err;
    two_party *d = new_two_party(&arena, "paillier", (sizes){SERVER, CLIENT, 0}, seed);
    for (side *s = d->sides; s < d->sides + 2; s++) {
        char texts[SERVER][8];
        psi_item items[SERVER];
        configure(s, "op", op);
        for (size_t i = 0; i < s->count; i++) {
            const int size = snprintf(texts[i], 8, "%zu", i + (s == client_of(d) ? first : 0));
            items[i] = (psi_item){texts[i], (size_t)size};
        }
        CHECK_OK(psi_set_new_as(&s->set, items, s->count, s->cfg, &err));
        CHECK_OK(psi_defer(&arena, psi_release_set, s->set, &err));
    }
    client_of(d)->part.state = state;
    return d;
}

static two_party *finished_run(const char *op, uint64_t seed) {
    two_party *d = new_run(op, SERVER - SHARED, seed);
    run_parties(d);
    check_both_succeeded(d);
    CHECK(psi_result_matches(client_of(d)->result) == SHARED);
    return d;
}

static textbook clients_key(void) {
    psi_paillier_secret secret;
    memcpy(&secret, state->header.key.secret, sizeof secret);
    return textbook_of(&arena, &secret, SIZE);
}

static const uint8_t *reply(two_party *d, size_t i) {
    const span replies = payload_of(&server_of(d)->tap, REPLIES);
    CHECK(replies.size == (size_t)SERVER * 2 * SIZE);
    return (const uint8_t *)replies.bytes + i * 2 * SIZE;
}

enum { INTERSECT, COUNT, UNION };
static const char *const ops[] = {"intersect", "count", "union"};

/* The paper's replies give z, the number of an item's cells that the filter lacks. A uniform number
 * is shorter than the modulus by 32 bits once in 2^31. */
static void a_reply_is_a_match_or_uniform(void) {
    for (size_t op = INTERSECT; op <= COUNT; op++) {
        two_party *d = finished_run(ops[op], 9200);
        const textbook book = clients_key();
        size_t matches = 0;
        uint8_t(*all)[SIZE] = allocate(&arena, SERVER, SIZE);
        for (size_t i = 0; i < SERVER; i++) {
            const BIGNUM *m = plaintext_of(&book, reply(d, i));
            if (BN_num_bits(m) <= (op == COUNT ? 0 : 128))
                matches++;
            else
                CHECK(BN_num_bits(m) > 8 * SIZE - 32 &&
                      BN_bn2binpad(m, all[i - matches], SIZE) == SIZE);
        }
        CHECK(matches == SHARED);
        CHECK(count_repeated_blocks((span){all, (size_t)(SERVER - SHARED) * SIZE}) == 0);
    }
}

static void matches_come_at_any_position(void) {
    for (size_t op = COUNT; op <= UNION; op++) {
        uint64_t positions = 0;
        for (uint64_t seed = 9210; seed < 9214; seed++) {
            two_party *d = finished_run(ops[op], seed);
            const textbook book = clients_key();
            for (size_t i = 0; i < SERVER; i++)
                positions |= (uint64_t)BN_is_zero(plaintext_of(&book, reply(d, i))) << i;
        }
        CHECK(__builtin_popcountll(positions) > 2 * SHARED);
    }
}

/* Every cell is made a square, so a product of cells is one too, and so is any power of that. */
static psi_status send_squares(const psi_party *party, void *context, psi_error *err) {
    two_party *real = context;
    const textbook book = clients_key();
    const tap *t = &client_of(real)->tap;
    psi_hello hello;
    PSI_TRY(psi_send(party->ch, payload_of(t, 0).bytes, sizeof hello, err));
    PSI_TRY(psi_recv(party->ch, &hello, sizeof hello, err));
    PSI_TRY(psi_send(party->ch, payload_of(t, 1).bytes, payload_of(t, 1).size, err));
    const size_t slices = (size_t)parameter(real, "hash_functions");
    const size_t size = payload_of(t, 2).size;
    uint8_t *bytes = NEW(party->arena, uint8_t, psi_max(size, (size_t)SERVER * 2 * SIZE));
    for (size_t end = 2 * (size_t)SIZE; end <= size; end += 2 * book.size) bytes[end - 1] = 4;
    for (size_t i = 0; i < slices; i++) PSI_TRY(psi_send(party->ch, bytes, size, err));
    PSI_TRY(psi_recv(party->ch, bytes, sizeof(uint64_t), err));
    return psi_recv(party->ch, bytes, (size_t)SERVER * 2 * SIZE, err);
}

static void replies_are_randomised_over_the_whole_group(void) {
    for (size_t op = INTERSECT; op <= UNION; op++) {
        two_party *real = new_run(ops[op], SERVER - SHARED, 9220);
        client_of(real)->part.state = NULL;
        finished_run(ops[op], 9220); /* so that the state has the key of this seed */
        run_parties(real);
        CHECK(memcmp(payload_of(&client_of(real)->tap, 1).bytes, state->header.key.public,
                     sizeof(psi_block) + SIZE) == 0);
        two_party *d = new_run(ops[op], 0, 9221);
        run_roles(d, NULL, send_squares, real);
        const textbook book = clients_key();
        unsigned characters = 0;
        for (size_t i = 0; i < SERVER; i++) characters |= 1U << character_of(&book, reply(d, i));
        CHECK(characters == 15);
    }
}

static void a_union_gives_each_new_item_under_its_own_key_and_nonce(void) {
    two_party *d = finished_run("union", 9230);
    const psi_result *result = client_of(d)->result;
    const span encrypted = payload_of(&server_of(d)->tap, ENCRYPTED_ITEMS);
    CHECK(encrypted.size == (size_t)SERVER * (PSI_UNION_PADDING + PSI_LABEL_OVERHEAD));
    CHECK(count_repeats(encrypted, PSI_NONCE_SIZE, 1) == 0); /* so no nonce serves twice either */
    uint64_t seen = 0;
    for (size_t i = 0; i < psi_result_item_count(result); i++) {
        char text[8] = "";
        memcpy(text, psi_result_item(result, i).bytes, psi_result_item(result, i).length);
        seen += UINT64_C(1) << strtoul(text, NULL, 10);
    }
    CHECK(seen == (UINT64_C(1) << (SERVER - SHARED)) - 1);
    for (size_t i = 0; i < CLIENT; i++) CHECK(!psi_result_has(result, i));
}

/* One false positive drops an item from a union. */
static void the_preset_rate_holds_for_the_whole_run(void) {
    for (uint64_t server = 1; server <= 1 << 20; server = 3 * server + 1) {
        for (size_t client = 0; client < 5000; client += 1 + client / 9) {
            psi_run run = {.server_size = server, .client_size = client};
            const psi_paillier_plan plan = psi_paillier_plan_of(&run);
            const double set = 1 - pow(1 - 1.0 / (double)plan.cells, (double)client);
            CHECK((double)server * pow(set, (double)plan.slices) <= 0x1p-40);
            CHECK(run.measures.false_positive_bound <= 0x1p-40);
        }
    }
}

static void a_loose_filter_errs_at_its_rate(void) {
    two_party *d = new_two_party(&arena, "paillier", (sizes){200, 200, 0}, 9240);
    configure_both(d, "fpr", "0.25");
    for (side *s = d->sides; s < d->sides + 2; s++) configure(s, "op", "count");
    run_parties(d);
    check_both_succeeded(d);
    const uint64_t matches = psi_result_matches(client_of(d)->result);
    CHECK(matches > 30 && matches < 70);
}

/* Flips the low bit of a byte of one party's frame. */
static two_party *damaged(const char *op, psi_role role, size_t frame, size_t byte) {
    size_t offset;
    CHECK(frame_at(&finished_run(op, 9245)->sides[role].tap, frame, &(psi_frame){0}, &offset));
    two_party *d = new_run(op, SERVER - SHARED, 9245);
    d->sides[role].tap.flip_at = offset + byte;
    run_parties(d);
    return d;
}

static void check_refusal(const side *s, const char *words) {
    const psi_error err = s->err;
    CHECK_FAILS(s->status, PSI_ERR_PEER, words);
}

static void damage_is_refused_and_decrypting_follows_the_hang_up(void) {
    check_refusal(server_of(damaged("count", PSI_CLIENT, 1, sizeof(psi_block) + SIZE - 1)), "even");
    check_refusal(client_of(damaged("union", PSI_SERVER, 1, 3)), "impossible length");
    two_party *d = damaged("union", PSI_SERVER, REPLIES, 9);
    check_refusal(client_of(d), "malformed item");
    CHECK(server_of(d)->status == PSI_OK);
}

static size_t sent_again(two_party *a, two_party *b) {
    return count_shared_windows(payloads_from(&arena, &client_of(a)->tap, AFTER_HELLO + 1),
                                payloads_from(&arena, &client_of(b)->tap, AFTER_HELLO + 1), 16);
}

static void a_stored_filter_serves_its_own_set_alone(void) {
    two_party *first = finished_run("count", 9250);
    two_party *again = finished_run("union", 9251);
    two_party *changed = new_run("count", SERVER - SHARED + 1, 9252);
    run_parties(changed);
    check_both_succeeded(changed);
    CHECK(client_of(again)->result->report.measures.precomputed && sent_again(first, again) > 0);
    CHECK(!client_of(changed)->result->report.measures.precomputed);
    CHECK(psi_result_matches(client_of(changed)->result) == SHARED - 1);
    CHECK(sent_again(first, changed) == 0);
}

/* Too slow for the sanitizers, in `make test`. */
int main(void) {
    psi_error err;
    CHECK_OK(psi_state_open(&state, new_folder(&arena)->path, &err));
    CHECK_OK(psi_defer(&arena, psi_release_state, state, &err));
    RUN(replies_are_randomised_over_the_whole_group);
    RUN(a_reply_is_a_match_or_uniform);
    RUN(matches_come_at_any_position);
    RUN(a_union_gives_each_new_item_under_its_own_key_and_nonce);
    RUN(the_preset_rate_holds_for_the_whole_run);
    RUN(a_loose_filter_errs_at_its_rate);
    RUN(damage_is_refused_and_decrypting_follows_the_hang_up);
    RUN(a_stored_filter_serves_its_own_set_alone);
    psi_arena_release(&arena);
}
