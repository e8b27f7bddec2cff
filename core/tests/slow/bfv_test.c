/* Each operation of BFV against exact integers, which are OpenSSL's, and its distributions. */
#include <math.h>
#include <openssl/bn.h>

#include "tests/bfv_fixture.h"

static const psi_bfv_params small = {4096, 188417, 84, 25}, large = {8192, 4079617, 168, 50};
static const size_t places[] = {0, 1, 2049, 4095};
static BN_CTX *numbers;

static void free_number(void *x) { BN_free(x); }

static BIGNUM *number(const bfv_fixture *g, int64_t value) {
    psi_error err;
    BIGNUM *x = BN_new();
    CHECK(x && BN_set_word(x, (BN_ULONG)llabs(value)));
    BN_set_negative(x, value < 0);
    CHECK_OK(psi_defer(g->arena, free_number, x, &err));
    return x;
}

static BIGNUM *product_of(const bfv_fixture *g, psi_limbs limbs) {
    BIGNUM *q = number(g, 1);
    PSI_EACH_LIMB(i, limbs) CHECK(BN_mul_word(q, g->r->primes[i].q));
    return q;
}

static BIGNUM *rounded_quotient(const bfv_fixture *g, const BIGNUM *a, const BIGNUM *b) {
    BIGNUM *x = number(g, 0);
    CHECK(BN_rshift1(x, b));
    BN_set_negative(x, BN_is_negative(a));
    CHECK(BN_add(x, x, a) && BN_div(x, NULL, x, b, numbers));
    return x;
}

static void centre(const bfv_fixture *g, BIGNUM *x, const BIGNUM *q) {
    BIGNUM *multiple = rounded_quotient(g, x, q);
    CHECK(BN_mul(multiple, multiple, q, numbers) && BN_sub(x, x, multiple));
}

/* The least representatives of a polynomial's coefficients, by the Chinese remainder theorem. */
static BIGNUM **integers_of(const bfv_fixture *g, const uint64_t *x, psi_limbs limbs) {
    const psi_rns *r = g->r;
    const BIGNUM *q = product_of(g, limbs);
    BIGNUM **out = NEW(g->arena, BIGNUM *, r->n);
    BIGNUM *term = number(g, 0);
    for (size_t c = 0; c < r->n; c++) out[c] = number(g, 0);
    PSI_EACH_LIMB(i, limbs) {
        BIGNUM *unit = product_of(g, limbs & ~(1U << i));
        CHECK(BN_mod_inverse(term, unit, product_of(g, 1U << i), numbers) &&
              BN_mul(unit, unit, term, numbers));
        for (size_t c = 0; c < r->n; c++)
            CHECK(BN_copy(term, unit) && BN_mul_word(term, x[i * r->n + c]) &&
                  BN_add(out[c], out[c], term));
    }
    for (size_t c = 0; c < r->n; c++) centre(g, out[c], q);
    return out;
}

static psi_limbs narrow(const bfv_fixture *g) { return psi_first_limbs(g->r->narrow); }

static BIGNUM **integers_of_ntt(const bfv_fixture *g, const uint64_t *x) {
    uint64_t *coefficients = copy_of(g, x, g->r->narrow);
    psi_rns_inverse(g->r, coefficients, narrow(g));
    return integers_of(g, coefficients, narrow(g));
}

/* Adds coefficient c of a b modulo X^n + 1. */
static BIGNUM *add_product(const bfv_fixture *g, BIGNUM *sum, BIGNUM **a, BIGNUM **b, size_t c) {
    BIGNUM *term = number(g, 0);
    for (size_t i = 0, n = g->r->n; i < n; i++)
        CHECK(BN_mul(term, a[i], b[(n + c - i) % n], numbers) &&
              (i <= c ? BN_add : BN_sub)(sum, sum, term));
    return sum;
}

/* The size of a - b modulo q. */
static uint64_t distance(const bfv_fixture *g, const BIGNUM *a, const BIGNUM *b, const BIGNUM *q) {
    BIGNUM *x = number(g, 0);
    CHECK(BN_sub(x, a, b));
    centre(g, x, q);
    return BN_get_word(x);
}

