#include "bfv/rns.h"

/* Table 1 of the Homomorphic Encryption Standard (Albrecht et al. 2018), for 128 bits against
 * classical attacks, a ternary secret, and errors of deviation 3.2. */
unsigned psi_secure_bits(uint32_t degree) {
    return degree == 2048 ? 54 : degree == 4096 ? 109 : degree == 8192 ? 218 : 0;
}

/* The same for attacks as they are now estimated, from HomomorphicEncryption.org's tables for the
 * Security Guidelines for Implementing Homomorphic Encryption. */
unsigned psi_recommended_bits(uint32_t degree) {
    return degree == 2048 ? 53 : degree == 4096 ? 106 : degree == 8192 ? 214 : 0;
}

/* Primes of these sizes exist for every degree, and those of q exceed any centred plaintext. */
bool psi_bfv_params_valid(const psi_bfv_params *s) {
    const uint64_t t = s->plain_modulus;
    return s->modulus_bits > PSI_MAX_PLAIN_BITS + 1 &&
           (uint64_t)s->modulus_bits + s->special_bits <= psi_secure_bits(s->degree) &&
           (s->special_bits == 0 || (s->special_bits >= 18 && s->special_bits <= PSI_PRIME_BITS)) &&
           t > 1 && t >> PSI_MAX_PLAIN_BITS == 0 && psi_prime_below(t + 1, s->degree) == t;
}

size_t psi_narrow_limbs(const psi_bfv_params *s) {
    return (size_t)psi_ceil_div(s->modulus_bits, PSI_PRIME_BITS);
}

/* A sum of up to 2^9 products, scaled by t / q, is below 2^8 t n q, and must lie well within the
 * other primes' range. Without products, one prime more serves to decrypt. */
size_t psi_wide_limbs(const psi_bfv_params *s) {
    const unsigned range =
        s->modulus_bits + psi_ceil_log2(s->plain_modulus) + psi_ceil_log2(s->degree) + 12;
    const uint64_t more =
        s->special_bits ? psi_ceil_div(range - s->special_bits, PSI_PRIME_BITS) : 0;
    return psi_narrow_limbs(s) + 1 + (size_t)more;
}

unsigned psi_limb_bits(const psi_bfv_params *s, size_t limb) {
    const size_t narrow = psi_narrow_limbs(s);
    if (limb < narrow) return (unsigned)((s->modulus_bits + limb) / narrow);
    return limb == narrow && s->special_bits ? s->special_bits : PSI_PRIME_BITS;
}

static uint64_t unused_prime(const psi_rns *r, size_t limb) {
    const psi_bfv_params *s = &r->params;
    for (uint64_t q = UINT64_C(1) << psi_limb_bits(s, limb);;) {
        q = psi_prime_below(q, r->n);
        bool used = limb < r->narrow && q == s->plain_modulus;
        for (size_t i = 0; i < limb; i++) used |= r->primes[i].q == q;
        if (!used) return q;
    }
}

psi_status psi_rns_new(psi_rns **out, psi_arena *arena, const psi_backend *be,
                       const psi_bfv_params *params, psi_error *err) {
    PSI_TRY(PSI_NEW(arena, *out, 1, err));
    psi_rns *r = *out;
    *r = (psi_rns){.params = *params,
                   .n = params->degree,
                   .narrow = psi_narrow_limbs(params),
                   .wide = psi_wide_limbs(params)};
    PSI_TRY(psi_ntt_kernels_of(&r->k, be, err));
    PSI_TRY(psi_prime_init(&r->plain, arena, params->plain_modulus, r->n, err));
    for (size_t i = 0; i < r->wide; i++)
        PSI_TRY(psi_prime_init(&r->primes[i], arena, unused_prime(r, i), r->n, err));
    for (size_t j = 0; j < r->wide; j++)
        for (size_t i = 0; i < r->wide; i++)
            r->inverses[i][j] =
                psi_power_mod(r->primes[i].q % r->primes[j].q, r->primes[j].q - 2, r->primes[j].q);
    return PSI_OK;
}

void psi_rns_forward(const psi_rns *r, uint64_t *x, psi_limbs limbs) {
    PSI_EACH_LIMB(i, limbs) r->k->forward(&r->primes[i], x + i * r->n);
}

void psi_rns_inverse(const psi_rns *r, uint64_t *x, psi_limbs limbs) {
    PSI_EACH_LIMB(i, limbs) r->k->inverse(&r->primes[i], x + i * r->n);
}

void psi_rns_of_small(const psi_rns *r, uint64_t *out, const int32_t *small, psi_limbs limbs) {
    PSI_EACH_LIMB(i, limbs) {
        r->k->lift(&r->primes[i], out + i * r->n, small);
        r->k->forward(&r->primes[i], out + i * r->n);
    }
}

