#include "sort/sorter.h"

#include "sort/partition.h"
#include "sort/spill.h"

/* A full buffer is grouped into parts by its keys' top bits, and stored as a run. The reader
 * gathers a few adjacent parts from every run, and sorts that batch. Keys are uniform, so batches
 * are of similar size and nothing needs merging.
 *
 * A file takes one writer at a time, so each thread spills a range of adjacent parts to its own. */
enum {
    PART_BITS = 10,
    PARTS = 1 << PART_BITS,
    RUN_RECORDS = 1 << 21,
    RUN_SIZE = 64 << 20,
    BATCHES_A_RUN = 8,    /* so that a batch stays in the cache */
    DISCARDED_PARTS = 64, /* at a time, as small holes cost much and free little */
    MAX_RANGE_BITS = 4,
    SMALL_SIZE = 1 << 20,
};

typedef struct run {
    struct run *next;
    uint8_t *bytes; /* NULL if it lies in the files */
    uint64_t offsets[1 << MAX_RANGE_BITS];
    uint32_t starts[PARTS + 1];
} run;

struct psi_sorter {
    psi_pool *pool;
    char *folder;
    uint64_t count, put_away;
    size_t limit;

    psi_arena buffer_arena, scratch_arena;
    psi_records buffer;
    uint8_t *scratch;
    size_t capacity, scratch_capacity; /* in records */

    psi_arena run_arena;
    psi_spill *spills[1 << MAX_RANGE_BITS];
    unsigned range_bits;
    run *runs;

    unsigned batch_bits;   /* the top bits that a batch's keys share */
    size_t part, end_part; /* the batch in the buffer */
    size_t given;          /* of its records */
};

static void release(void *object) {
    psi_sorter *s = object;
    psi_arena_release(&s->buffer_arena);
    psi_arena_release(&s->scratch_arena);
    psi_arena_release(&s->run_arena);
}

psi_status psi_sorter_new(psi_sorter **out, psi_arena *arena, psi_pool *pool, const char *folder,
                          size_t width, psi_error *err) {
    psi_sorter *s;
    PSI_TRY(PSI_NEW(arena, s, 1, err));
    s->pool = pool;
    s->buffer.width = width;
    s->limit = (size_t)psi_min(RUN_RECORDS, RUN_SIZE / width);
    if (folder) {
        s->range_bits = (unsigned)psi_min(psi_ceil_log2(psi_pool_size(pool)), MAX_RANGE_BITS);
        PSI_TRY(PSI_NEW(arena, s->folder, strlen(folder) + 1, err));
        memcpy(s->folder, folder, strlen(folder) + 1);
    }
    *out = s;
    return psi_defer(arena, release, s, err);
}

void psi_sorter_limit(psi_sorter *sorter, size_t records) { sorter->limit = records; }

uint64_t psi_sorter_count(const psi_sorter *sorter) { return sorter->count; }

/* A large allocation costs only what is touched of it, so it may as well be the last. */
static uint64_t capacity_for(const psi_sorter *s, uint64_t n) {
    if (n > s->limit) return n + n / 8;
    return n * s->buffer.width > SMALL_SIZE ? s->limit : psi_min(2 * n, s->limit);
}

static psi_status grow_buffer(psi_sorter *s, uint64_t n, psi_error *err) {
    if (n <= s->capacity) return PSI_OK;
    PSI_SCRATCH(grown);
    uint8_t *bytes;
    PSI_TRY(PSI_NEW(&grown, bytes, capacity_for(s, n) * s->buffer.width, err));
    if (s->buffer.count > 0) memcpy(bytes, s->buffer.bytes, s->buffer.count * s->buffer.width);
    psi_arena_release(&s->buffer_arena);
    psi_arena_adopt(&s->buffer_arena, &grown);
    s->buffer.bytes = bytes;
    s->capacity = (size_t)capacity_for(s, n);
    return PSI_OK;
}

static psi_status grow_scratch(psi_sorter *s, psi_error *err) {
    if (s->buffer.count <= s->scratch_capacity) return PSI_OK;
    psi_arena_release(&s->scratch_arena);
    s->scratch_capacity = 0;
    PSI_TRY(PSI_NEW(&s->scratch_arena, s->scratch, (uint64_t)s->capacity * s->buffer.width, err));
    s->scratch_capacity = s->capacity;
    return PSI_OK;
}

