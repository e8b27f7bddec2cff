#include "sort/records.h"

#include "sort/sort.h"

enum { PAGE_BLOCKS = 256, GUESSES = 6, AHEAD = 8, SHARED_COPY = 256 << 10 };

/* A wide record is sorted through a tag, whose hi is that of its key and whose lo is its index. */
typedef struct job {
    psi_records from, to;
    const psi_block *tags;
} job;

static psi_status copy_slice(void *context, psi_slice slice, psi_error *err) {
    (void)err;
    const job *j = context;
    memcpy(j->to.bytes + slice.begin, j->from.bytes + slice.begin, slice.end - slice.begin);
    return PSI_OK;
}

psi_status psi_copy_in_parallel(psi_pool *pool, void *to, const void *from, size_t size,
                                psi_error *err) {
    job j = {.from = {(uint8_t *)from, size, 1}, .to = {to, size, 1}};
    if (size >= SHARED_COPY)
        return psi_parallel_steps(pool, size, 64 * PSI_LIGHT_STEP, copy_slice, &j, err);
    return size > 0 ? copy_slice(&j, (psi_slice){.end = size}, err) : PSI_OK;
}

static void break_ties(psi_block *tags, psi_records records) {
    for (size_t first = 0, end = 0; first < records.count; first = end) {
        while (end < records.count && tags[end].hi == tags[first].hi) end++;
        if (end - first == 1) continue;
        for (size_t i = first; i < end; i++)
            tags[i].hi = psi_record_key(records, (size_t)tags[i].lo).lo;
        psi_finish_sort_vartime(tags + first, end - first);
    }
}

static psi_status follow_tags(void *context, psi_slice slice, psi_error *err) {
    (void)err;
    const job j = *(job *)context;
    for (size_t i = slice.begin; i < slice.end; i++) {
        if (i + AHEAD < slice.end)
            __builtin_prefetch(psi_record_at(j.from, (size_t)j.tags[i + AHEAD].lo));
        memcpy(psi_record_at(j.to, i), psi_record_at(j.from, (size_t)j.tags[i].lo), j.to.width);
    }
    return PSI_OK;
}

psi_status psi_records_sort_below_vartime(psi_pool *pool, psi_records records, void *scratch,
                                          unsigned shared_bits, psi_error *err) {
    const size_t n = records.count;
    if (n < 2) return PSI_OK;
    if (records.width == sizeof(psi_block))
        return psi_sort_below_vartime(pool, (psi_block *)records.bytes, scratch, n, shared_bits,
                                      err);

    PSI_SCRATCH(arena);
    psi_block *tags;
    PSI_TRY(PSI_NEW(&arena, tags, n, err));
    for (size_t i = 0; i < n; i++) tags[i] = (psi_block){i, psi_record_key(records, i).hi};
    PSI_TRY(psi_sort_below_vartime(pool, tags, scratch, n, shared_bits, err));
    break_ties(tags, records);
    job j = {{scratch, n, records.width}, records, tags};
    PSI_TRY(psi_copy_in_parallel(pool, scratch, records.bytes, n * records.width, err));
    return psi_parallel_steps(pool, n, PSI_LIGHT_STEP, follow_tags, &j, err);
}

psi_status psi_records_sort_vartime(psi_pool *pool, psi_records records, psi_error *err) {
    PSI_SCRATCH(arena);
    uint8_t *scratch;
    PSI_TRY(PSI_NEW(&arena, scratch, (uint64_t)records.count * records.width, err));
    return psi_records_sort_below_vartime(pool, records, scratch, 0, err);
}

typedef struct search {
    psi_records records;
    _Atomic bool found;
} search;

static psi_status find_repeat(void *context, psi_slice slice, psi_error *err) {
    (void)err;
    search *s = context;
    const psi_records all = s->records;
    size_t i = (size_t)psi_max(slice.begin, 1);
    while (i < slice.end && psi_precedes(psi_record_key(all, i - 1), psi_record_key(all, i))) i++;
    if (i < slice.end) s->found = true;
    return PSI_OK;
}

psi_status psi_records_repeat_vartime(psi_pool *pool, bool *repeat, psi_records records,
                                      psi_error *err) {
    search s = {.records = records};
    PSI_TRY(psi_parallel_steps(pool, records.count, PSI_LIGHT_STEP, find_repeat, &s, err));
    *repeat = s.found;
    return PSI_OK;
}

