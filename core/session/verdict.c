#include "session/verdict.h"

#include <math.h>

static double log_factorial(double n) { return lgamma_r(n + 1, &(int){0}); }

/* The chance of at least k successes in n trials, for k above the mean. */
static double binomial_tail(uint64_t n, uint64_t k, double p) {
    const double failures = (double)(n - k);
    double term = exp(log_factorial((double)n) - log_factorial((double)k) -
                      log_factorial(failures) + (double)k * log(p) + failures * log1p(-p));
    double sum = 0;
    for (; k <= n && term > sum * 1e-9; k++) {
        sum += term;
        term *= (double)(n - k) / (double)(k + 1) * p / (1 - p);
    }
    return sum;
}

psi_verdict psi_verify_flags(const uint8_t *matched, const uint8_t *shared, size_t n,
                             double filter_rate) {
    uint64_t strangers = 0;
    uint64_t false_matches = 0;
    for (size_t i = 0; i < n; i++) {
        if (shared[i] > matched[i]) return PSI_WRONG;
        strangers += !shared[i];
        false_matches += matched[i] > shared[i];
    }
    return psi_verify_excess(false_matches, strangers, filter_rate);
}

psi_verdict psi_verify_excess(uint64_t false_matches, uint64_t strangers, double filter_rate) {
    if ((double)false_matches <= (double)strangers * filter_rate) return PSI_CORRECT;
    return filter_rate > 0 && binomial_tail(strangers, false_matches, filter_rate) > 0x1p-40
               ? PSI_CORRECT
               : PSI_WRONG;
}
