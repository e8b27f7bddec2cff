/* A shard of a cuckoo filter: buckets of four packed fingerprints, and then a 64-bit salt.
 *
 * From the top, a tag has up to 14 bits for its shard, 31 for its first bucket and up to 83, at the
 * bottom, for its fingerprint. Its two buckets add up to a hash of the fingerprint, so either gives
 * the other. Tags with one fingerprint thus share both buckets or neither: each keeps a copy there,
 * and removing any copy leaves the others found.
 *
 * A bucket fills from its first slot, and an empty slot is zero. */
#include <math.h>

#include "filters/filter_shard.h"

enum {
    SLOTS = 4,
    MIN_WIDTH = 4,
    MAX_WIDTH = 83,
    SALT_SIZE = 8,
    SALTS = 128,  /* the fullest shards were measured to fail about one salt in 2,000 */
    SEARCH = 8192 /* buckets looked at for a vacancy */
};

/* ---- Planning ---- */

static uint64_t size_of(uint64_t buckets, unsigned width) {
    return 8 * psi_ceil_div(buckets * SLOTS * width, 64) + SALT_SIZE;
}

/* Takes the width that gives the smallest shard: a bit less may do, in more buckets. An absent tag
 * matches a given tag of its shard with chance 2 / buckets / (2^width - 1). */
static void plan(psi_filter *f, psi_shard_load load, double rate) {
    /* Up to 95% full. Small tables vary more, and get their slack from the constant. */
    const uint64_t fewest_pairs = psi_ceil_div((uint64_t)load.most * 20, 19 * 2 * SLOTS) + 4;
    f->shard_size = UINT64_MAX;
    for (unsigned width = MIN_WIDTH; width <= MAX_WIDTH; width++) {
        const double pairs = load.mean / (rate * (ldexp(1, (int)width) - 1));
        if (pairs >= UINT16_MAX / 2.0 - 1) continue;
        const uint32_t buckets = 2 * (uint32_t)psi_max(fewest_pairs, (uint64_t)pairs + 1);
        if (size_of(buckets, width) >= f->shard_size) continue;
        f->width = width;
        f->cells = buckets;
        f->shard_size = size_of(buckets, width);
    }
}

/* ---- Fingerprints and their buckets ---- */

/* The first 64 bits or fewer, which are never all zero, and any others. */
typedef struct fingerprint {
    uint64_t head, tail;
} fingerprint;

typedef struct table {
    uint32_t buckets, width, shard_bits;
    uint64_t head_mask, tail_mask;
    uint64_t stir;   /* from the salt */
    uint8_t *counts; /* of each bucket's fingerprints: a short cut that only a builder has */
} table;

static inline table table_of(const psi_filter *f, uint64_t salt) {
    const unsigned head = (unsigned)psi_min(f->width, 64);
    return (table){.buckets = f->cells,
                   .width = f->width,
                   .shard_bits = f->shard_bits,
                   .head_mask = UINT64_MAX >> (64 - head),
                   .tail_mask = (UINT64_C(1) << (f->width - head)) - 1,
                   .stir = psi_shard_mix(salt)};
}

static inline fingerprint fingerprint_of(const table *t, psi_block tag) {
    fingerprint p = {tag.lo & t->head_mask, tag.hi & t->tail_mask};
    /* A fixed stand-in for zero would be twice as common as any other fingerprint. */
    if (p.head == 0) p.head = 1 + tag.lo % t->head_mask;
    return p;
}

/* A new salt must separate nine tags that have the same fingerprint and bucket, so it moves the
 * first bucket too. Under salt 0, sorted tags come to the buckets in order. */
static inline uint32_t first_bucket(const table *t, psi_block tag) {
    const uint32_t bits = (uint32_t)(tag.hi << t->shard_bits >> 32) & ~1U;
    return psi_shard_scale(bits * ((uint32_t)t->stir | 1), t->buckets);
}

/* The sum is odd and the number of buckets even, so the two always differ. */
static inline uint32_t other_bucket(const table *t, uint32_t bucket, uint64_t head) {
    const uint32_t hash = (uint32_t)(psi_shard_mix(head + t->stir) >> 32);
    const uint32_t sum = psi_shard_scale(hash, t->buckets) | 1;
    return sum - bucket + (sum < bucket ? t->buckets : 0);
}

/* ---- Packed slots ---- */

/* These two touch the word that holds a bit, and the next. The salt is there after the last. */
static inline uint64_t bits_at(const uint8_t *words, uint32_t bit) {
    const uint8_t *at = words + bit / 64 * 8;
    return psi_load64(at) >> bit % 64 | psi_load64(at + 8) << 1 << (63 - bit % 64);
}

