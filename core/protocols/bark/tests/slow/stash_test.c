/* The protocol with a stash, under bark and pssz: rare placements, and mistakes that leave the
 * intersection right. */
#include <math.h>

#include "oprf/pssz.h"
#include "protocols/bark/stash.h"
#include "tests/spy.h"
#include "tests/windows.h"

enum { BLOCK = sizeof(psi_block), AFTER_HELLO = 1 };
static const char *protocol;

static two_party *prepare(psi_arena *arena, sizes n, const char *item_bits) {
    two_party *d = new_two_party(arena, protocol, n, 1700);
    configure(server_of(d), "masks", "plain");
    if (strcmp(protocol, "bark") == 0) configure(server_of(d), "hashing", "stash");
    if (item_bits) {
        configure_both(d, "item-bits", item_bits);
        permit_insecure(d);
    }
    return d;
}

/* ---- Choosing items by where they go ---- */

static psi_aes *public_key(psi_arena *arena, two_party *played, const char *label) {
    psi_error err;
    psi_hello hellos[2];
    psi_party party;
    psi_block key;
    psi_aes *aes;
    for (size_t role = 0; role < 2; role++)
        memcpy(&hellos[role], payload_of(&played->sides[role].tap, 0).bytes, sizeof *hellos);
    CHECK_OK(psi_hash(party.run_id, PSI_HASH_SIZE, "psilab/run/v1", hellos, sizeof hellos, &err));
    CHECK_OK(psi_derive(&party, &key, sizeof key, label, &err));
    CHECK_OK(psi_aes_new(&aes, arena, &server_of(played)->cfg->backend, &key, 1, &err));
    return aes;
}

/* What the items 0 to n - 1 become in any run with the same hellos as this one. */
static psi_block *permuted(psi_arena *arena, two_party *played, size_t n) {
    psi_error err;
    two_party *d = new_two_party(arena, protocol, (sizes){n, 0, 0}, 0);
    for (size_t i = 0; i < n; i++) server_of(d)->items[i] = i;
    make_sets(d);
    psi_block *y = server_of(d)->set->items;
    CHECK_OK(psi_aes_encrypt(public_key(arena, played, "psilab/stash/items/v1"), 0, y, y, n, &err));
    return y;
}

static const psi_block *hashes_of(psi_arena *arena, two_party *played, size_t n) {
    psi_error err;
    const psi_block *y = permuted(arena, played, n);
    if (strcmp(protocol, "bark") == 0) return y;
    const psi_binning b =
        psi_binning_for(client_of(played)->count, (unsigned)parameter(played, "kept_bits"));
    psi_block *hashes = NEW(arena, psi_block, n);
    CHECK_OK(psi_binning_hashes(&b, public_key(arena, played, "psilab/stash/spots/v1"), hashes, y,
                                n, &err));
    return hashes;
}

enum { CROWDED_BINS = 40, CANDIDATES = 40000 };

/* The client's n items have all their bins among the first few. The server has `shared` of them. */
static two_party *crowd(psi_arena *arena, size_t n, size_t shared) {
    two_party *rehearsal = prepare(arena, (sizes){n, n, 0}, NULL);
    two_party *d = prepare(arena, (sizes){n, n, 0}, NULL);
    run_and_check(rehearsal);
    const psi_block *hashes = hashes_of(arena, rehearsal, CANDIDATES);
    const uint32_t bins = (uint32_t)parameter(rehearsal, "bins");
    for (size_t i = 0, found = 0; found < n; i++) {
        CHECK(i < CANDIDATES);
        bool within = true;
        for (unsigned z = 0; z < PSI_FUNCTIONS; z++)
            within = within && psi_bin(hashes[i], z, bins) < CROWDED_BINS;
        if (within) client_of(d)->items[found++] = i;
    }
    memcpy(server_of(d)->items, client_of(d)->items, shared * sizeof(uint64_t));
    return d;
}

