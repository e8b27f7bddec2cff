/* Filters: their shapes and bytes, what passes, changes, and what a hostile server may send. */
#include <math.h>

#include "base/hash.h"
#include "filters/filter.h"
#include "tests/fixtures.h"

static const psi_filter_kind KINDS[] = {PSI_FILTER_CUCKOO, PSI_FILTER_BLOOM, PSI_FILTER_COUNTING};

typedef struct filter {
    psi_filter shape;
    uint8_t *bytes;
} filter;

static size_t size_of(const filter *f) { return (size_t)psi_filter_size(&f->shape); }
static span bytes_of(const filter *f) { return (span){f->bytes, size_of(f)}; }

static psi_block *sorted_tags(psi_arena *arena, size_t n, uint64_t seed) {
    psi_block *tags = seeded_blocks(arena, n, seed);
    qsort(tags, n, sizeof *tags, compare_blocks);
    return tags;
}

typedef struct array {
    const uint8_t *next;
    size_t left, width;
} array;

static psi_status read_array(void *context, void *out, size_t most, size_t *got, psi_error *err) {
    (void)err;
    array *a = context;
    *got = (size_t)psi_min(most, a->left);
    memcpy(out, a->next, *got * a->width);
    a->next += *got * a->width;
    a->left -= *got;
    return PSI_OK;
}

static psi_status try_build(filter *f, psi_arena *arena, unsigned threads, array records,
                            psi_error *err) {
    uint8_t *cursor = f->bytes = NEW(arena, uint8_t, size_of(f));
    const psi_reader reader = {records.width, read_array, &records};
    PSI_TRY(psi_filter_build_vartime(&f->shape, new_pool(arena, threads), reader,
                                     psi_memory_sink(&cursor), err));
    CHECK(cursor == f->bytes + size_of(f));
    return PSI_OK;
}

static array array_of(const psi_block *tags, size_t n) {
    return (array){(const uint8_t *)tags, n, sizeof *tags};
}

static filter build(psi_arena *arena, psi_filter shape, const psi_block *tags, size_t n) {
    psi_error err;
    filter f = {.shape = shape};
    CHECK_OK(try_build(&f, arena, 1, array_of(tags, n), &err));
    return f;
}

static size_t count_found_in(const filter *f, psi_view view, const psi_block *tags, size_t n) {
    PSI_SCRATCH(arena);
    psi_error err;
    uint8_t *found = memset(NEW(&arena, uint8_t, n), 0xff, n);
    CHECK_OK(psi_filter_find_vartime(&f->shape, view, found, tags, n, &err));
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        CHECK(found[i] <= 1);
        count += found[i];
    }
    return count;
}

static size_t count_found(const filter *f, const psi_block *tags, size_t n) {
    return count_found_in(f, psi_memory_view(f->bytes), tags, n);
}

static uint8_t *shard_for(const filter *f, psi_block tag) {
    return f->bytes + psi_shard_of(&f->shape, tag) * f->shape.shard_size;
}
static bool put_in(const filter *f, psi_block tag) {
    return psi_shard_insert_vartime(&f->shape, shard_for(f, tag), tag);
}
static bool take_out(const filter *f, psi_block tag) {
    return psi_shard_remove_vartime(&f->shape, shard_for(f, tag), tag);
}

/* ---- Shapes ---- */

