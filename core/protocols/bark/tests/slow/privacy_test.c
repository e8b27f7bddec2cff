/* Mistakes in bark that leave the intersection right. Each check is also run on such a mistake. */
#include "hashing/cuckoo.h"
#include "ot/matrix.h"
#include "tests/masks.h"
#include "tests/spy.h"
#include "tests/windows.h"

enum { BLOCK = sizeof(psi_block), TABLES = PSI_CUCKOO_TABLES, AFTER_HELLO = 1 };

/* All that a party encrypts is under public keys: its permuted digests and their code words. */
static size_t public_ciphertexts_sent(psi_role role, unsigned flaws) {
    PSI_SCRATCH(arena);
    const size_t n = 500;
    two_party *d = new_two_party(&arena, "bark", (sizes){n, n, n / 2}, 500);
    inject_flaws(d, flaws);
    const observations *seen = spy_on(&arena, &d->sides[role]);
    run_and_check(d);

    /* Two equal keys among the code's four would make fewer. */
    const span ciphertexts = span_of(seen->ciphertexts);
    CHECK(ciphertexts.size / BLOCK - count_repeated_blocks(ciphertexts) >=
          (1 + PSI_ROW_BLOCKS) * n);
    return count_needles(span_of(d->sides[role].tap.log), ciphertexts, 8);
}

static void no_permuted_digest_or_code_word_is_sent(void) {
    CHECK(public_ciphertexts_sent(PSI_SERVER, SOUND) == 0);
    CHECK(public_ciphertexts_sent(PSI_CLIENT, SOUND) == 0);
    CHECK(public_ciphertexts_sent(PSI_CLIENT, ZERO_PRG) > 0);
}

static span code_words(psi_arena *arena, uint64_t server_nonce, uint64_t client_nonce) {
    two_party *d = new_two_party(arena, "bark", (sizes){50, 50, 20}, 501);
    server_of(d)->nonce_seed = server_nonce;
    client_of(d)->nonce_seed = client_nonce;
    const observations *seen = spy_on(arena, server_of(d));
    run_and_check(d);
    return span_of(seen->ciphertexts);
}

static void either_nonce_renews_the_bins_and_the_code(void) {
    PSI_SCRATCH(arena);
    const span first = code_words(&arena, 1, 2);
    CHECK(count_needles(first, code_words(&arena, 3, 2), BLOCK) == 0);
    CHECK(count_needles(first, code_words(&arena, 1, 3), BLOCK) == 0);
    CHECK(count_needles(first, code_words(&arena, 1, 2), BLOCK) > 0);
}

/* Every empty bin has the same input, so a reused stream shows as a repeated row. */
static size_t repeats_in_rows(size_t items, unsigned threads, unsigned flaws) {
    PSI_SCRATCH(arena);
    two_party *d = new_two_party(&arena, "bark", (sizes){10, items, 0}, 502);
    use_threads(d, threads, threads);
    inject_flaws(d, flaws);
    run_and_check(d);
    const span sent = payloads_from(&arena, &client_of(d)->tap, AFTER_HELLO);
    CHECK((double)sent.size > parameter(d, "bins") * parameter(d, "code_bits") / 8);
    return count_repeats(sent, BLOCK, 1);
}

static void empty_bins_look_like_full_ones(void) {
    const size_t two_chunks = 10000;
    CHECK(psi_cuckoo_bins(two_chunks) > PSI_CHUNK);
    CHECK(repeats_in_rows(0, 1, SOUND) == 0);
    CHECK(repeats_in_rows(two_chunks, 1, SOUND) == 0);
    CHECK(repeats_in_rows(two_chunks, 2, SOUND) == 0);
    CHECK(repeats_in_rows(0, 1, REWINDING_PRG) > 0);
}

/* With about 100 bins a table, about 90 of these items have one bin in two tables. */
static size_t masks_sent_twice(unsigned flaws) {
    PSI_SCRATCH(arena);
    const size_t n = 3000;
    two_party *d = new_two_party(&arena, "bark", (sizes){n, 1, 1}, 503);
    inject_flaws(d, flaws);
    run_and_check(d);

    const tap *sent = &server_of(d)->tap;
    buffer *all = new_buffer(&arena);
    for (size_t z = 0; z < TABLES; z++) {
        const span list = payload_of(sent, frame_count(sent) - TABLES + z);
        const psi_block *masks = decode_masks(&arena, list, n, (unsigned)parameter(d, "mask_bits"));
        for (size_t i = 1; i < n; i++) CHECK(compare_blocks(&masks[i - 1], &masks[i]) <= 0);
        append(all, masks, n * BLOCK);
    }
    return count_repeated_blocks(span_of(all));
}

static void the_lists_are_sorted_and_share_no_mask(void) {
    CHECK(masks_sent_twice(SOUND) == 0);
    CHECK(masks_sent_twice(REWINDING_PRG) == 0); /* the instance's number alone keeps them apart */
    CHECK(masks_sent_twice(REWINDING_PRG | UNTAGGED_HASH) > 0);
}

int main(void) {
    RUN(no_permuted_digest_or_code_word_is_sent);
    RUN(either_nonce_renews_the_bins_and_the_code);
    RUN(empty_bins_look_like_full_ones);
    RUN(the_lists_are_sorted_and_share_no_mask);
}
