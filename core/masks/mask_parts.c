/* Reading a list of masks a part at a time. */
#include "masks/mask_layout.h"

/* Part p starts after the zero that ends the last bucket before it. */
static bool cut_packed(const psi_mask_list *list, uint32_t *starts, unsigned bits) {
    const uint64_t buckets = UINT64_C(1) << (list->high_bits - bits);
    uint64_t passed = 0; /* zeros, in the words before w */
    size_t w = 0;
    for (size_t part = 1; part <= (size_t)1 << bits; part++) {
        const uint64_t zeros = part * buckets;
        for (; w < list->unary_words; w++) {
            const uint64_t here = (uint64_t)__builtin_popcountll(~list->words[w]);
            if (passed + here >= zeros) break;
            passed += here;
        }
        if (w == list->unary_words) return false;
        uint64_t ends = ~list->words[w];
        for (uint64_t skipped = passed + 1; skipped < zeros; skipped++) ends &= ends - 1;
        starts[part] = (uint32_t)((uint64_t)w * 64 + (uint64_t)__builtin_ctzll(ends) + 1 - zeros);
    }
    return true;
}

static psi_block plain_mask(const psi_mask_list *list, size_t i) {
    const size_t width = plain_width(list);
    const uint8_t *at = (const uint8_t *)list->words + i * width;
    if (width <= 8) return (psi_block){0, psi_load64(at) << (64 - 8 * width)};
    return (psi_block){psi_load64(at) << (128 - 8 * width), psi_load64(at + width - 8)};
}

static bool cut_plain(const psi_mask_list *list, uint32_t *starts, unsigned bits) {
    for (size_t part = 1; part <= (size_t)1 << bits; part++) {
        size_t first = starts[part - 1];
        for (size_t end = list->count; first < end;) {
            const size_t middle = first + (end - first) / 2;
            if (plain_mask(list, middle).hi >> 1 >> (63 - bits) < part)
                first = middle + 1;
            else
                end = middle;
        }
        starts[part] = (uint32_t)first;
    }
    return true;
}

psi_status psi_mask_list_cut(const psi_mask_list *list, uint32_t *starts, unsigned bits,
                             psi_error *err) {
    const size_t parts = (size_t)1 << bits;
    const size_t most = 2 * (list->count >> bits) + 128; /* passed with chance below 2^-100 */
    starts[0] = 0;
    bool sound = (list->form == PSI_PLAIN ? cut_plain : cut_packed)(list, starts, bits) &&
                 starts[parts] == list->count;
    for (size_t part = 0; sound && part < parts; part++)
        sound = starts[part + 1] - starts[part] <= most;
    return sound ? PSI_OK : malformed_list(err);
}

/* Leaves each mask's bucket in its hi. */
static void get_buckets(psi_mask_list list, psi_block *out, size_t first, size_t n,
                        uint64_t first_bucket) {
    size_t w = (size_t)((first_bucket + first) / 64);
    uint64_t ones = list.words[w] & UINT64_MAX << (first_bucket + first) % 64;
    for (size_t i = 0; i < n; i++, ones &= ones - 1) {
        while (!ones) ones = list.words[++w];
        out[i].hi = (uint64_t)w * 64 + (uint64_t)__builtin_ctzll(ones) - (first + i);
    }
}

static void add_low_bits(psi_mask_list list, psi_block *out, size_t first, size_t n) {
    const uint8_t *low = (const uint8_t *)(list.words + list.unary_words);
    const unsigned width = first_width(&list);
    uint64_t at = (uint64_t)first * list.low_bits;
    for (size_t i = 0; i < n; i++, at += list.low_bits) {
        const uint64_t next = get_bits(low, at, width) << (64 - width);
        const uint64_t last = list.low_bits > 64 ? get_bits(low, at + 64, list.low_bits - 64)
                                                       << (128 - list.low_bits)
                                                 : 0;
        out[i] = (psi_block){next << 1 << (63 - list.high_bits) | last >> list.high_bits,
                             out[i].hi << 1 << (63 - list.high_bits) | next >> list.high_bits};
    }
}

void psi_mask_list_get(const psi_mask_list *list, psi_block *out, const uint32_t *starts,
                       size_t part, unsigned bits) {
    const size_t first = starts[part];
    const size_t n = starts[part + 1] - first;
    if (list->form == PSI_PLAIN) {
        for (size_t i = 0; i < n; i++) out[i] = plain_mask(list, first + i);
        return;
    }
    get_buckets(*list, out, first, n, (uint64_t)part << (list->high_bits - bits));
    add_low_bits(*list, out, first, n);
}