/* Stores hold these shapes and bytes, so a change here needs a new version of their format. */
static void the_format_is_pinned(void) {
    static const struct {
        double rate;
        psi_filter shape;
    } plans[] = {
        {0.5, {PSI_FILTER_CUCKOO, 0, 4, 8, 0, 24}},
        {0.3, {PSI_FILTER_CUCKOO, 0, 5, 1104, 4160, 2768}},
        {1e-9, {PSI_FILTER_CUCKOO, 4, 33, 18064, 1064960, 298064}},
        {1e-24, {PSI_FILTER_CUCKOO, 14, 83, 35338, 2147483648, 1466536}},
        {0.5, {PSI_FILTER_BLOOM, 0, 1, 64, 0, 8}},
        {1e-9, {PSI_FILTER_BLOOM, 0, 29, 512, 10, 64}},
        {0.001, {PSI_FILTER_BLOOM, 3, 10, 1885056, 1048576, 235632}},
        {1e-24, {PSI_FILTER_BLOOM, 14, 80, 15089408, 2147483648, 1886176}},
        {1e-9, {PSI_FILTER_COUNTING, 3, 30, 5655680, 1048576, 2827840}},
    };
    for (size_t i = 0; i < PSI_COUNT(plans); i++) {
        CONTEXT("shape %zu", i);
        const psi_filter *pinned = &plans[i].shape;
        const psi_filter f = psi_filter_plan(pinned->kind, pinned->capacity, plans[i].rate);
        CHECK(memcmp(&f, pinned, sizeof f) == 0);
    }

    static const char *const digests[] = {"9eef73f8678980d4", "4c84a5ff8ee408bd",
                                          "756ae472a5167380"};
    PSI_SCRATCH(arena);
    psi_error err;
    const psi_block *tags = sorted_tags(&arena, 2000, 1400);
    for (size_t k = 0; k < PSI_COUNT(KINDS); k++) {
        CONTEXT("kind %zu, seed 1400", k);
        const filter f = build(&arena, psi_filter_plan(KINDS[k], 2000, 1e-21), tags, 2000);
        uint8_t digest[8];
        uint8_t pinned[8];
        CHECK_OK(psi_hash(digest, sizeof digest, "filter", f.bytes, size_of(&f), &err));
        from_hex(pinned, sizeof pinned, digests[k]);
        CHECK(memcmp(digest, pinned, sizeof digest) == 0);
    }
}

static void check_cuckoo_size(uint64_t n) {
    /* The bound is tightest at high rates, where a whole bit of fingerprint counts for most. */
    for (unsigned step = 0; step <= 140; step++) {
        const double rate = step < 100 ? 0.5 * pow(0.97, step) : pow(1e-24, (step - 98) / 42.0);
        CONTEXT("%" PRIu64 " items at %g", n, rate);
        const psi_filter f = psi_filter_plan(PSI_FILTER_CUCKOO, n + n / 64, rate);
        CHECK(8 * (double)psi_filter_size(&f) <= (double)n * (1.15 * log2(1 / rate) + 4));
        CHECK(f.shard_size % 8 == 0);
    }
}

static void sizes_keep_their_bounds(void) {
    for (unsigned bits = 12; bits <= 30; bits++) {
        const uint64_t power = UINT64_C(1) << bits;
        check_cuckoo_size(power);
        check_cuckoo_size(power + power / 2);
        /* Just past a doubling of the shards, where they are smallest and most uneven. */
        if (bits >= 17) check_cuckoo_size(power / 65 * 64 + 128);
    }

    /* Kiss et al. 2017 give these sizes, in KiB, for 2^20 items. */
    static const double paper[][2] = {{1e-3, 1840}, {1e-9, 5521}};
    for (size_t i = 0; i < PSI_COUNT(paper); i++) {
        CONTEXT("Bloom at %g", paper[i][0]);
        const psi_filter bloom = psi_filter_plan(PSI_FILTER_BLOOM, 1 << 20, paper[i][0]);
        const psi_filter counting = psi_filter_plan(PSI_FILTER_COUNTING, 1 << 20, paper[i][0]);
        CHECK(fabs((double)psi_filter_size(&bloom) / 1024 / paper[i][1] - 1) < 0.01);
        CHECK(psi_filter_size(&counting) == 4 * psi_filter_size(&bloom));
    }
}

/* ---- What passes ---- */