static void conversions_are_exact(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    bfv_fixture *g = new_bfv_fixture(&arena, small, 8200);
    const psi_rns *r = g->r;
    const psi_limbs all = psi_first_limbs(r->wide), beyond = all & ~narrow(g);
    uint64_t *x = NEW(&arena, uint64_t, r->wide * r->n);
    uint64_t *out = copy_of(g, x, 0);
    CHECK_OK(psi_draw_uniform(&g->uniforms, r, x, all, &err));
    BIGNUM **low = integers_of(g, x, narrow(g)), **whole = integers_of(g, x, all);
    const BIGNUM *q = product_of(g, narrow(g));

    psi_rns_convert(r, out, beyond, x, narrow(g), g->e.work);
    BIGNUM **converted = integers_of(g, out, beyond);
    psi_rns_switch(r, out, 37, x, g->e.work);
    psi_rns_divide(r, x, beyond, narrow(g), g->e.work);
    BIGNUM **divided = integers_of(g, x, beyond);
    for (size_t c = 0; c < r->n; c++) {
        CHECK(BN_cmp(converted[c], low[c]) == 0);
        CHECK(BN_cmp(divided[c], rounded_quotient(g, whole[c], q)) == 0);
        CHECK(BN_lshift(low[c], low[c], 37));
        CHECK(distance(g, number(g, (int64_t)out[c]), rounded_quotient(g, low[c], q),
                       number(g, INT64_C(1) << 37)) <= 1);
    }
}

static BIGNUM *phase_at(const bfv_fixture *g, psi_ciphertext x, size_t c) {
    return add_product(g, integers_of_ntt(g, x.c[0])[c], integers_of_ntt(g, x.c[1]),
                       integers_of_ntt(g, g->owner.secret), c);
}

static void a_ciphertext_is_a_scaled_plaintext_and_an_error(void) {
    PSI_SCRATCH(arena);
    bfv_fixture *g = new_bfv_fixture(&arena, small, 8201);
    const uint64_t *slots = random_slots(g);
    const psi_ciphertext x = encrypted(g, slots);
    const BIGNUM *q = product_of(g, narrow(g));
    uint64_t errors = 0;
    for (const size_t *c = places; c < places + PSI_COUNT(places); c++) {
        BIGNUM *scaled = number(g, encoded(g, slots)[*c]);
        CHECK(BN_mul(scaled, scaled, q, numbers));
        const uint64_t error = distance(
            g, phase_at(g, x, *c), rounded_quotient(g, scaled, number(g, small.plain_modulus)), q);
        CHECK(error <= 21);
        errors += error;
    }
    CHECK(errors > 0);
}

static void a_plaintext_multiplies_exactly(void) {
    PSI_SCRATCH(arena);
    bfv_fixture *g = new_bfv_fixture(&arena, small, 8202);
    const psi_ciphertext x = encrypted(g, random_slots(g)), y = new_ciphertext(g);
    const int32_t *plain = encoded(g, random_slots(g));
    BIGNUM **factor = NEW(&arena, BIGNUM *, g->r->n);
    for (size_t c = 0; c < g->r->n; c++) factor[c] = number(g, 2 * (int64_t)plain[c]);
    for (size_t times = 0; times < 2; times++) psi_multiply_plain(&g->e, y, times, x, plain);
    for (size_t i = 0; i < 2; i++)
        CHECK(distance(
                  g, integers_of_ntt(g, y.c[i])[places[1 + i]],
                  add_product(g, number(g, 0), integers_of_ntt(g, x.c[i]), factor, places[1 + i]),
                  product_of(g, narrow(g))) == 0);
}

/* Under a key of zeros, relinearising only drops the third polynomial. The true key then adds that
 * times s^2 to the phase, and a little noise. */
