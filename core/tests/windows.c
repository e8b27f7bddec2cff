#include "tests/windows.h"

/* A hash table of offsets into some bytes, each plus one. */
typedef struct table {
    const uint8_t *bytes;
    size_t width, repeats;
    unsigned bits;
    uint32_t *slots;
} table;

static uint32_t *slot_for(const table *t, const uint8_t *window) {
    uint64_t hash = psi_load64(window) + 3 * psi_load64(window + t->width - 8);
    size_t at = (size_t)(seeded_word(&hash) >> (64 - t->bits));
    while (t->slots[at] && memcmp(t->bytes + t->slots[at] - 1, window, t->width) != 0)
        at = (at + 1) % ((size_t)1 << t->bits);
    return &t->slots[at];
}

static table index_windows(psi_arena *arena, span s, size_t width, size_t step) {
    CHECK(width >= 8 && s.size >= width);
    table t = {.bytes = s.bytes, .width = width, .bits = psi_ceil_log2(s.size / step) + 1};
    t.slots = NEW(arena, uint32_t, (size_t)1 << t.bits);
    for (size_t at = 0; at + width <= s.size; at += step) {
        uint32_t *slot = slot_for(&t, t.bytes + at);
        t.repeats += *slot != 0;
        *slot = (uint32_t)at + 1;
    }
    return t;
}

static size_t count_found(span haystack, span needles, size_t width, size_t step) {
    PSI_SCRATCH(arena);
    const table t = index_windows(&arena, needles, width, step);
    size_t found = 0;
    CHECK(haystack.size >= width);
    for (size_t at = 0; at + width <= haystack.size; at++)
        found += *slot_for(&t, (const uint8_t *)haystack.bytes + at) != 0;
    return found;
}

size_t count_needles(span haystack, span needles, size_t width) {
    return count_found(haystack, needles, width, width);
}

size_t count_shared_windows(span a, span b, size_t width) { return count_found(b, a, width, 1); }

size_t count_repeats(span bytes, size_t width, size_t step) {
    PSI_SCRATCH(arena);
    return index_windows(&arena, bytes, width, step).repeats;
}