static void every_tag_is_found(void) {
    static const size_t counts[] = {0, 1, 2, 9, 100, 1024};
    static const double rates[] = {0.5, 1e-3, 1e-9, 0x1p-56, 1e-18, 3e-19, 0x1p-70, 1e-24};
    PSI_SCRATCH(arena);
    for (size_t c = 0; c < PSI_COUNT(counts); c++) {
        const size_t n = counts[c];
        const psi_block *tags = sorted_tags(&arena, n, n);
        for (size_t i = 0; i < PSI_COUNT(KINDS) * PSI_COUNT(rates); i++) {
            CONTEXT("kind %zu at %g, count and seed %zu", i % 3, rates[i / 3], n);
            const filter f = build(&arena, psi_filter_plan(KINDS[i % 3], n, rates[i / 3]), tags, n);
            CHECK(count_found(&f, tags, n) == n);
        }
    }
}

/* No test can count to 1e24, but that rate needs all these bits to matter. */
static void near_misses_do_not_pass(void) {
    PSI_SCRATCH(arena);
    const psi_block *tags = sorted_tags(&arena, 100, 1401);
    for (size_t k = 0; k < PSI_COUNT(KINDS); k++) {
        const filter f = build(&arena, psi_filter_plan(KINDS[k], 100, 1e-24), tags, 100);
        for (unsigned bit = 0; bit < (KINDS[k] == PSI_FILTER_CUCKOO ? 83 : 128); bit++) {
            CONTEXT("kind %zu, seed 1401, bit %u", k, bit);
            psi_block near = tags[bit % 100];
            ((uint8_t *)&near)[bit / 8] ^= 1U << bit % 8;
            CHECK(count_found(&f, &near, 1) == 0);
        }
    }
}

/* A run of 2^30 items needs 2^-70. The fields of a cuckoo filter's tag must not overlap, and
 * Bloom's planner must not have run out of cells. */
static void the_default_rates_are_reached_at_every_size(void) {
    for (int size_bits = 0; size_bits <= 30; size_bits++) {
        for (int bits = 40; bits <= 70; bits += 2) {
            CONTEXT("2^%d tags at 2^-%d", size_bits, bits);
            const uint64_t tags = UINT64_C(1) << size_bits;
            const double rate = ldexp(1, -bits);
            const psi_filter c = psi_filter_plan(PSI_FILTER_CUCKOO, tags + tags / 64, rate);
            const double buckets = (double)c.cells * (double)psi_filter_shards(&c);
            CHECK(c.cells > 0 && c.shard_bits + 31 + c.width <= 128);
            CHECK(2 * (double)c.capacity / buckets / (ldexp(1, (int)c.width) - 1) <= rate);

            const psi_filter b = psi_filter_plan(PSI_FILTER_BLOOM, tags + tags / 64, rate);
            const double cells = (double)b.cells * (double)psi_filter_shards(&b);
            CHECK(pow(-expm1(-(double)b.width * (double)b.capacity / cells), b.width) <= rate);
        }
    }
}

/* Five deviations either way, from the stated rate and from the least that is expected. */
static void check_rate(size_t passed, size_t absent, double least, double rate) {
    const double most = rate * (double)absent;
    CHECK((double)passed <= most + 5 * sqrt(most));
    CHECK((double)passed >= least * most - 5 * sqrt(most));
}

/* A cuckoo filter's rate halves with each bit of fingerprint, so it may be half of that stated. */
static void check_absent_tags(const filter *f, double rate, uint64_t seed) {
    PSI_SCRATCH(arena);
    const size_t n = (size_t)(400 / rate);
    check_rate(count_found(f, seeded_blocks(&arena, n, seed), n), n,
               f->shape.kind == PSI_FILTER_CUCKOO ? 0.5 : 0.97, rate);
}

