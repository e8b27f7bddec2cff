/* Bins, partitioning and sorting. */
#include "sort/partition.h"
#include "sort/sort.h"
#include "tests/masks.h"

static const size_t counts[] = {0, 1, 2, 3, 100, 4095, 4096, 4097, 8193, 70000};

/* Cuckoo hashing's bound needs three independent bins, so no bit may serve two fields. */
static void the_fields_are_disjoint_and_reach_every_bin(void) {
    const psi_block ones = {UINT64_MAX, UINT64_MAX};
    unsigned fields_of[128] = {0};
    for (unsigned field = 0; field < PSI_FIELDS; field++) {
        CONTEXT("field %u", field);
        for (uint32_t bins = 1; bins < 1U << 30; bins = 3 * bins + 1)
            CHECK(psi_bin((psi_block){0}, field, bins) == 0 &&
                  psi_bin(ones, field, bins) == bins - 1);

        /* A low bit changes the bin only at an edge, so each is tried on many blocks. */
        unsigned width = 0;
        for (unsigned bit = 0; bit < 128; bit++) {
            uint64_t seed = 1200;
            bool matters = false;
            for (unsigned i = 0; i < 20000 && !matters; i++) {
                const psi_block y = {seeded_word(&seed), seeded_word(&seed)};
                matters = psi_bin(y, field, 4000000007) !=
                          psi_bin(psi_xor(y, top_bit(bit)), field, 4000000007);
            }
            width += matters;
            fields_of[bit] += matters;
            CHECK(fields_of[bit] <= 1);
        }
        CHECK(width == 42);
    }
}

static psi_block *sorted_copy(psi_arena *arena, const psi_block *blocks, size_t n) {
    psi_block *copy = memcpy(NEW(arena, psi_block, n), blocks, n * sizeof *blocks);
    qsort(copy, n, sizeof *copy, compare_blocks);
    return copy;
}

static void check_partition(size_t n, psi_parts parts, unsigned threads) {
    PSI_SCRATCH(arena);
    psi_error err;
    CONTEXT("%zu blocks (the seed), field %u, %" PRIu32 " bins, shift %u, %u threads", n,
            parts.field, parts.bins, parts.shift, threads);
    const size_t count = (size_t)psi_ceil_div(parts.bins, UINT64_C(1) << parts.shift);
    const psi_block *in = seeded_blocks(&arena, n, n);
    psi_block *out = NEW(&arena, psi_block, n);
    uint32_t *starts = NEW(&arena, uint32_t, count + 1);
    CHECK(psi_part_count(parts) == count);
    CHECK_OK(psi_partition_vartime(new_pool(&arena, threads), out, starts, in, n, parts, &err));

    CHECK(starts[0] == 0 && starts[count] == n);
    for (size_t p = 0; p < count; p++) {
        CHECK(starts[p] <= starts[p + 1]);
        for (size_t i = starts[p]; i < starts[p + 1]; i++)
            CHECK(psi_bin(out[i], parts.field, parts.bins) >> parts.shift == p);
    }
    CHECK(memcmp(sorted_copy(&arena, in, n), sorted_copy(&arena, out, n), n * sizeof *in) == 0);
}

static void partitioning_groups_every_block(void) {
    static const psi_parts shapes[] = {{.field = 0, .shift = 0, .bins = 1},
                                       {.field = 0, .shift = 3, .bins = 1001},
                                       {.field = 1, .shift = 12, .bins = 4097},
                                       {.field = 2, .shift = 4, .bins = 4096}};
    for (size_t c = 0; counts[c] < 10000; c++)
        for (unsigned s = 0; s < PSI_COUNT(shapes); s++)
            check_partition(counts[c], shapes[s], 1 + (unsigned)(c + s) % 4);
}

static void sorting_agrees_with_qsort(void) {
    for (size_t c = 0; c < PSI_COUNT(counts); c++) {
        for (unsigned threads = 1; threads <= 3; threads += 2) {
            PSI_SCRATCH(arena);
            psi_error err;
            const size_t n = counts[c];
            CONTEXT("%zu blocks (the seed), %u threads", n, threads);
            psi_block *blocks = seeded_blocks(&arena, n, n);
            /* Ties and extremes, which random blocks never give. */
            for (size_t i = 1; i < n; i += 7) blocks[i].hi = blocks[i - 1].hi;
            for (size_t i = 2; i < n; i += 11) blocks[i] = blocks[i / 2];
            if (n > 50) blocks[40] = (psi_block){0};
            if (n > 50) blocks[41] = (psi_block){UINT64_MAX, UINT64_MAX};

            const psi_block *expected = sorted_copy(&arena, blocks, n);
            CHECK_OK(psi_sort_vartime(new_pool(&arena, threads), blocks, NEW(&arena, psi_block, n),
                                      n, &err));
            CHECK(memcmp(blocks, expected, n * sizeof *blocks) == 0);
        }
    }
}

int main(void) {
    RUN(the_fields_are_disjoint_and_reach_every_bin);
    RUN(partitioning_groups_every_block);
    RUN(sorting_agrees_with_qsort);
}