static void move_record(psi_records records, size_t to, size_t from) {
    if (to == from) return;
    if (records.width == sizeof(psi_block)) /* spares the commonest width a call */
        ((psi_block *)records.bytes)[to] = ((psi_block *)records.bytes)[from];
    else
        memcpy(psi_record_at(records, to), psi_record_at(records, from), records.width);
}

void psi_records_drop_repeats_vartime(psi_records *records) {
    const psi_records all = *records;
    size_t kept = all.count > 0;
    for (size_t i = 1; i < all.count; i++)
        if (psi_precedes(psi_record_key(all, i - 1), psi_record_key(all, i)))
            move_record(all, kept++, i);
    records->count = kept;
}

void psi_records_cancel_vartime(psi_records *a, psi_records *b) {
    size_t i = 0;
    size_t j = 0;
    size_t pairs = 0;
    while (i < a->count && j < b->count) {
        const psi_block x = psi_record_key(*a, i);
        const psi_block y = psi_record_key(*b, j);
        if (psi_precedes(x, y))
            move_record(*a, i - pairs, i);
        else if (psi_precedes(y, x))
            move_record(*b, j - pairs, j);
        else
            pairs++;
        i += !psi_precedes(y, x);
        j += !psi_precedes(x, y);
    }
    for (; i < a->count; i++) move_record(*a, i - pairs, i);
    for (; j < b->count; j++) move_record(*b, j - pairs, j);
    a->count -= pairs;
    b->count -= pairs;
}

static size_t bisect(psi_records records, size_t begin, size_t end, psi_block key) {
    while (begin < end) {
        const size_t middle = begin + (end - begin) / 2;
        if (psi_precedes(psi_record_key(records, middle), key))
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

size_t psi_records_seek_vartime(psi_records records, size_t from, psi_block key) {
    size_t end = from;
    for (size_t step = 1; end < records.count && psi_precedes(psi_record_key(records, end), key);
         step *= 2) {
        from = end + 1;
        end += step;
    }
    return bisect(records, from, (size_t)psi_min(end, records.count), key);
}

/* An index into the sorted blocks, and the hi of a block beside it. */
typedef struct bound {
    uint64_t at, hi;
} bound;

/* Where the key would be in [low.at, high.at) if the blocks there were evenly spread. */
static uint64_t interpolate(bound low, bound high, psi_block key) {
    const double share = (double)(key.hi - low.hi) / ((double)(high.hi - low.hi) + 1);
    const uint64_t span = high.at - low.at;
    return low.at + psi_min((uint64_t)(share * (double)span), span - 1);
}

/* Looks at whole pages, as a view checks no less. Uniform blocks need about three guesses. Any
 * that outlast GUESSES are bisected. Leaves *low as a bound for any greater key. */
static psi_status find(psi_view sorted, bound *low, bound high, uint8_t *found, psi_block key,
                       psi_error *err) {
    *found = 0;
    for (unsigned step = 0; low->at < high.at; step++) {
        const uint64_t guess =
            step < GUESSES ? interpolate(*low, high, key) : low->at + (high.at - low->at) / 2;
        const uint64_t start = guess - guess % PAGE_BLOCKS;
        const size_t n = (size_t)psi_min(PAGE_BLOCKS, high.at - start);
        const uint8_t *bytes;
        PSI_TRY(psi_view_at(sorted, &bytes, start * sizeof key, n * sizeof key, err));
        const psi_records page = {(uint8_t *)bytes, n, sizeof key};
        const psi_block first = psi_record_key(page, 0);
        const psi_block last = psi_record_key(page, n - 1);
        if (psi_precedes(key, first)) {
            high = (bound){start, first.hi};
        } else if (psi_precedes(last, key)) {
            *low = (bound){start + n, last.hi};
        } else {
            *low = (bound){start, first.hi};
            *found = !psi_precedes(key, psi_record_key(page, bisect(page, 0, n - 1, key)));
            break;
        }
    }
    return PSI_OK;
}

psi_status psi_blocks_find_vartime(psi_view sorted, uint64_t count, uint8_t *found,
                                   const psi_block *keys, size_t n, psi_error *err) {
    bound low = {0};
    for (size_t i = 0; i < n; i++) {
        if (i > 0 && psi_precedes(keys[i], keys[i - 1])) low = (bound){0};
        PSI_TRY(find(sorted, &low, (bound){count, UINT64_MAX}, &found[i], keys[i], err));
    }
    return PSI_OK;
}