static void items_in_the_stash_match_and_one_too_many_is_an_error(void) {
    PSI_SCRATCH(arena);
    run_and_check(crowd(&arena, CROWDED_BINS + 8, CROWDED_BINS + 8));
    run_and_check(crowd(&arena, CROWDED_BINS + 8, 0));

    two_party *d = crowd(&arena, CROWDED_BINS + PSI_MAX_STASH + 1, 0);
    run_parties(d);
    const psi_error err = client_of(d)->err;
    CHECK_FAILS(client_of(d)->status, PSI_ERR_CRYPTO, "cuckoo hashing failed");
    CHECK(server_of(d)->status == PSI_ERR_PEER);
}

/* The client has both of each pair of items with the same 32 bits, and the server has one. */
static void items_that_collide_all_match(void) {
    enum { PAIRS = 3, ITEMS = 2 * PAIRS, TRIED = 1 << 18 };
    PSI_SCRATCH(arena);
    two_party *rehearsal = prepare(&arena, (sizes){PAIRS, ITEMS + 1, 0}, "32");
    two_party *d = prepare(&arena, (sizes){PAIRS, ITEMS + 1, 0}, "32");
    run_and_check(rehearsal);
    psi_block *y = permuted(&arena, rehearsal, TRIED);
    for (size_t i = 0; i < TRIED; i++) y[i] = (psi_block){.lo = i, .hi = y[i].lo & UINT32_MAX};
    qsort(y, TRIED, sizeof *y, compare_blocks);
    for (size_t i = 1, found = 0; found < PAIRS; i++) {
        CHECK(i < TRIED);
        if (y[i].hi != y[i - 1].hi) continue;
        server_of(d)->items[found] = client_of(d)->items[found] = y[i - found % 2].lo;
        client_of(d)->items[PAIRS + found] = y[i - 1 + found % 2].lo;
        found++;
    }
    run_parties(d);
    check_both_succeeded(d);
    for (size_t i = 0; i <= ITEMS; i++)
        CHECK(psi_result_has(client_of(d)->result, i) == (i < ITEMS));
    const psi_measures *m = &client_of(d)->result->report.measures;
    CHECK(fabs(m->filter_rate / ldexp(PAIRS, -32) - 1) < 1e-3);
    CHECK(fabs(m->false_positive_bound / m->filter_rate - (ITEMS + 1)) < 1e-9);
}

/* ---- What is sent ---- */

static void the_lists_are_sorted_and_share_no_mask(void) {
    enum { N = 6000, LISTS = PSI_MAX_LISTS };
    PSI_SCRATCH(arena);
    two_party *d = prepare(&arena, (sizes){N, 200, 0}, NULL);
    for (size_t i = 0; i < N; i++) server_of(d)->items[i] = i;
    run_and_check(d);

    const psi_block *hashes = hashes_of(&arena, d, N);
    const uint32_t bins = (uint32_t)parameter(d, "bins");
    size_t coinciding = 0;
    for (size_t i = 0; i < N; i++)
        coinciding += psi_bin(hashes[i], 0, bins) == psi_bin(hashes[i], 1, bins) ||
                      psi_bin(hashes[i], 0, bins) == psi_bin(hashes[i], 2, bins);
    CHECK(coinciding > 20 && parameter(d, "mask_bits") == 64);

    const tap *sent = &server_of(d)->tap;
    const span lists = payloads_from(&arena, sent, frame_count(sent) - LISTS);
    const uint8_t *masks = lists.bytes;
    CHECK(lists.size == (size_t)8 * N * LISTS && count_repeats(lists, 8, 8) == 0);
    for (size_t i = 1; i < lists.size / 8; i++)
        CHECK(i % N == 0 || psi_load64(masks + 8 * i - 8) < psi_load64(masks + 8 * i));
}