/* Half the tags are built in and half put in. Then a quarter make way for others. */
static void check_changes(psi_filter_kind kind, size_t n, double rate) {
    PSI_SCRATCH(arena);
    CONTEXT("kind %d at %g, count and seed %zu", kind, rate, n);
    psi_block *tags = seeded_blocks(&arena, n + n / 4, n);
    qsort(tags, n / 2, sizeof *tags, compare_blocks);
    const filter f = build(&arena, psi_filter_plan(kind, n, rate), tags, n / 2);
    for (size_t i = n / 2; i < n; i++) CHECK(put_in(&f, tags[i]));
    CHECK(count_found(&f, tags, n) == n);
    if (rate > 1e-4) check_absent_tags(&f, rate, 1402);
    if (kind == PSI_FILTER_BLOOM) {
        CHECK(!take_out(&f, tags[0]) && count_found(&f, tags, 1) == 1);
        return;
    }

    shuffle(tags, n, sizeof *tags, n);
    for (size_t i = 0; i < n / 4; i++) CHECK(take_out(&f, tags[i]) && put_in(&f, tags[n + i]));
    CHECK(count_found(&f, tags + n / 4, n) == n);
    check_rate(count_found(&f, tags, n / 4), n / 4, 0, rate);
    if (rate > 1e-4) check_absent_tags(&f, rate, 1403);

    for (size_t i = 0; i < n; i++) CHECK(take_out(&f, tags[n / 4 + i]));
    const filter empty = build(&arena, f.shape, tags, 0);
    CHECK(same_bytes(bytes_of(&f), bytes_of(&empty)) && !take_out(&f, tags[0]));
}

static void rates_hold_through_changes(void) {
    for (size_t k = 0; k < PSI_COUNT(KINDS); k++) {
        check_changes(KINDS[k], 3000, 0.5);
        check_changes(KINDS[k], 4000, 0.1);
        check_changes(KINDS[k], 5000, 0.004);
        check_changes(KINDS[k], 500, 1e-24);
    }
}

/* One tiny filter's rate is a matter of luck, so this takes the mean of many. */
static void tiny_filters_keep_the_rate(void) {
    enum { FILTERS = 200, ABSENT = 100 };
    for (size_t k = 0; k < PSI_COUNT(KINDS); k++) {
        for (size_t n = 6; n <= 24; n *= 2) {
            PSI_SCRATCH(arena);
            const psi_filter shape = psi_filter_plan(KINDS[k], n, 0.01);
            size_t passed = 0;
            for (uint64_t seed = 0; seed < FILTERS; seed++) {
                CONTEXT("kind %zu, %zu tags, seeds to %" PRIu64, k, n, seed);
                psi_block *tags = seeded_blocks(&arena, n + ABSENT, seed);
                const filter f = {shape, NEW(&arena, uint8_t, shape.shard_size)};
                for (size_t i = 0; i < n; i++) CHECK(put_in(&f, tags[i]));
                passed += count_found(&f, tags + n, ABSENT);
            }
            check_rate(passed, FILTERS * ABSENT, 0.5, 0.01);
        }
    }
}

static void shards_keep_the_rate_on_any_threads(void) {
    enum { COUNT = (1 << 17) + 1, FEW = 3000 };
    PSI_SCRATCH(arena);
    psi_error err;
    const psi_block *tags = sorted_tags(&arena, COUNT, 1404);
    for (size_t k = 0; k < PSI_COUNT(KINDS); k++) {
        CONTEXT("kind %zu, seed 1404", k);
        const filter full = build(&arena, psi_filter_plan(KINDS[k], COUNT, 0.12), tags, COUNT);
        CHECK(full.shape.shard_bits == 1 && count_found(&full, tags, COUNT) == COUNT);
        check_absent_tags(&full, 0.12, 1405);

        /* Four shards make a full batch and a short one. Records may be wider than their tags. */
        const psi_block *few = sorted_tags(&arena, FEW, 1406);
        psi_block *wide = seeded_blocks(&arena, 2 * FEW, 1407);
        for (size_t i = 0; i < FEW; i++) wide[2 * i + 1] = few[i];
        const filter one = build(&arena, psi_filter_plan(KINDS[k], 2 * COUNT, 0.12), few, FEW);
        filter three = {.shape = one.shape};
        CHECK_OK(try_build(&three, &arena, 3, (array){(uint8_t *)wide, FEW, 32}, &err));
        CHECK(same_bytes(bytes_of(&one), bytes_of(&three)));

        /* Answers come in the order of the questions, whatever their shards. */
        uint8_t *found = NEW(&arena, uint8_t, 2 * FEW);
        CHECK_OK(psi_filter_find_vartime(&one.shape, psi_memory_view(one.bytes), found, wide,
                                         2 * FEW, &err));
        size_t passed = 0;
        for (size_t i = 0; i < FEW; i++) {
            CHECK(found[2 * i + 1]);
            passed += found[2 * i];
        }
        CHECK(passed < FEW / 50);
    }
}