static void a_product_is_the_rounded_tensor_and_is_relinearised(void) {
    PSI_SCRATCH(arena);
    bfv_fixture *g = new_bfv_fixture(&arena, small, 8203);
    const psi_ciphertext a = encrypted(g, random_slots(g)), b = encrypted(g, random_slots(g));
    const psi_ciphertext bare = new_ciphertext(g), whole = new_ciphertext(g),
                         zero = new_ciphertext(g);
    const BIGNUM *q = product_of(g, narrow(g));
    const psi_relin_key zeros = {{zero, zero}};
    psi_extend_basis(&g->e, a);
    psi_extend_basis(&g->e, b);
    for (size_t i = 0; i < 2; i++) {
        g->e.key = i ? &g->key : &zeros;
        psi_add_product(&g->e, a, b);
        psi_relinearise_sum(&g->e, i ? whole : bare, false);
    }
    for (size_t power = 0; power < 3; power++) {
        const size_t c = places[1 + power];
        BIGNUM *sum = number(g, 0);
        for (size_t i = power / 2; i <= psi_min(power, 1); i++)
            add_product(g, sum, integers_of_ntt(g, a.c[i]), integers_of_ntt(g, b.c[power - i]), c);
        CHECK(BN_mul_word(sum, small.plain_modulus));
        BIGNUM **ours =
            power < 2 ? integers_of_ntt(g, bare.c[power]) : integers_of(g, g->e.sum[2], narrow(g));
        CHECK(distance(g, ours[c], rounded_quotient(g, sum, q), q) == 0);
    }
    uint64_t *square = copy_of(g, g->owner.secret, 0);
    psi_rns_multiply_add(g->r, square, NULL, g->owner.secret, g->owner.secret, narrow(g));
    const BIGNUM *due = add_product(g, phase_at(g, bare, 7), integers_of(g, g->e.sum[2], narrow(g)),
                                    integers_of_ntt(g, square), 7);
    CHECK(distance(g, phase_at(g, whole, 7), due, q) < 1 << 27);
}

/* SEAL's measure: the bits left before the greatest noise is half a step. */
static int budget_of(const bfv_fixture *g, psi_ciphertext x) {
    BIGNUM *worst = number(g, 0);
    const BIGNUM *q = product_of(g, narrow(g));
    uint64_t *phase = copy_of(g, x.c[0], 0);
    psi_rns_multiply_add(g->r, phase, x.c[0], x.c[1], g->owner.secret, narrow(g));
    psi_rns_scale_add(g->r, phase, NULL, phase, (int64_t)g->r->plain.q, narrow(g));
    BIGNUM **noise = integers_of_ntt(g, phase);
    for (size_t c = 0; c < g->r->n; c++)
        if (BN_ucmp(noise[c], worst) > 0) worst = noise[c];
    return BN_num_bits(q) - BN_num_bits(worst) - 1;
}

/* `seals` are of a fresh ciphertext, of that times a plaintext, and of it squared again and again.
 */
static void check_growth(psi_bfv_params params, const int *seals, size_t count) {
    PSI_SCRATCH(arena);
    bfv_fixture *g = new_bfv_fixture(&arena, params, 8204);
    uint64_t *slots = random_slots(g);
    const psi_ciphertext x = encrypted(g, slots), y = new_ciphertext(g);
    psi_multiply_plain(&g->e, y, false, x, encoded(g, random_slots(g)));
    for (size_t i = 0; i < count; i++) {
        if (i >= 2) {
            psi_extend_basis(&g->e, x);
            psi_add_product(&g->e, x, x);
            psi_relinearise_sum(&g->e, x, false);
            for (size_t c = 0; c < g->r->n; c++) slots[c] = slots[c] * slots[c] % g->r->plain.q;
        }
        const int budget = budget_of(g, i == 1 ? y : x);
        (void)printf("n = %u: %d bits left, and in SEAL %d\n", params.degree, budget, seals[i]);
        CHECK(abs(budget - seals[i]) <= 1);
    }
    uint8_t *reply = NEW(&arena, uint8_t, (size_t)psi_reply_size(&params));
    psi_make_reply(&g->e, reply, x);
    CHECK(psi_bfv_decrypt(&g->owner, y.c[0], reply) < 0.25);
    CHECK(memcmp(y.c[0], slots, g->r->n * sizeof *slots) == 0);
}