/* Every empty bin has the same input, so a reused stream shows as a repeated row. */
static size_t repeats_in_rows(size_t items, unsigned flaws) {
    PSI_SCRATCH(arena);
    two_party *d = prepare(&arena, (sizes){10, items, items / 1000}, NULL);
    use_threads(d, 3, 2);
    inject_flaws(d, flaws);
    run_and_check(d);
    return count_repeats(payloads_from(&arena, &client_of(d)->tap, AFTER_HELLO), BLOCK, 8);
}

static void empty_bins_look_like_full_ones(void) {
    CHECK(repeats_in_rows(0, SOUND) == 0);
    CHECK(repeats_in_rows(8000, SOUND) == 0);
    CHECK(repeats_in_rows(0, REWINDING_PRG) > 0);
}

static void packed_masks_are_shorter(void) {
    PSI_SCRATCH(arena);
    two_party *plain = prepare(&arena, (sizes){5000, 4000, 1000}, NULL);
    two_party *packed = prepare(&arena, (sizes){5000, 4000, 1000}, NULL);
    configure(server_of(packed), "masks", "packed");
    run_and_check(plain);
    run_and_check(packed);
    CHECK(server_of(packed)->tap.log->size < server_of(plain)->tap.log->size * 9 / 10);
}

/* ---- The PRF of pssz, on inputs of two bytes and an index ---- */

enum { INPUTS = 512, WORD = PSI_PSSZ_CODE_BITS / 8 };

typedef struct trial {
    uint8_t u[2 * INPUTS * WORD];
    psi_block received[INPUTS], sent[INPUTS];
    psi_block in_one_bin[8], in_one_place[8];
} trial;

static const psi_binning two_bytes = {.stash = 1, .bin_bytes = 2, .stash_bytes = 2};

/* Their first digits are all the 512 that there are. */
static void write_inputs(psi_block *inputs) {
    for (size_t j = 0; j < INPUTS; j++) inputs[j] = (psi_block){.lo = j % 256 | j / 256 << 16};
}

/* Four that pair up their bytes, and then the first under the other indices. */
static void write_related(psi_block inputs[8]) {
    static const uint64_t related[8] = {0, 1, 0x100, 0x101, 0x10000, 0x20000, 0x30000, 2};
    for (size_t i = 0; i < 8; i++) inputs[i] = (psi_block){.lo = related[i]};
}

static psi_status receive(const psi_party *party, void *context, psi_error *err) {
    trial *t = context;
    psi_batched oprf = psi_pssz_batched(&two_bytes);
    PSI_TRY(oprf.start(&oprf, party, false, two_bytes.stash, err));
    write_inputs(t->received);
    PSI_TRY(oprf.query(oprf.self, 0, t->received, (psi_chunk){1, INPUTS, t->u}, err));
    return psi_send(party->ch, t->u, sizeof t->u, err);
}

static psi_status send_keys(const psi_party *party, void *context, psi_error *err) {
    trial *t = context;
    psi_batched oprf = psi_pssz_batched(&two_bytes);
    uint8_t *u = NEW(party->arena, uint8_t, sizeof t->u);
    PSI_TRY(oprf.start(&oprf, party, true, two_bytes.stash, err));
    PSI_TRY(psi_recv(party->ch, u, sizeof t->u, err));
    PSI_TRY(oprf.absorb(oprf.self, 0, 0, (psi_chunk){1, INPUTS, u}, err));
    write_inputs(t->sent);
    for (uint32_t j = 0; j < INPUTS; j++)
        PSI_TRY(oprf.evaluate(oprf.self, 0, &t->sent[j], 1, &j, err));
    write_related(t->in_one_bin);
    PSI_TRY(oprf.evaluate(oprf.self, 0, t->in_one_bin, 8, (uint32_t[8]){0}, err));
    write_related(t->in_one_place);
    PSI_TRY(oprf.absorb(oprf.self, 0, 0, (psi_chunk){PSI_STASH_CHUNK, 1, u}, err));
    return oprf.evaluate_stash(oprf.self, 0, t->in_one_place, 4, 0, err);
}