static inline void flip_bits(uint8_t *words, uint32_t bit, uint64_t flips) {
    uint8_t *at = words + bit / 64 * 8;
    const uint64_t first = psi_load64(at) ^ flips << bit % 64;
    memcpy(at, &first, 8);
    const uint64_t second = psi_load64(at + 8) ^ flips >> 1 >> (63 - bit % 64);
    memcpy(at + 8, &second, 8);
}

/* A slot goes by the bit at which it starts. */
static inline uint32_t slot_of(const table *t, uint32_t bucket, unsigned i) {
    return (bucket * SLOTS + i) * t->width;
}

static inline uint64_t head_at(const table *t, const uint8_t *words, uint32_t slot) {
    return bits_at(words, slot) & t->head_mask;
}

static inline fingerprint fingerprint_at(const table *t, const uint8_t *words, uint32_t slot) {
    return (fingerprint){head_at(t, words, slot),
                         t->tail_mask ? bits_at(words, slot + 64) & t->tail_mask : 0};
}

static inline bool holds(const table *t, const uint8_t *words, uint32_t slot, fingerprint p) {
    const fingerprint held = fingerprint_at(t, words, slot);
    return ((held.head ^ p.head) | (held.tail ^ p.tail)) == 0;
}

/* Puts p in an empty slot, or takes it out of one that holds it. */
static inline void toggle(const table *t, uint8_t *words, uint32_t slot, fingerprint p) {
    flip_bits(words, slot, p.head);
    if (t->tail_mask) flip_bits(words, slot + 64, p.tail);
}

static inline fingerprint take(const table *t, uint8_t *words, uint32_t slot) {
    const fingerprint p = fingerprint_at(t, words, slot);
    toggle(t, words, slot, p);
    return p;
}

static inline bool has_free_slot(const table *t, const uint8_t *words, uint32_t bucket) {
    if (t->counts) return t->counts[bucket] < SLOTS;
    return head_at(t, words, slot_of(t, bucket, SLOTS - 1)) == 0;
}

static inline unsigned count_in(const table *t, const uint8_t *words, uint32_t bucket) {
    if (t->counts) return t->counts[bucket];
    unsigned count = 0;
    for (unsigned i = 0; i < SLOTS; i++) count += head_at(t, words, slot_of(t, bucket, i)) != 0;
    return count;
}

/* ---- Inserting ---- */

/* A breadth-first search for a bucket with a free slot, which changes nothing. Nodes 0 and 1 are
 * the tag's buckets, and node 2 + 4n + i is where the fingerprint in node n's slot i could move.
 * Gives the node, or SEARCH. The path to it is a shortest one, and so meets no bucket twice. */
static inline size_t search(const table *t, const uint8_t *words, uint16_t nodes[SEARCH]) {
    if (has_free_slot(t, words, nodes[0])) return 0;
    if (has_free_slot(t, words, nodes[1])) return 1;
    for (size_t parent = 0, next = 2; next + SLOTS <= SEARCH; parent++, next += SLOTS) {
        const uint32_t from = nodes[parent];
        unsigned open = 0;
        for (unsigned i = 0; i < SLOTS; i++) {
            const uint32_t to = other_bucket(t, from, head_at(t, words, slot_of(t, from, i)));
            nodes[next + i] = (uint16_t)to;
            open |= (unsigned)has_free_slot(t, words, to) << i;
        }
        if (open) return next + (size_t)__builtin_ctz(open);
    }
    return SEARCH;
}

static bool insert(const table *t, uint8_t *words, psi_block tag) {
    const fingerprint p = fingerprint_of(t, tag);
    uint16_t nodes[SEARCH];
    nodes[0] = (uint16_t)first_bucket(t, tag);
    nodes[1] = (uint16_t)other_bucket(t, nodes[0], p.head);
    size_t node = search(t, words, nodes);
    if (node == SEARCH) return false;
    uint32_t hole = slot_of(t, nodes[node], count_in(t, words, nodes[node]));
    if (t->counts) t->counts[nodes[node]]++;
    for (; node >= 2; node = (node - 2) / SLOTS) {
        const uint32_t from = slot_of(t, nodes[(node - 2) / SLOTS], (node - 2) % SLOTS);
        toggle(t, words, hole, take(t, words, from));
        hole = from;
    }
    toggle(t, words, hole, p);
    return true;
}

/* Adds p to a bucket, unless it is full. That is hard to predict, so
 * there is no branch. */
