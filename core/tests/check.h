/* The C tests' harness. A test program is a main that RUNs its cases. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"

/* What a failure should mention besides its line, such as the back end, size and seed. Weak,
 * so that all the files of a program share one. */
__attribute__((weak)) _Thread_local char check_context[256];
#define CONTEXT(...) (void)snprintf(check_context, sizeof check_context, __VA_ARGS__)

_Noreturn static inline void check_failed(const char *file, int line, const char *what,
                                          const char *detail) {
    (void)fprintf(stderr, "%s:%d: failed: %s %s [%s]\n", file, line, what, detail, check_context);
    abort(); /* libFuzzer keeps only an input that crashes */
}

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition, ""))

/* Both expect a psi_error named err in scope. */
#define CHECK_OK(call)                                                                             \
    ((call) == PSI_OK ? (void)0 : check_failed(__FILE__, __LINE__, #call, err.message))
#define CHECK_FAILS(call, expected, words)                                                         \
    ((call) == (expected) && strstr(err.message, words)                                            \
         ? (void)0                                                                                 \
         : check_failed(__FILE__, __LINE__, #call " should fail with " #words, err.message))

/* scripts/run-c-test.sh reads the lines that these two print, and tells ctest. */
__attribute__((weak)) bool check_skipped;
#define SKIP(what, why) (check_skipped = true, (void)printf("skipped %s: %s\n", what, why))
#define RUN(test)                                                                                  \
    (check_context[0] = 0, check_skipped = false, test(),                                          \
     (void)printf("ok      %s%s\n", #test, check_skipped ? ", but for what it skipped" : ""))

/* SplitMix64: repeatable test data. */
static inline uint64_t seeded_word(uint64_t *seed) {
    uint64_t z = *seed += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

static inline void seeded_bytes(uint64_t *seed, void *out, size_t size) {
    for (size_t i = 0; i < size; i += 8) {
        const uint64_t word = seeded_word(seed);
        memcpy((char *)out + i, &word, size - i < 8 ? size - i : 8);
    }
}

static inline psi_status seeded_fill(void *seed, void *out, size_t size, psi_error *err) {
    (void)err;
    seeded_bytes(seed, out, size);
    return PSI_OK;
}

static inline psi_rng seeded_rng(uint64_t *seed) { return (psi_rng){seeded_fill, seed}; }

static inline void from_hex(void *out, size_t size, const char *hex) {
    CHECK(strlen(hex) == 2 * size);
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)out)[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
}