static const trial *run_trial(psi_arena *arena, unsigned flaws) {
    two_party *d = new_bare_two_party(arena, 1701);
    trial *t = NEW(arena, trial, 1);
    inject_flaws(d, flaws);
    run_roles(d, send_keys, receive, t);
    check_both_succeeded(d);
    CHECK(memcmp(t->received, t->sent, sizeof t->sent) == 0);
    return t;
}

static bool cancel(const psi_block f[4]) {
    return same_block(psi_xor(f[0], f[1]), psi_xor(f[2], f[3]));
}

static void related_inputs_get_unrelated_values(void) {
    PSI_SCRATCH(arena);
    const trial *t = run_trial(&arena, SOUND);
    CHECK(count_repeated_blocks((span){t->in_one_bin, sizeof t->in_one_bin}) == 0);
    CHECK(!cancel(t->in_one_bin) && !cancel(t->in_one_place));
    psi_block linear[8];
    write_related(linear);
    CHECK(cancel(linear));
}

/* With no stream to mask them, the rows are the code's words. */
static void any_two_digits_are_128_bits_apart_with_the_index(void) {
    PSI_SCRATCH(arena);
    const uint8_t *words = run_trial(&arena, ZERO_PRG)->u;
    for (size_t a = 0; a < INPUTS; a++) {
        for (size_t b = 0; b < a; b++) {
            int distance = 0;
            for (size_t at = 0; at < WORD; at += 8)
                distance += __builtin_popcountll(psi_load64(words + a * WORD + at) ^
                                                 psi_load64(words + b * WORD + at));
            CHECK(distance >= 128);
        }
    }
}

/* Two short items that met in a bin with the same input would match falsely. */
static void a_bin_and_its_input_fix_the_item(void) {
    enum { TOP_BITS = 10, ITEMS = 1 << TOP_BITS };
    for (unsigned bits = 32; bits <= 104; bits += 8) {
        PSI_SCRATCH(arena);
        psi_error err;
        psi_aes *hash;
        const psi_binning b = psi_binning_for(ITEMS * 5 / 6 + bits % 16, bits);
        psi_block *entered = NEW(&arena, psi_block, (size_t)PSI_FUNCTIONS * ITEMS);
        CONTEXT("%u bits in %" PRIu32 " bins", bits, b.bins);
        CHECK(b.rest_bits == bits - TOP_BITS);
        CHECK_OK(psi_aes_new(&hash, &arena, backends(), &(psi_block){bits, 0}, 1, &err));
        for (size_t i = 0; i < (size_t)PSI_FUNCTIONS * ITEMS; i++) {
            for (unsigned bit = 0, at = b.rest_bits; bit < TOP_BITS; bit++, at++)
                ((uint8_t *)&entered[i])[at / 8] |= (uint8_t)((i >> bit & 1) << at % 8);
            CHECK_OK(psi_binning_inputs(&b, hash, &entered[i], 1, (unsigned)(i / ITEMS), &err));
        }
        CHECK(count_repeated_blocks((span){entered, (size_t)BLOCK * PSI_FUNCTIONS * ITEMS}) == 0);
    }
}

int main(void) {
    for (size_t i = 0; i < 2; i++) {
        protocol = i == 0 ? "bark" : "pssz";
        (void)printf("%s\n", protocol);
        RUN(items_in_the_stash_match_and_one_too_many_is_an_error);
        RUN(the_lists_are_sorted_and_share_no_mask);
        RUN(empty_bins_look_like_full_ones);
        RUN(packed_masks_are_shorter);
    }
    RUN(items_that_collide_all_match);
    RUN(related_inputs_get_unrelated_values);
    RUN(any_two_digits_are_128_bits_apart_with_the_index);
    RUN(a_bin_and_its_input_fix_the_item);
}
