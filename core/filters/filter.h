/* Filters of tags, which are pseudorandom blocks: Bloom, counting Bloom and cuckoo.
 *
 * A filter is a row of shards of one size, and a tag's top bits choose its shard. Each shard is a
 * small filter in itself, so that one of any size is built, sent and changed a piece at a time. */
#pragma once

#include "sort/records.h"

typedef enum psi_filter_kind {
    PSI_FILTER_CUCKOO,
    PSI_FILTER_BLOOM,
    PSI_FILTER_COUNTING
} psi_filter_kind;

/* A filter's shape. Stores hold this as it lies in memory. */
typedef struct psi_filter {
    uint32_t kind, shard_bits;
    uint32_t width; /* bits in a fingerprint, or the number of Bloom's hash functions */
    uint32_t cells; /* in a shard: buckets, bits or counters */
    uint64_t capacity, shard_size;
} psi_filter;

/* While it holds at most `capacity` tags, any other passes with probability at most `rate`, which
 * is from 1e-24 to 0.5. The capacity is at most 2^31. Every target gives the same shape. */
psi_filter psi_filter_plan(psi_filter_kind kind, uint64_t capacity, double rate);

static inline uint64_t psi_filter_shards(const psi_filter *f) {
    return UINT64_C(1) << f->shard_bits;
}
static inline uint64_t psi_filter_size(const psi_filter *f) {
    return f->shard_size << f->shard_bits;
}
static inline uint64_t psi_shard_of(const psi_filter *f, psi_block tag) {
    return tag.hi >> 1 >> (63 - f->shard_bits);
}

/* Reads the tags to their end, and puts one shard at a time. The bytes depend on the set of tags
 * alone. Up to its capacity, a filter fails to hold them with probability below 2^-40, and more
 * are an error. Of a wider record, the tag is the key. */
PSI_MUST_USE psi_status psi_filter_build_vartime(const psi_filter *f, psi_pool *pool,
                                                 psi_reader tags, psi_sink shards, psi_error *err);

/* found[i] is 1 if tags[i] passes, and otherwise 0. The filter's bytes may be anything. */
PSI_MUST_USE psi_status psi_filter_find_vartime(const psi_filter *f, psi_view bytes, uint8_t *found,
                                                const psi_block *tags, size_t n, psi_error *err);

/* Each changes the tag's shard, which has PSI_SLACK after it, or leaves it as it was and gives
 * false: when it is full, or cannot remove a tag. Only a tag that was put in may be removed, and
 * the caller keeps to the capacity. Even so a cuckoo shard may, rarely, fail to take a tag that it
 * would hold if it were built anew. */
bool psi_shard_insert_vartime(const psi_filter *f, uint8_t *shard, psi_block tag);
bool psi_shard_remove_vartime(const psi_filter *f, uint8_t *shard, psi_block tag);
