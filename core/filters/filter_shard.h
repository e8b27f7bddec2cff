/* What filter.c asks of each kind of filter, a shard at a time. */
#pragma once

#include "filters/filter.h"

/* How many tags a shard of a full filter has: on average, and at most. */
typedef struct psi_shard_load {
    uint32_t mean, most;
} psi_shard_load;

/* What a shard is built from. `scratch` has a word for each tag, and a byte for each of a cuckoo
 * filter's buckets. */
typedef struct psi_shard_input {
    uint8_t *bytes;
    psi_block *tags;
    size_t count;
    uint32_t *scratch;
} psi_shard_input;

typedef struct psi_shard_kind {
    /* Sets width, cells and shard_size. */
    void (*plan)(psi_filter *f, psi_shard_load load, double rate);
    /* Writes all of the shard's bytes. */
    bool (*build_vartime)(const psi_filter *f, const psi_shard_input *input);
    /* The shard begins at `start` in the view. */
    psi_status (*find_vartime)(const psi_filter *f, psi_view view, uint64_t start, uint8_t *found,
                               psi_block tag, psi_error *err);
    bool (*insert_vartime)(const psi_filter *f, uint8_t *shard, psi_block tag);
    bool (*remove_vartime)(const psi_filter *f, uint8_t *shard, psi_block tag);
} psi_shard_kind;

extern const psi_shard_kind psi_cuckoo_shard, psi_bloom_shard;

/* SplitMix64's finaliser: a permutation that keeps zero. Tags are pseudorandom already, so this
 * has only to spread their bits. */
static inline uint64_t psi_shard_mix(uint64_t z) {
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

/* Scales a uniform word to [0, n), keeping its order. */
static inline uint32_t psi_shard_scale(uint32_t word, uint32_t n) {
    return (uint32_t)((uint64_t)word * n >> 32);
}