static psi_status sort_buffer(psi_sorter *s, psi_error *err) {
    PSI_TRY(grow_scratch(s, err));
    PSI_TRY(psi_records_sort_below_vartime(s->pool, s->buffer, s->scratch, s->batch_bits, err));
    bool repeat;
    PSI_TRY(psi_records_repeat_vartime(s->pool, &repeat, s->buffer, err));
    if (repeat) psi_records_drop_repeats_vartime(&s->buffer);
    return PSI_OK;
}

static bool is_even(const uint32_t *starts) {
    const uint32_t most = 2 * (starts[PARTS] / PARTS) + 16;
    for (size_t p = 0; p < PARTS; p++)
        if (starts[p + 1] - starts[p] > most) return false;
    return true;
}

/* Partitioning is the cheaper way, but keeps repeats. If they swell a part, it could outgrow memory
 * when it is gathered, so then the run is sorted to be rid of them. */
static psi_status group(psi_sorter *s, const uint8_t **grouped, run *r, psi_error *err) {
    uint32_t *starts = r->starts;
    if (s->buffer.width == sizeof(psi_block)) {
        if (!r->bytes) PSI_TRY(grow_scratch(s, err));
        *grouped = r->bytes ? r->bytes : s->scratch;
        PSI_TRY(psi_partition_vartime(s->pool, (psi_block *)*grouped, starts,
                                      (psi_block *)s->buffer.bytes, s->buffer.count,
                                      (psi_parts){.bins = PARTS}, err));
        if (is_even(starts)) return PSI_OK;
    }
    PSI_TRY(sort_buffer(s, err));
    for (uint64_t p = 1; p < PARTS; p++) {
        const psi_block least = {.hi = p << (64 - PART_BITS)};
        starts[p] = (uint32_t)psi_records_seek_vartime(s->buffer, starts[p - 1], least);
    }
    starts[PARTS] = (uint32_t)s->buffer.count;
    *grouped = s->buffer.bytes;
    return PSI_OK;
}

/* Of the range's first part, in the run's bytes. */
static size_t range_start(const psi_sorter *s, const run *r, size_t range) {
    return r->starts[range * PARTS >> s->range_bits] * s->buffer.width;
}

typedef struct spilling {
    const psi_sorter *s;
    run *r;
    const uint8_t *grouped;
} spilling;

static psi_status spill_ranges(void *context, psi_slice slice, psi_error *err) {
    const spilling *j = context;
    for (size_t range = slice.begin; range < slice.end; range++) {
        const size_t start = range_start(j->s, j->r, range);
        j->r->offsets[range] = j->s->spills[range]->size;
        PSI_TRY(psi_spill_append(j->s->spills[range], j->grouped + start,
                                 range_start(j->s, j->r, range + 1) - start, err));
    }
    return PSI_OK;
}

static psi_status spill(psi_sorter *s, run *r, const uint8_t *grouped, psi_error *err) {
    const size_t ranges = (size_t)1 << s->range_bits;
    for (size_t i = 0; i < ranges; i++)
        if (!s->spills[i]) PSI_TRY(psi_spill_new(&s->spills[i], &s->run_arena, s->folder, err));
    return psi_parallel(s->pool, ranges, spill_ranges, &(spilling){s, r, grouped}, err);
}

static psi_status put_away(psi_sorter *s, psi_error *err) {
    run *r;
    const uint8_t *grouped;
    const size_t width = s->buffer.width;
    PSI_TRY(PSI_NEW(&s->run_arena, r, 1, err));
    if (!s->folder) PSI_TRY(PSI_NEW(&s->run_arena, r->bytes, s->buffer.count * width, err));
    PSI_TRY(group(s, &grouped, r, err));
    if (s->folder)
        PSI_TRY(spill(s, r, grouped, err));
    else if (grouped != r->bytes)
        PSI_TRY(psi_copy_in_parallel(s->pool, r->bytes, grouped, s->buffer.count * width, err));
    r->next = s->runs;
    s->runs = r;
    s->put_away += s->buffer.count;
    s->buffer.count = 0;
    return PSI_OK;
}

