/* How noise grows, in deviations of a coefficient. tests/slow/plan_test.c compares this with
 * measured noise.
 *
 * A phase wraps around q by a polynomial of deviation sqrt(n / 18), from c1 s. A product multiplies
 * each side's noise by t times the other's wrapping. */
#include <math.h>

#include "protocols/he/plan.h"

/* A Gaussian passes this many deviations once in 2^64, and replies have far fewer than 2^24
 * coefficients for each bundle. */
static const double tail = 9.2;

/* Noise of depth d holds s^d, whose size is sqrt(d!) times that of d independent secrets, and
 * varies with the key the more for each. */
static double growth(const psi_bfv_params *s, unsigned depth) {
    const double key_to_key = depth > 0 ? M_SQRT2 : 1;
    return (double)s->plain_modulus * s->degree / sqrt(18) * sqrt(depth + 1) * key_to_key;
}

/* The noise of switching keys, and of rounding three polynomials, the last of which s^2
 * multiplies. */
static double relinearising(const psi_bfv_params *s) {
    const size_t limbs = psi_narrow_limbs(s);
    const double digit = ldexp(2, (int)psi_limb_bits(s, limbs - 1) - (int)s->special_bits);
    return sqrt((double)s->degree * (double)limbs * 10.5 / 12) * digit + s->degree / 3.0;
}

static double at_depth(const psi_bfv_params *s, unsigned depth) {
    double noise = sqrt(10.5 + 1.0 / 12);
    for (unsigned d = 0; d < depth; d++) noise = 2 * noise * growth(s, d) + relinearising(s);
    return noise;
}

/* The deviation of a result's noise before it is switched, as a share of the step between two
 * plaintexts. */
static double noise_deviation(const psi_he_plan *p, const unsigned depths[2]) {
    const psi_bfv_params *s = &p->params;
    const uint32_t highs = p->partition_size / (p->low_degree + 1);
    const double t = s->plain_modulus;
    double noise = at_depth(s, depths[0]) * t * sqrt(s->degree / 12.0 * p->low_degree);
    if (highs > 0)
        noise = sqrt(highs) *
                    (noise * growth(s, depths[0]) + at_depth(s, depths[1]) * growth(s, depths[1])) +
                relinearising(s);
    return ldexp(noise * t, -(int)s->modulus_bits);
}

double psi_he_noise_margin(const psi_he_plan *p, const unsigned depths[2]) {
    const psi_bfv_params *s = &p->params;
    const double of_c0 = ldexp(s->plain_modulus, -(int)psi_reply_bits(s, 0) - 1);
    const double of_c1 =
        ldexp(s->plain_modulus * sqrt(s->degree / 18.0), -(int)psi_reply_bits(s, 1));
    const double noise_budget = (PSI_MAX_NOISE - of_c0) / tail;
    return log2(sqrt(noise_budget * noise_budget - of_c1 * of_c1) / noise_deviation(p, depths));
}
