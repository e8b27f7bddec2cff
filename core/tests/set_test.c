/* Items become digests, which every build must agree on, and repeats are dropped. */
#include "base/hash.h"
#include "items/digest.h"
#include "items/set.h"
#include "tests/fixtures.h"

static psi_set *new_set(psi_arena *arena, const psi_item *items, size_t count) {
    psi_error err;
    psi_set *set;
    CHECK_OK(psi_set_new(&set, items, count, &err));
    CHECK_OK(psi_defer(arena, psi_release_set, set, &err));
    return set;
}

static void the_labelled_hash_is_sha256(void) {
    psi_error err;
    uint8_t expected[PSI_HASH_SIZE];
    uint8_t out[PSI_HASH_SIZE] = {0};
    /* printf 'label\0abc' | sha256sum */
    from_hex(expected, sizeof expected,
             "c6905ca8d56d0c7ce13b44f7faed0f1fce8136e8aae3249ecbd8bcc1a9a2c1bc");
    CHECK_OK(psi_hash(out, 5, "label", "abc", 3, &err));
    CHECK(memcmp(out, expected, 5) == 0 && out[5] == 0);
    CHECK_OK(psi_hash(out, sizeof out, "label", "abc", 3, &err));
    CHECK(memcmp(out, expected, sizeof out) == 0);
}

/* The values come from Python's blake3 and hashlib, for the bytes 1, 2, 3... modulo 251. */
static void digests_are_pinned(void) {
    static const struct {
        size_t length;
        const char *digest;
    } pinned[] = {
        {1, "4b23e4b15e079beb3988fd5bd07dd43c"},  {62, "424f04a396b3a8ebeda8a20f66b41d6b"},
        {63, "2b0d5ebd48711e39775a9c65b324980d"}, {64, "83a86c8fe2f026f1130e4d7e7503d867"},
        {65, "a8cceb81619ff0ed4a9dd76eab8109c9"}, {1000, "d9ce0612ab839bcbc4d77d91e38a1644"},
    };
    for (size_t i = 0; i < PSI_COUNT(pinned); i++) {
        PSI_SCRATCH(arena);
        psi_error err;
        CONTEXT("length %zu", pinned[i].length);
        /* An arena's slack would hide a read past the item's end. */
        uint8_t *bytes = malloc(pinned[i].length);
        CHECK(bytes);
        CHECK_OK(psi_defer(&arena, free, bytes, &err));
        for (size_t j = 0; j < pinned[i].length; j++) bytes[j] = (uint8_t)((j + 1) % 251);
        psi_block expected;
        from_hex(&expected, sizeof expected, pinned[i].digest);
        const psi_set *set = new_set(&arena, &(psi_item){bytes, pinned[i].length}, 1);
        CHECK(same_block(set->items[0], expected));
    }
}

static void length_and_every_byte_count(void) {
    enum { LONGEST = 130 };
    PSI_SCRATCH(arena);
    psi_error err;
    psi_item *items = NEW(&arena, psi_item, (size_t)LONGEST * LONGEST);
    size_t count = 0;
    /* All NULs, and all NULs but one. */
    for (size_t length = 1; length <= LONGEST; length++) {
        for (size_t one = 0; one <= length; one++) {
            uint8_t *bytes = NEW(&arena, uint8_t, length + 1);
            bytes[one] = 1;
            items[count++] = (psi_item){bytes, length};
        }
    }
    /* A short item that spells out the hash which stands in for a long one. */
    uint8_t stand_in[63] = {0};
    CHECK_OK(psi_hash(stand_in, PSI_HASH_SIZE, "psilab/long-item/v1", items[count - 1].bytes,
                      LONGEST, &err));
    items[count++] = (psi_item){stand_in, PSI_HASH_SIZE};
    items[count++] = (psi_item){stand_in, sizeof stand_in};
    CHECK(psi_set_size(new_set(&arena, items, count)) == count);
}

static psi_set *set_of_words(psi_arena *arena, const uint64_t *words, size_t count) {
    psi_item *items = NEW(arena, psi_item, count);
    for (size_t i = 0; i < count; i++) items[i] = (psi_item){&words[i], sizeof *words};
    return new_set(arena, items, count);
}

static void repeats_point_to_their_first_appearance(void) {
    static const size_t counts[] = {0, 1, 2, 255, 256, 257, 512, 5000};
    for (size_t c = 0; c < PSI_COUNT(counts); c++) {
        PSI_SCRATCH(arena);
        const size_t n = counts[c];
        uint64_t seed = n;
        CONTEXT("%zu positions, which is also the seed", n);
        uint64_t *words = NEW(&arena, uint64_t, n);
        uint64_t *numbers = NEW(&arena, uint64_t, n);
        size_t distinct = 0;
        for (size_t i = 0; i < n; i++) {
            numbers[i] = i;
            words[i] =
                i > n / 3 && seeded_word(&seed) % 2 ? seeded_word(&seed) % distinct : distinct++;
        }
        const psi_set *set = set_of_words(&arena, words, n);
        const psi_set *plain = set_of_words(&arena, numbers, distinct);
        CHECK(set->size == distinct && set->positions == n && plain->size == distinct);
        CHECK(memcmp(set->items, plain->items, distinct * sizeof *set->items) == 0);
        for (size_t i = 0; i < n; i++) CHECK((set->item_at ? set->item_at[i] : i) == words[i]);
    }
}

static void comparing_gives_the_plain_intersection(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    uint8_t shared[4];
    const psi_set *b = set_of_words(&arena, (uint64_t[]){4, 3, 9, 1}, 4);
    CHECK_OK(psi_set_compare(shared, set_of_words(&arena, (uint64_t[]){1, 2, 3}, 3), b, &err));
    CHECK(memcmp(shared, "\0\1\0\1", 4) == 0);
    CHECK_OK(psi_set_compare(shared, set_of_words(&arena, NULL, 0), b, &err));
    CHECK(memcmp(shared, "\0\0\0\0", 4) == 0);
}

static void too_many_items_are_refused_unread(void) {
    psi_error err;
    psi_set *set = (psi_set *)&err;
    CHECK_FAILS(psi_set_new(&set, NULL, PSI_MAX_ITEMS + 1, &err), PSI_ERR_INPUT, "the limit is");
    CHECK(!set);
}

int main(void) {
    RUN(the_labelled_hash_is_sha256);
    RUN(digests_are_pinned);
    RUN(length_and_every_byte_count);
    RUN(repeats_point_to_their_first_appearance);
    RUN(comparing_gives_the_plain_intersection);
    RUN(too_many_items_are_refused_unread);
}