static inline bool offer(const table *t, uint8_t *words, uint32_t bucket, fingerprint p) {
    const unsigned count = t->counts[bucket];
    const unsigned full = count / SLOTS;
    const uint64_t keep = (uint64_t)full - 1;
    toggle(t, words, slot_of(t, bucket, count % SLOTS),
           (fingerprint){p.head & keep, p.tail & keep});
    t->counts[bucket] = (uint8_t)(count + 1 - full);
    return !full;
}

/* Every tag tries its first bucket, and those left over their second. Few then need a search. */
static bool fit(const psi_filter *f, psi_shard_input input, uint64_t salt) {
    uint32_t *left = input.scratch;
    table t = table_of(f, salt);
    t.counts = memset(input.scratch + input.count, 0, t.buckets);
    memset(input.bytes, 0, (size_t)f->shard_size);
    memcpy(input.bytes + f->shard_size - SALT_SIZE, &salt, SALT_SIZE);
    size_t once = 0;
    for (size_t i = 0; i < input.count; i++) {
        const uint32_t bucket = first_bucket(&t, input.tags[i]);
        left[once] = (uint32_t)i;
        once += !offer(&t, input.bytes, bucket, fingerprint_of(&t, input.tags[i]));
    }
    size_t twice = 0;
    for (size_t i = 0; i < once; i++) {
        const psi_block tag = input.tags[left[i]];
        const fingerprint p = fingerprint_of(&t, tag);
        const uint32_t bucket = other_bucket(&t, first_bucket(&t, tag), p.head);
        left[twice] = left[i];
        twice += !offer(&t, input.bytes, bucket, p);
    }
    for (size_t i = 0; i < twice; i++)
        if (!insert(&t, input.bytes, input.tags[left[i]])) return false;
    return true;
}

static bool build_vartime(const psi_filter *f, const psi_shard_input *input) {
    for (uint64_t salt = 0; salt < SALTS; salt++)
        if (fit(f, *input, salt)) return true;
    return false;
}

static table table_in(const psi_filter *f, const uint8_t *shard) {
    return table_of(f, psi_load64(shard + f->shard_size - SALT_SIZE));
}

static bool insert_vartime(const psi_filter *f, uint8_t *shard, psi_block tag) {
    const table t = table_in(f, shard);
    return insert(&t, shard, tag);
}

/* ---- Removing and finding ---- */

static bool remove_from(const table *t, uint8_t *words, uint32_t bucket, fingerprint p) {
    for (unsigned i = 0; i < SLOTS; i++) {
        const uint32_t slot = slot_of(t, bucket, i);
        if (!holds(t, words, slot, p)) continue;
        const uint32_t last = slot_of(t, bucket, count_in(t, words, bucket) - 1);
        toggle(t, words, slot, p);
        toggle(t, words, slot, take(t, words, last));
        return true;
    }
    return false;
}

static bool remove_vartime(const psi_filter *f, uint8_t *shard, psi_block tag) {
    const table t = table_in(f, shard);
    const fingerprint p = fingerprint_of(&t, tag);
    const uint32_t first = first_bucket(&t, tag);
    return remove_from(&t, shard, first, p) ||
           remove_from(&t, shard, other_bucket(&t, first, p.head), p);
}

static psi_status find_vartime(const psi_filter *f, psi_view view, uint64_t start, uint8_t *found,
                               psi_block tag, psi_error *err) {
    const uint8_t *shown;
    PSI_TRY(psi_view_at(view, &shown, start + f->shard_size - SALT_SIZE, SALT_SIZE, err));
    const table t = table_of(f, psi_load64(shown));
    const fingerprint p = fingerprint_of(&t, tag);
    const uint32_t first = first_bucket(&t, tag);
    const uint32_t buckets[] = {first, other_bucket(&t, first, p.head)};
    bool any = false;
    for (size_t b = 0; b < PSI_COUNT(buckets); b++) {
        /* All the words that fingerprint_at touches. */
        const uint32_t from = slot_of(&t, buckets[b], 0) / 64;
        const uint32_t to = (slot_of(&t, buckets[b], SLOTS) - 1) / 64 + 2;
        PSI_TRY(psi_view_at(view, &shown, start + 8 * from, 8 * (to - from), err));
        for (unsigned i = 0; i < SLOTS; i++)
            any |= holds(&t, shown, slot_of(&t, buckets[b], i) - 64 * from, p);
    }
    *found = any;
    return PSI_OK;
}

const psi_shard_kind psi_cuckoo_shard = {plan, build_vartime, find_vartime, insert_vartime,
                                         remove_vartime};
