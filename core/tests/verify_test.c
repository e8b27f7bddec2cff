/* Verifying a result against the plain intersection. */
#include "session/result.h"
#include "tests/fixtures.h"

static psi_verdict verify(size_t shared, size_t missed, size_t others, size_t passed, double rate) {
    PSI_SCRATCH(arena);
    const size_t n = shared + others;
    uint8_t *truth = memset(NEW(&arena, uint8_t, n), 1, shared);
    uint8_t *matched = NEW(&arena, uint8_t, n);
    memset(matched + missed, 1, shared - missed + passed);
    return psi_verify_flags(matched, truth, n, rate);
}

static void the_exact_result_is_correct(void) {
    CHECK(verify(0, 0, 0, 0, 0) == PSI_CORRECT);
    CHECK(verify(10, 0, 10, 0, 0) == PSI_CORRECT);
    CHECK(verify(10, 0, 1000, 0, 0.5) == PSI_CORRECT);
}

static void a_miss_is_wrong_at_any_rate(void) {
    CHECK(verify(10, 1, 10, 0, 0) == PSI_WRONG);
    CHECK(verify(10, 1, 10, 1, 0.5) == PSI_WRONG);
}

/* The edges come from the binomial's tail in exact fractions. */
static void false_matches_are_wrong_once_rarer_than_2_to_the_minus_40(void) {
    CHECK(verify(10, 0, 1000, 1, 0) == PSI_WRONG);
    CHECK(verify(10, 0, 1000, 1, 1e-9) == PSI_CORRECT);
    CHECK(verify(10, 0, 1000, 2, 1e-9) == PSI_WRONG);
    CHECK(verify(10, 0, 39, 39, 0.5) == PSI_CORRECT);
    CHECK(verify(10, 0, 41, 41, 0.5) == PSI_WRONG);
    CHECK(verify(5000, 0, 1000, 39, 0.01) == PSI_CORRECT);
    CHECK(verify(5000, 0, 1000, 40, 0.01) == PSI_WRONG);
    CHECK(verify(0, 0, 100000, 100000, 0.01) == PSI_WRONG);
}

int main(void) {
    RUN(the_exact_result_is_correct);
    RUN(a_miss_is_wrong_at_any_rate);
    RUN(false_matches_are_wrong_once_rarer_than_2_to_the_minus_40);
}