void psi_rns_multiply_add(const psi_rns *r, uint64_t *out, const uint64_t *sum, const uint64_t *a,
                          const uint64_t *b, psi_limbs limbs) {
    PSI_EACH_LIMB(i, limbs) {
        const size_t at = i * r->n;
        r->k->multiply_add(&r->primes[i], out + at, sum ? sum + at : NULL, a + at, b + at, r->n,
                           r->n);
    }
}

static void scale_limb(const psi_rns *r, size_t limb, uint64_t *out, const uint64_t *sum,
                       const uint64_t *a, uint64_t w) {
    const psi_prime *p = &r->primes[limb];
    r->k->scale_add(p, out, sum, a, psi_factor_of(w % p->q, p->q));
}

void psi_rns_scale_add(const psi_rns *r, uint64_t *out, const uint64_t *sum, const uint64_t *a,
                       int64_t w, psi_limbs limbs) {
    PSI_EACH_LIMB(i, limbs) {
        const size_t at = i * r->n;
        const int64_t q = (int64_t)r->primes[i].q;
        scale_limb(r, i, out + at, sum ? sum + at : NULL, a + at, (uint64_t)(w % q + q));
    }
}

uint64_t psi_rns_product(const psi_rns *r, psi_limbs limbs, uint64_t q) {
    uint64_t product = 1;
    PSI_EACH_LIMB(i, limbs) product = psi_multiply_mod(r->primes[i].q, product, q);
    return product;
}

static uint64_t inverse_product(const psi_rns *r, psi_limbs limbs, size_t j) {
    uint64_t product = 1;
    PSI_EACH_LIMB(i, limbs) product = psi_multiply_mod(r->inverses[i][j], product, r->primes[j].q);
    return product;
}

/* With Q the product of the primes q_i, x = sum of y_i Q / q_i, less some multiple of Q (Halevi,
 * Polyakov and Shoup 2019). Leaves each y_i in its limb of `work`, and in `sums` the sum of y_i /
 * q_i, times `scale` and rounded. */
static void decompose(const psi_rns *r, uint64_t *sums, double scale, uint64_t *work,
                      const uint64_t *x, psi_limbs limbs) {
    enum { STEP = 256 };
    const size_t n = r->n;
    PSI_EACH_LIMB(i, limbs)
    scale_limb(r, i, work + i * n, NULL, x + i * n, inverse_product(r, limbs & ~(1U << i), i));
    for (size_t first = 0; first < n; first += STEP) {
        double total[STEP] = {0};
        PSI_EACH_LIMB(i, limbs) {
            const double weight = scale / (double)r->primes[i].q;
            const uint64_t *y = work + i * n + first;
            for (size_t c = 0; c < STEP; c++) total[c] += (double)(int64_t)y[c] * weight;
        }
        for (size_t c = 0; c < STEP; c++) sums[first + c] = (uint64_t)(int64_t)(total[c] + 0.5);
    }
}

/* out = sum + w times the least representative that `decompose` left in `work`, in limb j. */
static void recompose(const psi_rns *r, uint64_t *out, const uint64_t *sum, uint64_t w, size_t j,
                      const uint64_t *work, psi_limbs from) {
    const uint64_t q = r->primes[j].q;
    const uint64_t whole = psi_multiply_mod(psi_rns_product(r, from, q), w, q);
    scale_limb(r, j, out, sum, work + r->wide * r->n, q - whole);
    PSI_EACH_LIMB(i, from)
    scale_limb(r, j, out, out, work + i * r->n, psi_multiply_mod(whole, r->inverses[i][j], q));
}

void psi_rns_convert(const psi_rns *r, uint64_t *out, psi_limbs to, const uint64_t *x,
                     psi_limbs from, uint64_t *work) {
    decompose(r, work + r->wide * r->n, 1, work, x, from);
    PSI_EACH_LIMB(j, to) recompose(r, out + j * r->n, NULL, 1, j, work, from);
}

/* x less its least remainder is a multiple of the divisor. */
void psi_rns_divide(const psi_rns *r, uint64_t *x, psi_limbs kept, psi_limbs by, uint64_t *work) {
    decompose(r, work + r->wide * r->n, 1, work, x, by);
    PSI_EACH_LIMB(j, kept) {
        uint64_t *limb = x + j * r->n;
        const uint64_t inverse = inverse_product(r, by, j);
        scale_limb(r, j, limb, NULL, limb, inverse);
        recompose(r, limb, limb, r->primes[j].q - inverse, j, work, by);
    }
}

void psi_rns_switch(const psi_rns *r, uint64_t *out, unsigned bits, const uint64_t *x,
                    uint64_t *work) {
    const uint64_t modulus = UINT64_C(1) << bits;
    decompose(r, out, (double)modulus, work, x, psi_first_limbs(r->narrow));
    for (size_t c = 0; c < r->n; c++) out[c] &= modulus - 1;
}