/* Medians of five keys in Microsoft SEAL, through TenSEAL 0.3.16, with primes of the same sizes. */
static void noise_grows_as_in_seal(void) {
    check_growth(small, (int[]){61, 40, 33, 4}, 4);
    check_growth(large, (int[]){141, 114, 107, 73, 38, 3}, 6);
}

/* Pearson's statistic, which exceeds its degrees of freedom by this much once in millions. */
static void check_counts(const int32_t *values, size_t n, const double *chances, int reach) {
    double counts[2 * 21 + 1] = {0};
    double statistic = 0;
    for (size_t i = 0; i < n; i++) counts[reach + (int)fmax(-reach, fmin(reach, values[i]))]++;
    for (int i = 0; i <= 2 * reach; i++)
        statistic += pow(counts[i] - (double)n * chances[i], 2) / ((double)n * chances[i]);
    CHECK(statistic < 2 * reach + 12 * sqrt(2 * reach) + 12);
}

static void secrets_and_errors_have_their_distributions(void) {
    enum { N = 1 << 20, REACH = 12 };
    PSI_SCRATCH(arena);
    uint64_t *words = (void *)seeded_blocks(&arena, N / 2, 8205);
    int32_t *values = NEW(&arena, int32_t, N);
    double binomial[2 * REACH + 1] = {0};
    for (int heads = 0; heads <= 42; heads++)
        binomial[(int)fmax(0, fmin(2 * REACH, heads - 21 + REACH))] +=
            tgamma(43) / tgamma(heads + 1) / tgamma(43 - heads) * 0x1p-42;
    words[0] = UINT32_MAX, words[1] = ~words[0], words[2] = UINT64_MAX, words[3] = 0;
    psi_sample_error(values, words, N);
    check_counts(values, N, binomial, REACH);
    CHECK(values[0] == 21 && values[1] == -21);
    psi_sample_secret(values, words, N);
    check_counts(values, N, (double[]){1.0 / 3, 1.0 / 3, 1.0 / 3}, 1);
    CHECK(values[2] == 1 && values[3] == -1);
}

static psi_status repeat_only_the_seed(void *seed, void *out, size_t size, psi_error *err) {
    return seeded_fill(size == sizeof(psi_block) ? &(uint64_t){1} : seed, out, size, err);
}

static void the_published_seed_gives_no_secret_and_no_error(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    bfv_fixture *g = new_bfv_fixture(&arena, small, 8206);
    const psi_rng rng = {repeat_only_the_seed, &g->seed};
    const size_t size = (size_t)psi_fresh_size(&small);
    const uint64_t *slots = random_slots(g);
    uint8_t *sent = NEW(&arena, uint8_t, 2 * size);
    psi_bfv_owner owners[2];
    for (size_t i = 0; i < 2; i++)
        CHECK_OK(psi_bfv_owner_new(&owners[i], &arena, g->r, backends(), &rng, &err));
    CHECK(same_block(owners[0].seed, owners[1].seed) && owners[0].secret[0] != owners[1].secret[0]);
    owners[1].secret = owners[0].secret;
    for (size_t i = 0; i < 2; i++)
        CHECK_OK(psi_bfv_encrypt(&owners[i], sent + i * size, slots, &err));
    CHECK(memcmp(sent, sent + size, 16) != 0);
    CHECK(encrypted(g, slots).c[1][0] != encrypted(g, slots).c[1][0]);
}

int main(void) {
    numbers = BN_CTX_new();
    RUN(conversions_are_exact);
    RUN(a_ciphertext_is_a_scaled_plaintext_and_an_error);
    RUN(a_plaintext_multiplies_exactly);
    RUN(a_product_is_the_rounded_tensor_and_is_relinearised);
    RUN(noise_grows_as_in_seal);
    RUN(secrets_and_errors_have_their_distributions);
    RUN(the_published_seed_gives_no_secret_and_no_error);
    BN_CTX_free(numbers);
}