psi_status psi_sorter_add(psi_sorter *sorter, const void *records, size_t n, psi_error *err) {
    psi_records *buffer = &sorter->buffer;
    for (size_t done = 0; done < n;) {
        if (buffer->count == sorter->limit) PSI_TRY(put_away(sorter, err));
        const size_t taken = (size_t)psi_min(n - done, sorter->limit - buffer->count);
        PSI_TRY(grow_buffer(sorter, buffer->count + taken, err));
        PSI_TRY(psi_copy_in_parallel(sorter->pool, psi_record_at(*buffer, buffer->count),
                                     (const uint8_t *)records + done * buffer->width,
                                     taken * buffer->width, err));
        buffer->count += taken;
        sorter->count += taken;
        done += taken;
    }
    return PSI_OK;
}

static size_t share_of_batch(const psi_sorter *s, const run *r) {
    return r->starts[s->end_part] - r->starts[s->part];
}

static size_t range_of_batch(const psi_sorter *s) { return (s->part << s->range_bits) / PARTS; }

/* Fetches n records of a run's share, after the first `skipped`. */
static psi_status fetch(const psi_sorter *s, uint8_t *to, const run *r, size_t skipped, size_t n,
                        psi_error *err) {
    const size_t from = (r->starts[s->part] + skipped) * s->buffer.width;
    if (r->bytes) {
        memcpy(to, r->bytes + from, n * s->buffer.width);
        return PSI_OK;
    }
    const size_t range = range_of_batch(s);
    return psi_spill_read(s->spills[range], to, r->offsets[range] + from - range_start(s, r, range),
                          n * s->buffer.width, err);
}

/* The slice is of the batch's records, as there may be fewer runs than threads. */
static psi_status gather(void *context, psi_slice slice, psi_error *err) {
    const psi_sorter *s = context;
    size_t start = 0;
    for (const run *r = s->runs; start < slice.end; r = r->next) {
        const size_t begin = (size_t)psi_max(start, slice.begin);
        const size_t end = (size_t)psi_min(start + share_of_batch(s, r), slice.end);
        if (begin < end)
            PSI_TRY(fetch(s, psi_record_at(s->buffer, begin), r, begin - start, end - begin, err));
        start += share_of_batch(s, r);
    }
    return PSI_OK;
}

static void discard_gathered(const psi_sorter *s) {
    const size_t range = range_of_batch(s);
    for (const run *r = s->runs; r; r = r->next)
        psi_spill_discard(s->spills[range], r->offsets[range],
                          r->starts[s->end_part] * s->buffer.width - range_start(s, r, range));
}

static psi_status next_batch(psi_sorter *s, psi_error *err) {
    s->part = s->end_part;
    s->end_part += PARTS >> s->batch_bits;
    s->buffer.count = s->given = 0;
    uint64_t n = 0;
    for (const run *r = s->runs; r; r = r->next) n += share_of_batch(s, r);
    PSI_TRY(grow_buffer(s, n, err));
    PSI_TRY(psi_parallel(s->pool, (size_t)n, gather, s, err));
    if (s->folder && s->end_part % DISCARDED_PARTS == 0) discard_gathered(s);
    s->buffer.count = (size_t)n;
    return sort_buffer(s, err);
}

static psi_status read_sorted(void *context, void *out, size_t most, size_t *got, psi_error *err) {
    psi_sorter *s = context;
    for (*got = 0; *got < most;) {
        const size_t n = (size_t)psi_min(most - *got, s->buffer.count - s->given);
        if (n > 0) {
            PSI_TRY(psi_copy_in_parallel(s->pool, (uint8_t *)out + *got * s->buffer.width,
                                         psi_record_at(s->buffer, s->given), n * s->buffer.width,
                                         err));
            s->given += n;
            *got += n;
        } else if (s->end_part < PARTS) {
            PSI_TRY(next_batch(s, err));
        } else {
            release(s);
            break;
        }
    }
    return PSI_OK;
}

psi_status psi_sorter_read(psi_sorter *sorter, psi_reader *out, psi_error *err) {
    *out = (psi_reader){sorter->buffer.width, read_sorted, sorter};
    if (!sorter->runs) {
        sorter->end_part = PARTS;
        return sort_buffer(sorter, err);
    }
    PSI_TRY(put_away(sorter, err));
    const uint64_t batches = psi_ceil_div(sorter->put_away * BATCHES_A_RUN, sorter->limit);
    /* No batch spans two ranges. */
    sorter->batch_bits =
        (unsigned)psi_min(psi_max(psi_ceil_log2(batches), sorter->range_bits), PART_BITS);
    return PSI_OK;
}
