#include "filters/filter.h"

#include <inttypes.h>
#include <math.h>

#include "filters/filter_shard.h"

enum {
    SHARD_TAGS_LOG2 =
        17,      /* a shard's mean load is at most this, and above half if there are several */
    BATCH = 1024 /* wide records read at once */
};

static const psi_shard_kind *kind_of(const psi_filter *f) {
    return f->kind == PSI_FILTER_CUCKOO ? &psi_cuckoo_shard : &psi_bloom_shard;
}

/* ---- Planning ---- */

/* By Bernstein's inequality a shard has t tags above the mean with probability at most
 * exp(-t^2 / (2 mean + 2t/3)). That is held to 2^-41 for all the shards together. */
static psi_shard_load load_of(const psi_filter *f) {
    const uint32_t mean = (uint32_t)psi_ceil_div(f->capacity, psi_filter_shards(f));
    if (f->shard_bits == 0) return (psi_shard_load){mean, mean};
    const double nats = (41 + f->shard_bits) * 0.6932;
    const double excess = nats / 3 + sqrt(nats * nats / 9 + 2 * nats * mean);
    return (psi_shard_load){mean, mean + (uint32_t)excess + 1};
}

psi_filter psi_filter_plan(psi_filter_kind kind, uint64_t capacity, double rate) {
    const unsigned bits = (unsigned)psi_max(psi_ceil_log2(capacity), SHARD_TAGS_LOG2);
    psi_filter f = {.kind = kind, .shard_bits = bits - SHARD_TAGS_LOG2, .capacity = capacity};
    /* Scaling a word to a cell is not quite uniform, which adds under 0.03% to the rate. */
    kind_of(&f)->plan(&f, load_of(&f), rate * 0.999);
    return f;
}

/* ---- Building ---- */

/* Builds a batch of shards at a time, one a worker. */
typedef struct builder {
    const psi_filter *f;
    psi_shard_input *inputs;
    size_t most;    /* tags in one shard */
    uint64_t first; /* of the batch */
    psi_reader reader;
    uint8_t *records; /* for records that are more than a tag */
    psi_block *tags;  /* the batch's, and those that were read with them */
    size_t count, stride;
    bool ended;
    uint64_t total;
} builder;

static psi_status crowded(psi_error *err) {
    return psi_fail(err, PSI_ERR_CRYPTO, "the tags do not fit the filter: they are not random");
}

static psi_status read_stride(builder *b, psi_error *err) {
    psi_block *tags = b->tags + b->count;
    psi_records read = {b->records ? b->records : (uint8_t *)tags, 0, b->reader.width};
    PSI_TRY(b->reader.read(b->reader.context, read.bytes, b->stride, &read.count, err));
    for (size_t i = 0; b->records && i < read.count; i++) tags[i] = psi_record_key(read, i);
    b->ended = read.count < b->stride;
    b->count += read.count;
    b->total += read.count;
    if (b->total <= b->f->capacity) return PSI_OK;
    return psi_fail(err, PSI_ERR_INPUT, "more tags than the filter's capacity of %" PRIu64,
                    b->f->capacity);
}

/* Where the tags after this shard's begin. */
static size_t end_of_shard(const builder *b, size_t begin, uint64_t shard) {
    for (size_t end = b->count; begin < end;) {
        const size_t middle = begin + (end - begin) / 2;
        if (psi_shard_of(b->f, b->tags[middle]) > shard)
            end = middle;
        else
            begin = middle + 1;
    }
    return begin;
}

static psi_status read_batch(builder *b, size_t *used, size_t shard_count, psi_error *err) {
    while (!b->ended &&
           (b->count == 0 || psi_shard_of(b->f, b->tags[b->count - 1]) < b->first + shard_count)) {
        if (b->count > shard_count * b->most) return crowded(err);
        PSI_TRY(read_stride(b, err));
    }
    *used = 0;
    for (size_t i = 0; i < shard_count; i++) {
        b->inputs[i].tags = b->tags + *used;
        b->inputs[i].count = end_of_shard(b, *used, b->first + i) - *used;
        *used += b->inputs[i].count;
    }
    return PSI_OK;
}

static psi_status build_slice(void *context, psi_slice slice, psi_error *err) {
    const builder *b = context;
    const psi_filter f = *b->f;
    for (size_t i = slice.begin; i < slice.end; i++) {
        const psi_shard_input input = b->inputs[i];
        for (size_t t = 0; t < input.count; t++)
            if (psi_shard_of(&f, input.tags[t]) != b->first + i)
                return psi_fail(err, PSI_ERR_INPUT, "the filter's tags are out of order");
        if (input.count > b->most || !kind_of(&f)->build_vartime(&f, &input)) return crowded(err);
    }
    return PSI_OK;
}

