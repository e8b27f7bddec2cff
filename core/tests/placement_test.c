/* Cuckoo placement is valid, and fails only where no placement exists. */
#include "hashing/cuckoo.h"
#include "tests/fixtures.h"

enum { TABLES = PSI_CUCKOO_TABLES };

static void check_placement(const uint32_t *tables, uint32_t bins, const psi_block *items,
                            size_t n) {
    PSI_SCRATCH(arena);
    uint8_t *copies = NEW(&arena, uint8_t, n);
    for (unsigned z = 0; z < TABLES; z++) {
        for (uint32_t b = 0; b < bins; b++) {
            const uint32_t item = tables[z * bins + b];
            if (item == n) continue;
            CHECK(item < n && psi_bin(items[item], z, bins) == b);
            copies[item]++;
        }
    }
    for (size_t i = 0; i < n; i++) CHECK(copies[i] == 1);
}

static void every_item_gets_one_of_its_bins(void) {
    for (size_t n = 0; n < 100000; n += n < 70 ? 1 : n) {
        PSI_SCRATCH(arena);
        psi_error err;
        CONTEXT("%zu items, which is also the seed", n);
        const psi_block *items = seeded_blocks(&arena, n, n);
        const uint32_t bins = psi_cuckoo_bins(n);
        uint32_t *tables = NEW(&arena, uint32_t, (size_t)TABLES * bins);
        CHECK_OK(psi_cuckoo_place_vartime(new_pool(&arena, 1), tables, bins, items, n, &err));
        check_placement(tables, bins, items, n);

        uint32_t *again = NEW(&arena, uint32_t, (size_t)TABLES * bins);
        CHECK_OK(psi_cuckoo_place_vartime(new_pool(&arena, 3), again, bins, items, n, &err));
        CHECK(memcmp(tables, again, (size_t)TABLES * bins * sizeof *tables) == 0);
    }
}

/* Kuhn's algorithm: a depth-first search for each item in turn. */
typedef struct matching {
    const psi_block *items;
    uint32_t bins, stride;   /* from one function's table to the next */
    size_t *owner, *visitor; /* of each bin, plus one */
} matching;

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the few hundred bins */
static bool find_bin(const matching *m, size_t item, size_t visitor) {
    for (unsigned z = 0; z < TABLES; z++) {
        const size_t bin = z * m->stride + psi_bin(m->items[item], z, m->bins);
        if (m->visitor[bin] == visitor) continue;
        m->visitor[bin] = visitor;
        if (m->owner[bin] && !find_bin(m, m->owner[bin] - 1, visitor)) continue;
        m->owner[bin] = item + 1;
        return true;
    }
    return false;
}

/* How many of the first items can be placed together. There is one more item than there are bins.
 */
static size_t most_that_fit(psi_arena *arena, const psi_block *items, uint32_t bins) {
    const size_t all = (size_t)TABLES * bins;
    const matching m = {items, bins, bins, NEW(arena, size_t, all), NEW(arena, size_t, all)};
    size_t n = 0;
    while (find_bin(&m, n, n + 1)) n++;
    return n;
}

/* At the brink, evictions alone seldom find the placement and the search has to. */
static void it_succeeds_exactly_when_a_matching_exists(void) {
    for (uint64_t seed = 0; seed < 600; seed++) {
        PSI_SCRATCH(arena);
        psi_error err;
        const uint32_t bins = 1 + (uint32_t)(seed % 300);
        CONTEXT("%" PRIu32 " bins, seed %" PRIu64, bins, seed);
        const psi_block *items = seeded_blocks(&arena, (size_t)TABLES * bins + 1, seed);
        uint32_t *tables = NEW(&arena, uint32_t, (size_t)TABLES * bins);
        const size_t n = most_that_fit(&arena, items, bins);
        CHECK_OK(psi_cuckoo_place_vartime(new_pool(&arena, 1), tables, bins, items, n, &err));
        check_placement(tables, bins, items, n);
        CHECK_FAILS(psi_cuckoo_place_vartime(new_pool(&arena, 1), tables, bins, items, n + 1, &err),
                    PSI_ERR_CRYPTO, "cuckoo hashing failed");
    }
}

static void check_stashed_placement(const uint32_t *table, uint32_t bins, unsigned stash,
                                    const psi_block *items, size_t n) {
    PSI_SCRATCH(arena);
    uint8_t *copies = NEW(&arena, uint8_t, n);
    for (uint32_t b = 0; b < bins + stash; b++) {
        const uint32_t item = psi_entry_item(table[b]);
        const unsigned z = psi_entry_function(table[b]);
        if (z == TABLES) continue;
        CHECK(item < n && (b < bins ? psi_bin(items[item], z, bins) == b : z == 0));
        copies[item]++;
    }
    for (size_t i = 0; i < n; i++) CHECK(copies[i] == 1);
}

/* With as many items as bins, some are always left over. */
static void the_stash_takes_only_what_no_matching_holds(void) {
    for (uint32_t n = 100; n < 300; n++) {
        PSI_SCRATCH(arena);
        psi_error err;
        CONTEXT("%" PRIu32 " items, which is also the seed", n);
        const psi_block *items = seeded_blocks(&arena, n, n);
        const matching m = {items, n, 0, NEW(&arena, size_t, n), NEW(&arena, size_t, n)};
        unsigned over = 0;
        for (size_t i = 0; i < n; i++) over += !find_bin(&m, i, i + 1);
        CHECK(over > 0);
        uint32_t *table = NEW(&arena, uint32_t, n + over);
        CHECK_OK(psi_cuckoo_stash_vartime(table, n, over, items, n, &err));
        check_stashed_placement(table, n, over, items, n);
        CHECK_FAILS(psi_cuckoo_stash_vartime(table, n, over - 1, items, n, &err), PSI_ERR_CRYPTO,
                    "cuckoo hashing failed");
    }
}

int main(void) {
    RUN(the_stash_takes_only_what_no_matching_holds);
    RUN(every_item_gets_one_of_its_bins);
    RUN(it_succeeds_exactly_when_a_matching_exists);
}
