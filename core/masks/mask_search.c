/* Looking masks up in a list, through an index of its buckets. */
#include "masks/mask_layout.h"

enum {
    MAX_BUCKET = 64, /* buckets average under two masks, and pass this with chance below 2^-190 */
    AHEAD = 16
};

static bool index_packed(const psi_mask_list *list, uint32_t *starts) {
    const size_t buckets = psi_mask_list_index_size(list) - 1;
    size_t ended = 0;
    uint32_t start = starts[0] = 0;
    bool crowded = false;
    for (size_t w = 0; w < list->unary_words; w++) {
        for (uint64_t ends = ~list->words[w]; ends && ended < buckets; ends &= ends - 1) {
            const uint32_t end = (uint32_t)(w * 64 + (size_t)__builtin_ctzll(ends) - ended);
            crowded |= end - start > MAX_BUCKET;
            starts[++ended] = start = end;
        }
    }
    return ended == buckets && start == list->count && !crowded;
}

static bool index_plain(const psi_mask_list *list, uint32_t *starts) {
    const size_t buckets = psi_mask_list_index_size(list) - 1;
    const size_t width = plain_width(list);
    const unsigned shift = 32 - list->high_bits;
    const uint8_t *top = (const uint8_t *)list->words + width - sizeof(uint32_t);
    uint64_t previous = 0;
    bool sound = true;
    memset(starts, 0, (buckets + 1) * sizeof *starts);
    for (uint32_t i = 0, count = (uint32_t)list->count; i < count; i++, top += width) {
        const uint64_t bucket = (psi_load64(top) & UINT32_MAX) >> shift;
        sound &= bucket >= previous;
        previous = bucket;
        starts[bucket + 1] = i + 1;
    }
    /* An empty bucket ends where the one before it does. */
    uint32_t start = 0;
    for (size_t b = 1; b <= buckets; b++) {
        const uint32_t end = starts[b] > start ? starts[b] : start;
        sound &= end - start <= MAX_BUCKET;
        starts[b] = start = end;
    }
    return sound;
}

psi_status psi_mask_list_index(psi_mask_list *list, uint32_t *starts, psi_error *err) {
    if (!(list->form == PSI_PLAIN ? index_plain(list, starts) : index_packed(list, starts)))
        return malformed_list(err);
    list->starts = starts;
    return PSI_OK;
}

typedef struct search {
    const psi_mask_list *list;
    uint8_t *found;
    const psi_block *masks;
} search;

static psi_status search_slice(void *context, psi_slice slice, psi_error *err) {
    (void)err;
    const search s = *(search *)context;
    const psi_mask_list list = *s.list;
    const uint8_t *low = (const uint8_t *)(list.words + list.unary_words);
    for (size_t i = slice.begin; i < slice.end; i++) {
        /* A look-up misses the cache twice, and the second address comes from the first. */
        if (i + AHEAD + AHEAD < slice.end) {
            __builtin_prefetch(&list.starts[bucket_of(&list, s.masks[i + AHEAD + AHEAD])]);
            const uint64_t soon = list.starts[bucket_of(&list, s.masks[i + AHEAD])];
            __builtin_prefetch(low + soon * list.low_bits / 8);
            __builtin_prefetch(low + (soon + 2) * list.low_bits / 8);
        }
        const pieces p = cut(&list, s.masks[i]);
        bool found = false;
        for (uint64_t m = list.starts[p.bucket]; m < list.starts[p.bucket + 1]; m++) {
            const uint64_t at = m * list.low_bits;
            uint64_t difference = get_bits(low, at, first_width(&list)) ^ p.first;
            if (list.low_bits > 64)
                difference |= get_bits(low, at + 64, list.low_bits - 64) ^ p.second;
            found |= difference == 0;
        }
        s.found[i] = found;
    }
    return PSI_OK;
}

/* A mask is compared by its first and last eight bytes, which may overlap or overshoot. */
static psi_status search_plain_slice(void *context, psi_slice slice, psi_error *err) {
    (void)err;
    const search s = *(search *)context;
    const psi_mask_list list = *s.list;
    const uint8_t *bytes = (const uint8_t *)list.words;
    const size_t width = plain_width(&list);
    const size_t last = width > 8 ? width - 8 : 0;
    const unsigned excess = width < 8 ? 64 - 8 * (unsigned)width : 0;
    for (size_t i = slice.begin; i < slice.end; i++) {
        if (i + AHEAD + AHEAD < slice.end) {
            __builtin_prefetch(&list.starts[bucket_of(&list, s.masks[i + AHEAD + AHEAD])]);
            const size_t soon = list.starts[bucket_of(&list, s.masks[i + AHEAD])];
            __builtin_prefetch(bytes + soon * width);
            __builtin_prefetch(bytes + (soon + 2) * width);
        }
        const uint64_t bucket = bucket_of(&list, s.masks[i]);
        const uint64_t high = s.masks[i].hi >> excess;
        const uint64_t low = last ? psi_load64((const uint8_t *)&s.masks[i + 1] - width) : high;
        bool found = false;
        for (size_t m = list.starts[bucket]; m < list.starts[bucket + 1]; m++) {
            const uint8_t *at = bytes + m * width;
            found |= ((psi_load64(at) ^ low) | (psi_load64(at + last) ^ high)) << excess == 0;
        }
        s.found[i] = found;
    }
    return PSI_OK;
}

psi_status psi_mask_list_find_vartime(const psi_mask_list *list, psi_pool *pool, uint8_t *found,
                                      const psi_block *masks, size_t n, psi_error *err) {
    return psi_parallel_steps(pool, n, PSI_LIGHT_STEP,
                              list->form == PSI_PLAIN ? search_plain_slice : search_slice,
                              &(search){list, found, masks}, err);
}
