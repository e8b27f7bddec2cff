/* The check that a table passes before its first use. It catches a faulty CPU, emulator, compiler
 * or vendor library. FAMILY/known_answers.c has a function check_MEMBER for each kernel, which
 * fills every vector lane and compares a digest of the output. They run in the list's order, so one
 * may take up another's output. The tests hold plain references to the same answers. */
#pragma once

#include "accel/backend.h"

/* Each gives the member that is missing or wrong, or NULL. */
#define DECLARE_CHECK(family)                                                                      \
    const char *psi_wrong_##family##_kernel(const psi_##family##_kernels *k);
PSI_FAMILIES(DECLARE_CHECK)

/* An expression for the same, given the table k and the checks' state s. */
#define CHECK_KERNEL(family, result, member, ...) !(k->member && check_##member(k, &s)) ? #member:
#define FIRST_WRONG_KERNEL(family)                                                                 \
    (PSI_KERNELS_##family(CHECK_KERNEL, CHECK_KERNEL, CHECK_KERNEL) NULL)

static inline uint64_t mix(uint64_t word) {
    word *= UINT64_C(0x9e3779b97f4a7c15);
    return word ^ word >> 29;
}

static inline void fill_input(void *bytes, size_t size) {
    for (uint64_t i = 0; i < size; i++) ((uint8_t *)bytes)[i] = (uint8_t)mix(mix(i + 1));
}

/* The size is a multiple of 8. */
static inline bool has_digest(const void *bytes, size_t size, uint64_t answer) {
    uint64_t word = 0;
    for (size_t i = 0; i < size; i += 8) word = mix(word + psi_load64((const char *)bytes + i));
    return word == answer;
}

/* For a kernel that got the same input in each of n lanes. */
static inline bool all_have_digest(const void *items, size_t size, size_t n, uint64_t answer) {
    for (size_t i = 0; i < n; i++)
        if (!has_digest((const char *)items + i * size, size, answer)) return false;
    return true;
}