/* ---- Crowds ---- */

/* Tags with one fingerprint and, until the salt changes, one pair of buckets. */
static psi_block twin(size_t i) { return (psi_block){.lo = 77, .hi = (uint64_t)i << 36}; }

static void twins_are_kept_apart(void) {
    PSI_SCRATCH(arena);
    psi_block twins[9];
    for (size_t i = 0; i < 9; i++) twins[i] = twin(i);
    const psi_filter shape = psi_filter_plan(PSI_FILTER_CUCKOO, 100, 1e-3);
    const filter eight = build(&arena, shape, twins, 8);
    CHECK(!put_in(&eight, twins[8]));
    for (size_t i = 0; i < 8; i++)
        CHECK(count_found(&eight, twins + i, 8 - i) == 8 - i && take_out(&eight, twins[i]));
    CHECK(count_found(&eight, twins, 8) == 0);

    const filter salted = build(&arena, shape, twins, 9);
    CHECK(count_found(&salted, twins, 9) == 9);
    for (size_t i = 0; i < 9; i++) CHECK(take_out(&salted, twins[i]));
}

static void a_full_shard_loses_nothing(void) {
    PSI_SCRATCH(arena);
    CONTEXT("seed 1408");
    psi_block *tags = seeded_blocks(&arena, 300, 1408);
    const filter f = build(&arena, psi_filter_plan(PSI_FILTER_CUCKOO, 200, 1e-22), tags, 0);
    uint8_t *before = NEW(&arena, uint8_t, size_of(&f));
    size_t held = 0;
    for (size_t i = 0; i < 300; i++) {
        memcpy(before, f.bytes, size_of(&f));
        if (put_in(&f, tags[i]))
            tags[held++] = tags[i];
        else
            CHECK(memcmp(before, f.bytes, size_of(&f)) == 0);
    }
    CHECK(held >= 200 && held < 300 && count_found(&f, tags, held) == held);
}

static void full_counters_stick(void) {
    PSI_SCRATCH(arena);
    CONTEXT("seed 1409");
    const psi_block *tags = seeded_blocks(&arena, 1000, 1409);
    const filter f = build(&arena, psi_filter_plan(PSI_FILTER_COUNTING, 10, 0.1), tags, 0);
    for (size_t i = 0; i < 1000; i++) CHECK(put_in(&f, tags[i]));
    for (size_t i = 10; i < 1000; i++) CHECK(take_out(&f, tags[i]));
    CHECK(count_found(&f, tags, 10) == 10);
}

static void wrong_tags_are_refused(void) {
    enum { COUNT = 70000 };
    PSI_SCRATCH(arena);
    psi_error err;
    psi_block *tags = NEW(&arena, psi_block, COUNT);
    for (size_t i = 0; i < COUNT; i++) tags[i] = (psi_block){.lo = 77, .hi = i};
    filter f = {.shape = psi_filter_plan(PSI_FILTER_CUCKOO, 9, 0.01)};
    CHECK_FAILS(try_build(&f, &arena, 1, array_of(tags, 10), &err), PSI_ERR_INPUT, "capacity");
    CHECK_FAILS(try_build(&f, &arena, 1, array_of(tags, 9), &err), PSI_ERR_CRYPTO, "do not fit");
    f.shape = psi_filter_plan(PSI_FILTER_BLOOM, (1 << 17) + 1, 0.5);
    CHECK_FAILS(try_build(&f, &arena, 1, array_of(tags, COUNT), &err), PSI_ERR_CRYPTO, "not fit");
    tags[0].hi = UINT64_MAX;
    CHECK_FAILS(try_build(&f, &arena, 1, array_of(tags, 2), &err), PSI_ERR_INPUT, "out of order");
}

