/* The binary algorithm: halve a until it is odd, swap it with b if it is the smaller, and subtract.
 * As in Lehmer's GCD, dozens of steps are worked out on the numbers' ends, and applied at once. */

#include "pk/limbs.h"

enum {
    HALVINGS = PSI_LIMB_BITS - 3,  /* in a round; the sign's rules read three low bits */
    MAX_ERROR = 4 * PSI_LIMB_BITS, /* a step adds at most 1 to the error of a number's high end */
};

typedef struct pair {
    psi_limbs a, b;
    size_t used; /* limbs, of the greater */
    unsigned negative;
} pair;

/* The ends of (f a + g b) / 2^halvings. The coefficients are in two's complement. */
typedef struct approx {
    psi_limb f, g, low;
    psi_signed_limb high;
} approx;

static bool a_is_less(const pair *p) {
    size_t i = p->used - 1;
    while (i > 0 && p->a.of[i] == p->b.of[i]) i--;
    return p->a.of[i] < p->b.of[i];
}

/* The bits of x that are level with the greater number's highest, leaving room for a sign. */
static psi_signed_limb high_end(const pair *p, const psi_limbs *x) {
    const size_t i = p->used - 1;
    const psi_product two = (psi_product)x->of[i] << PSI_LIMB_BITS | (i > 0 ? x->of[i - 1] : 0);
    return (psi_signed_limb)(two >> psi_floor_log2(p->a.of[i] | p->b.of[i]) >> 3);
}

/* Takes steps for as long as the ends decide them. Gives 2^HALVINGS times the new a and b. */
static void plan_round(pair *p, approx out[2]) {
    approx a = {1, 0, p->a.of[0], high_end(p, &p->a)};
    approx b = {0, 1, p->b.of[0], high_end(p, &p->b)};
    unsigned left = HALVINGS;
    for (;;) {
        const unsigned zeros = (unsigned)__builtin_ctzll(a.low | (psi_limb)1 << left);
        a.low >>= zeros;
        a.high >>= zeros;
        b.f <<= zeros;
        b.g <<= zeros;
        left -= zeros;
        p->negative ^= zeros & (unsigned)(b.low >> 1 ^ b.low >> 2);

        const bool close = a.high - b.high < MAX_ERROR && b.high - a.high < MAX_ERROR;
        if (left == 0 || (close && left < HALVINGS)) break;
        if (close ? a_is_less(p) : a.high < b.high) {
            const approx smaller = a;
            a = b;
            b = smaller;
            p->negative ^= (unsigned)(a.low & b.low) >> 1;
        }
        a = (approx){a.f - b.f, a.g - b.g, a.low - b.low, a.high - b.high};
    }
    out[0] = (approx){.f = a.f << left, .g = a.g << left};
    out[1] = (approx){.f = b.f << left, .g = b.g << left};
}

static void combine(psi_limbs *out, const pair *p, approx s) {
    psi_signed_product sum = 0;
    for (size_t i = 0; i <= p->used; i++) {
        const psi_limb below = (psi_limb)sum;
        sum >>= PSI_LIMB_BITS;
        if (i < p->used)
            sum += (psi_signed_product)(psi_signed_limb)s.f * p->a.of[i] +
                   (psi_signed_product)(psi_signed_limb)s.g * p->b.of[i];
        if (i > 0) out->of[i - 1] = below >> HALVINGS | (psi_limb)sum << (PSI_LIMB_BITS - HALVINGS);
    }
}

static bool a_is_zero(const pair *p) {
    for (size_t i = 0; i < p->used; i++)
        if (p->a.of[i]) return false;
    return true;
}

int psi_jacobi_vartime(const psi_big *x, const psi_big *odd) {
    pair p = {.used = PSI_LIMBS};
    psi_reverse_big(&p.a, x);
    psi_reverse_big(&p.b, odd);
    for (;;) {
        while (p.used > 1 && (p.a.of[p.used - 1] | p.b.of[p.used - 1]) == 0) p.used--;
        if (a_is_zero(&p)) break;
        approx next[2];
        psi_limbs a = p.a;
        plan_round(&p, next);
        combine(&a, &p, next[0]);
        combine(&p.b, &p, next[1]);
        p.a = a;
    }
    if (p.used > 1 || p.b.of[0] != 1) return 0;
    return p.negative & 1 ? -1 : 1;
}