static psi_status allocate(builder *b, psi_arena *arena, size_t workers, psi_error *err) {
    const uint64_t scratch = b->f->kind == PSI_FILTER_CUCKOO ? b->most + b->f->cells / 4 + 1 : 0;
    const bool wide = b->reader.width > sizeof *b->tags;
    /* Long enough for the reader to share among threads, and leaves little for the next batch. */
    b->stride = wide ? BATCH : workers * b->most / 8 + BATCH;
    if (wide) PSI_TRY(PSI_NEW(arena, b->records, (uint64_t)BATCH * b->reader.width, err));
    PSI_TRY(PSI_NEW(arena, b->tags, (uint64_t)workers * b->most + b->stride, err));
    PSI_TRY(PSI_NEW(arena, b->inputs, workers, err));
    for (size_t i = 0; i < workers; i++) {
        PSI_TRY(PSI_NEW(arena, b->inputs[i].bytes, b->f->shard_size, err));
        PSI_TRY(PSI_NEW(arena, b->inputs[i].scratch, scratch, err));
    }
    return PSI_OK;
}

static psi_status move_to_front(const builder *b, psi_pool *pool, size_t from, psi_error *err) {
    const size_t size = b->count * sizeof *b->tags;
    if (b->count <= from) return psi_copy_in_parallel(pool, b->tags, b->tags + from, size, err);
    memmove(b->tags, b->tags + from, size);
    return PSI_OK;
}

psi_status psi_filter_build_vartime(const psi_filter *f, psi_pool *pool, psi_reader tags,
                                    psi_sink shards, psi_error *err) {
    PSI_SCRATCH(arena);
    const size_t workers = (size_t)psi_min(psi_pool_size(pool), psi_filter_shards(f));
    builder b = {.f = f, .most = load_of(f).most, .reader = tags};
    PSI_TRY(allocate(&b, &arena, workers, err));
    for (; b.first < psi_filter_shards(f); b.first += workers) {
        const size_t shard_count = (size_t)psi_min(workers, psi_filter_shards(f) - b.first);
        size_t used;
        PSI_TRY(read_batch(&b, &used, shard_count, err));
        PSI_TRY(psi_parallel(pool, shard_count, build_slice, &b, err));
        for (size_t i = 0; i < shard_count; i++)
            PSI_TRY(psi_put(shards, b.inputs[i].bytes, (size_t)f->shard_size, err));
        b.count -= used;
        PSI_TRY(move_to_front(&b, pool, used, err));
    }
    return PSI_OK;
}

/* ---- Looking up and changing ---- */

/* Tags take their turns by shard, so that a view which maps windows of a file maps each once. */
psi_status psi_filter_find_vartime(const psi_filter *f, psi_view bytes, uint8_t *found,
                                   const psi_block *tags, size_t n, psi_error *err) {
    PSI_SCRATCH(arena);
    size_t *starts;
    size_t *turns;
    PSI_TRY(PSI_NEW(&arena, starts, psi_filter_shards(f) + 1, err));
    PSI_TRY(PSI_NEW(&arena, turns, n, err));
    for (size_t i = 0; i < n; i++) starts[psi_shard_of(f, tags[i]) + 1]++;
    for (size_t s = 1; s < psi_filter_shards(f); s++) starts[s] += starts[s - 1];
    for (size_t i = 0; i < n; i++) turns[starts[psi_shard_of(f, tags[i])]++] = i;
    for (size_t turn = 0; turn < n; turn++) {
        if (turn % PSI_LIGHT_STEP == 0) PSI_TRY(psi_check_stop(err));
        const size_t i = turns[turn];
        const uint64_t start = psi_shard_of(f, tags[i]) * f->shard_size;
        PSI_TRY(kind_of(f)->find_vartime(f, bytes, start, &found[i], tags[i], err));
    }
    return PSI_OK;
}

bool psi_shard_insert_vartime(const psi_filter *f, uint8_t *shard, psi_block tag) {
    return kind_of(f)->insert_vartime(f, shard, tag);
}

bool psi_shard_remove_vartime(const psi_filter *f, uint8_t *shard, psi_block tag) {
    return kind_of(f)->remove_vartime(f, shard, tag);
}