/* ---- Hostile bytes ---- */

/* Shows each stretch in an allocation of its own, so that a sanitizer sees a read past it. */
typedef struct peephole {
    const filter *f;
    uint8_t *copy;
    size_t looks_left;
} peephole;

static psi_status peep(void *context, const uint8_t **out, uint64_t offset, size_t size,
                       psi_error *err) {
    peephole *p = context;
    if (p->looks_left-- == 0) return psi_fail(err, PSI_ERR_IO, "a damaged page");
    CHECK(size > 0 && size <= 64 && offset + size <= size_of(p->f));
    free(p->copy);
    p->copy = malloc(size);
    CHECK(p->copy != NULL);
    *out = memcpy(p->copy, p->f->bytes + offset, size);
    return PSI_OK;
}

static void check_garbage(psi_filter shape, uint64_t seed) {
    enum { COUNT = 60 };
    PSI_SCRATCH(arena);
    psi_error err;
    CONTEXT("kind %u, width %u, seed %" PRIu64, shape.kind, shape.width, seed);
    const psi_block *tags = seeded_blocks(&arena, COUNT, seed);
    const filter f = {shape, malloc((size_t)shape.shard_size)};
    CHECK(f.bytes != NULL);
    seeded_bytes(&seed, f.bytes, size_of(&f));
    /* Zeros make empty slots, in places where no honest filter has them. */
    for (size_t i = 0; i < size_of(&f); i++)
        if (i / 24 % 3 == 0) f.bytes[i] = 0;
    for (size_t i = 0; i < COUNT / 10; i++) (void)put_in(&f, tags[i]);
    for (size_t i = 1; i < COUNT; i += 2) (void)take_out(&f, tags[i]);

    peephole p = {.f = &f, .looks_left = SIZE_MAX};
    CHECK(count_found_in(&f, (psi_view){peep, &p}, tags, COUNT) == count_found(&f, tags, COUNT));
    for (size_t looks = 0; looks < 3; looks++) {
        uint8_t found[COUNT];
        p.looks_left = looks;
        CHECK_FAILS(psi_filter_find_vartime(&shape, (psi_view){peep, &p}, found, tags, COUNT, &err),
                    PSI_ERR_IO, "damaged");
    }
    free(p.copy);
    free(f.bytes);
}

static void garbage_is_safe(void) {
    for (int bits = 1; bits < 80; bits++) {
        const double rate = ldexp(1, -bits);
        check_garbage(psi_filter_plan(PSI_FILTER_CUCKOO, 30, rate), (uint64_t)bits);
        if (bits % 13 > 1) continue;
        check_garbage(psi_filter_plan(PSI_FILTER_BLOOM, 30, rate), (uint64_t)bits);
        check_garbage(psi_filter_plan(PSI_FILTER_COUNTING, 30, rate), (uint64_t)bits);
    }
}

int main(void) {
    RUN(the_format_is_pinned);
    RUN(sizes_keep_their_bounds);
    RUN(every_tag_is_found);
    RUN(near_misses_do_not_pass);
    RUN(the_default_rates_are_reached_at_every_size);
    RUN(rates_hold_through_changes);
    RUN(tiny_filters_keep_the_rate);
    RUN(shards_keep_the_rate_on_any_threads);
    RUN(twins_are_kept_apart);
    RUN(a_full_shard_loses_nothing);
    RUN(full_counters_stick);
    RUN(wrong_tags_are_refused);
    RUN(garbage_is_safe);
}
