/* LANES words side by side, and their shuffles. Define LANES first, as 1, 2, 4 or 8. */
#pragma once

#include "accel/cpu.h"
#include "accel/ntt/table.h"

#define INLINE static inline __attribute__((always_inline))

#if LANES == 1
typedef uint64_t words;
typedef int64_t signed_words;
#else
typedef uint64_t words __attribute__((vector_size(8 * LANES)));
typedef int64_t signed_words __attribute__((vector_size(8 * LANES)));
#endif

INLINE words load(const uint64_t *from) {
    words w;
    memcpy(&w, from, sizeof w);
    return w;
}

INLINE void store(uint64_t *to, words w) { memcpy(to, &w, sizeof w); }
INLINE words splat(uint64_t word) { return (words){0} + word; }

typedef struct halves {
    words low, high;
} halves;

/* clang-format off */
#if LANES == 2
#define ZIP_LOW 0, 2
#define ZIP_HIGH 1, 3
#define EVENS 0, 2
#define ODDS 1, 3
#define TWO_REPEATED 0, 1
#define FOUR_REPEATED 0, 1
#elif LANES == 4
#define ZIP_LOW 0, 4, 1, 5
#define ZIP_HIGH 2, 6, 3, 7
#define EVENS 0, 2, 4, 6
#define ODDS 1, 3, 5, 7
#define TWO_REPEATED 0, 1, 0, 1
#define FOUR_REPEATED 0, 1, 2, 3
#elif LANES == 8
#define ZIP_LOW 0, 8, 1, 9, 2, 10, 3, 11
#define ZIP_HIGH 4, 12, 5, 13, 6, 14, 7, 15
#define EVENS 0, 2, 4, 6, 8, 10, 12, 14
#define ODDS 1, 3, 5, 7, 9, 11, 13, 15
#define TWO_REPEATED 0, 1, 0, 1, 0, 1, 0, 1
#define FOUR_REPEATED 0, 1, 2, 3, 0, 1, 2, 3
#endif
/* clang-format on */

#if LANES == 1
#define SHUFFLE(a, b, indices) (a)
INLINE void zip(const words *x, const words *y) { (void)x, (void)y; }
INLINE void unzip(const words *x, const words *y) { (void)x, (void)y; }
#else
#define SHUFFLE(a, b, indices) __builtin_shufflevector(a, b, indices)

/* A perfect shuffle of the two, which rotates the bits of each word's index. */
INLINE void zip(words *x, words *y) {
    const words low = SHUFFLE(*x, *y, ZIP_LOW);
    *y = SHUFFLE(*x, *y, ZIP_HIGH);
    *x = low;
}

INLINE void unzip(words *x, words *y) {
    const words evens = SHUFFLE(*x, *y, EVENS);
    *y = SHUFFLE(*x, *y, ODDS);
    *x = evens;
}
#endif

/* Lane l is from[l % count], for a count from 2. It reads LANES words. */
INLINE words load_repeated(const uint64_t *from, size_t count) {
    const words w = load(from);
    if (count == 2) return SHUFFLE(w, w, TWO_REPEATED);
    return count == 4 ? SHUFFLE(w, w, FOUR_REPEATED) : w;
}
