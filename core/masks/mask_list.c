/* Writing a list of masks. */
#include "masks/mask_layout.h"
#include "sort/partition.h"
#include "sort/sort.h"

psi_mask_list psi_mask_list_plan(size_t count, unsigned bits, psi_mask_form form) {
    psi_mask_list list = {.form = form, .count = count, .high_bits = psi_floor_log2(count)};
    list.low_bits = bits - list.high_bits;
    list.size = (uint64_t)count * bits / 8;
    if (form == PSI_PLAIN) return list;
    list.unary_words = (size_t)psi_ceil_div(count + (UINT64_C(1) << list.high_bits), 64);
    list.size =
        (list.unary_words + psi_ceil_div((uint64_t)count * list.low_bits, 64)) * sizeof *list.words;
    return list;
}

psi_status psi_mask_list_new(psi_mask_list *list, psi_arena *arena, size_t count, unsigned bits,
                             psi_mask_form form, psi_error *err) {
    *list = psi_mask_list_plan(count, bits, form);
    return PSI_NEW(arena, list->words, psi_ceil_div(list->size, sizeof *list->words), err);
}

/* A stretch may share its first and last word with its neighbours. */
/* NOLINTNEXTLINE(readability-non-const-parameter): it misses that the built-in writes */
static void add_to_word(uint64_t *at, uint64_t bits) {
    if (bits) __atomic_fetch_or(at, bits, __ATOMIC_RELAXED);
}

typedef struct bit_writer {
    uint64_t *at, word;
    unsigned used;
} bit_writer;

/* Stores whether or not the word is full, which is cheaper than to guess. */
static inline void put_bits(bit_writer *w, uint64_t value, unsigned width) {
    const uint64_t word = w->word | value << w->used;
    const unsigned used = w->used + width;
    *w->at = word;
    w->at += used / 64;
    w->word = used < 64 ? word : value >> 1 >> (63 - w->used);
    w->used = used % 64;
}

enum { STEP = 256 }; /* masks that are packed in a buffer of our own, and then copied */

static void put_words(uint64_t *to, const uint64_t *from, size_t whole, uint64_t rest) {
    if (whole > 0) add_to_word(to, from[0]);
    if (whole > 1) memcpy(to + 1, from + 1, (whole - 1) * sizeof *to);
    add_to_word(to + whole, rest);
}

static void put_low_bits(psi_mask_list list, size_t first, const psi_block *masks, size_t n) {
    const uint64_t start = (uint64_t)first * list.low_bits;
    uint64_t buffer[2 * STEP + 1];
    bit_writer low = {.at = buffer, .used = start % 64};
    for (size_t i = 0; i < n; i++) {
        const pieces p = cut(&list, masks[i]);
        put_bits(&low, p.first, first_width(&list));
        if (list.low_bits > 64) put_bits(&low, p.second, list.low_bits - 64);
    }
    put_words(list.words + list.unary_words + start / 64, buffer, (size_t)(low.at - buffer),
              low.word);
}

static void put_unary(psi_mask_list list, size_t first, const psi_block *masks, size_t n) {
    const uint64_t first_word = (bucket_of(&list, masks[0]) + first) / 64;
    uint64_t at = first_word;
    uint64_t word = 0;
    for (size_t i = 0; i < n; i++) {
        const uint64_t position = bucket_of(&list, masks[i]) + first + i;
        if (position / 64 != at) {
            if (at > first_word)
                list.words[at] = word;
            else
                add_to_word(&list.words[at], word);
            at = position / 64;
            word = 0;
        }
        word |= UINT64_C(1) << position % 64;
    }
    add_to_word(&list.words[at], word);
}

/* Two overlapping copies of a fixed size are faster than one of a size that is not. */
static inline void copy_ends(uint8_t *to, const uint8_t *from, size_t size, size_t end_size) {
    memcpy(to, from, end_size);
    memcpy(to + size - end_size, from + size - end_size, end_size);
}

static void put_plain(psi_mask_list list, size_t first, const psi_block *masks, size_t n) {
    const size_t width = plain_width(&list);
    uint8_t *to = (uint8_t *)list.words + first * width;
    for (size_t i = 0; i < n; i++, to += width) {
        psi_read_ahead(&masks[i]);
        const uint8_t *from = (const uint8_t *)&masks[i + 1] - width;
        if (width >= 8)
            copy_ends(to, from, width, 8);
        else
            copy_ends(to, from, width, 4);
    }
}

void psi_mask_list_put(const psi_mask_list *list, size_t first, const psi_block *masks, size_t n) {
    if (list->form == PSI_PLAIN) {
        put_plain(*list, first, masks, n);
        return;
    }
    for (size_t at = 0; at < n; at += STEP)
        put_low_bits(*list, first + at, masks + at, (size_t)psi_min(n - at, STEP));
    if (n > 0) put_unary(*list, first, masks, n);
}

typedef struct encoding {
    const psi_mask_list *list;
    const psi_block *masks;
} encoding;

static psi_status encode_slice(void *context, psi_slice slice, psi_error *err) {
    (void)err;
    const encoding *e = context;
    psi_mask_list_put(e->list, slice.begin, e->masks + slice.begin, slice.end - slice.begin);
    return PSI_OK;
}

psi_status psi_mask_list_encode_vartime(psi_mask_list *list, psi_pool *pool, psi_block *masks,
                                        psi_block *scratch, psi_error *err) {
    PSI_TRY(psi_sort_vartime(pool, masks, scratch, list->count, err));
    return psi_parallel_steps(pool, list->count, PSI_LIGHT_STEP, encode_slice,
                              &(encoding){list, masks}, err);
}
