/* A shard of a Bloom filter: an array of bits or, if it counts, of 4-bit counters, low half first.
 *
 * A counter that reaches 15 stays there. It no longer knows how many tags it stands for, and
 * counting it down could lose one. */
#include <math.h>

#include "filters/filter_shard.h"

enum {
    MAX_HASHES = 82,
    MAX_WORDS = 1 << 19, /* of 64 cells: over twice what any shard needs */
    STUCK = 15
};

static bool counts(const psi_filter *f) { return f->kind == PSI_FILTER_COUNTING; }

/* ---- Planning ---- */

/* Unlike pow, this rounds alike everywhere. */
static double power(double base, uint32_t exponent) {
    double result = 1;
    for (; exponent; exponent >>= 1) {
        if (exponent & 1) result *= base;
        base *= base;
    }
    return result;
}

/* The textbook's set^k is too low for small filters. An absent tag's ith cell repeats an earlier
 * one with chance at most i / cells, and is otherwise no likelier to be set for the others being
 * so. */
static double rate_bound(uint32_t tags, uint32_t cells, uint32_t hashes) {
    const double set = 1 - power(1 - 1.0 / cells, hashes * tags);
    double rate = 1;
    for (uint32_t i = 0; i < hashes; i++) rate *= set + (1 - set) * i / cells;
    return rate;
}

static uint32_t fewest_cells(psi_shard_load load, uint32_t hashes, double rate) {
    /* The rate's logarithm is concave in the load, with a slope of at most k / mean, so shards of
     * uneven load average about exp(k^2 / (2 mean)) times the rate of even ones, at most. */
    if (load.most > load.mean) rate /= 1 + (double)hashes * hashes / load.mean;
    uint32_t too_few = 0;
    uint32_t enough = MAX_WORDS;
    while (enough - too_few > 1) {
        const uint32_t words = (too_few + enough) / 2;
        if (rate_bound(load.mean, 64 * words, hashes) <= rate)
            enough = words;
        else
            too_few = words;
    }
    return 64 * enough;
}

/* The best number of hash functions is one of the integers around log2(1 / rate). */
static void plan(psi_filter *f, psi_shard_load load, double rate) {
    int exponent;
    (void)frexp(rate, &exponent);
    const uint32_t hashes = (uint32_t)-exponent;
    const uint32_t cells = fewest_cells(load, hashes, rate);
    const uint32_t with_one_more = fewest_cells(load, hashes + 1, rate);
    f->width = hashes + (with_one_more < cells);
    f->cells = (uint32_t)psi_min(cells, with_one_more);
    f->shard_size = f->cells / (counts(f) ? 2 : 8);
}

/* ---- A tag's cells ---- */

/* Each comes from the whole tag. With a + i b, or from 64 bits of it, two tags would share all
 * their cells far more often than the lowest rates allow. */
static inline void choose_cells(const psi_filter *f, uint32_t cells[MAX_HASHES], psi_block tag) {
    for (uint32_t i = 0; i < f->width; i += 2) {
        tag.lo += UINT64_C(0x9e3779b97f4a7c15);
        const uint64_t word = psi_shard_mix(psi_shard_mix(tag.lo) ^ tag.hi);
        cells[i] = psi_shard_scale((uint32_t)word, f->cells);
        cells[i + 1] = psi_shard_scale((uint32_t)(word >> 32), f->cells);
    }
}

static inline unsigned counter(uint8_t byte, uint32_t cell) { return byte >> cell % 2 * 4 & STUCK; }
static inline unsigned unit(uint32_t cell) { return 1U << cell % 2 * 4; }

static bool insert_vartime(const psi_filter *f, uint8_t *shard, psi_block tag) {
    uint32_t cells[MAX_HASHES];
    choose_cells(f, cells, tag);
    const uint32_t *end = cells + f->width;
    if (counts(f)) {
        for (const uint32_t *c = cells; c < end; c++)
            if (counter(shard[*c / 2], *c) != STUCK) shard[*c / 2] += unit(*c);
    } else {
        for (const uint32_t *c = cells; c < end; c++) shard[*c / 8] |= 1U << *c % 8;
    }
    return true;
}

static bool remove_vartime(const psi_filter *f, uint8_t *shard, psi_block tag) {
    if (!counts(f)) return false;
    uint32_t cells[MAX_HASHES];
    choose_cells(f, cells, tag);
    const uint32_t *end = cells + f->width;
    for (const uint32_t *c = cells; c < end; c++)
        if (counter(shard[*c / 2], *c) == 0) return false;
    for (const uint32_t *c = cells; c < end; c++) {
        const unsigned count = counter(shard[*c / 2], *c);
        if (count != 0 && count != STUCK) shard[*c / 2] -= unit(*c);
    }
    return true;
}

static bool build_vartime(const psi_filter *f, const psi_shard_input *input) {
    memset(input->bytes, 0, (size_t)f->shard_size);
    for (size_t i = 0; i < input->count; i++) (void)insert_vartime(f, input->bytes, input->tags[i]);
    return true;
}

/* Stopping at the first empty cell would let a peer count the matches by the time taken. */
static psi_status find_vartime(const psi_filter *f, psi_view view, uint64_t start, uint8_t *found,
                               psi_block tag, psi_error *err) {
    uint32_t cells[MAX_HASHES];
    choose_cells(f, cells, tag);
    bool all = true;
    for (const uint32_t *c = cells, *end = cells + f->width; c < end; c++) {
        const uint8_t *byte;
        PSI_TRY(psi_view_at(view, &byte, start + (counts(f) ? *c / 2 : *c / 8), 1, err));
        all &= (counts(f) ? counter(*byte, *c) : psi_bit(byte, *c % 8)) != 0;
    }
    *found = all;
    return PSI_OK;
}

const psi_shard_kind psi_bloom_shard = {plan, build_vartime, find_vartime, insert_vartime,
                                        remove_vartime};
