/* Computing on ciphertexts. */
#include "bfv/bfv.h"

static psi_limbs narrow(const psi_rns *r) { return psi_first_limbs(r->narrow); }
static psi_limbs wide(const psi_rns *r) { return psi_first_limbs(r->wide); }
static psi_limbs beyond(const psi_rns *r) { return wide(r) & ~narrow(r); }

psi_status psi_ciphertext_new(psi_ciphertext *out, psi_arena *arena, const psi_rns *r, size_t limbs,
                              psi_error *err) {
    PSI_TRY(PSI_NEW(arena, out->c[0], 2 * limbs * r->n, err));
    out->c[1] = out->c[0] + limbs * r->n;
    return PSI_OK;
}

/* floor(q / t) is (q - (q mod t)) / t, and the NTT of a constant is that constant throughout. */
void psi_ciphertext_of_one(const psi_rns *r, psi_ciphertext out) {
    const uint64_t t = r->plain.q;
    for (size_t i = 0; i < r->narrow; i++) {
        const uint64_t q = r->primes[i].q;
        const uint64_t step = psi_multiply_mod(q - psi_rns_product(r, narrow(r), t) % q,
                                               psi_power_mod(t, q - 2, q), q);
        for (size_t c = 0; c < r->n; c++) out.c[0][i * r->n + c] = step;
    }
    memset(out.c[1], 0, r->narrow * r->n * sizeof(uint64_t));
}

psi_status psi_ciphertext_read(const psi_rns *r, psi_ciphertext out, size_t limbs,
                               const uint8_t **in, psi_uniform_stream *uniforms, psi_error *err) {
    for (size_t i = 0; i < limbs; i++) {
        uint64_t *limb = out.c[0] + i * r->n;
        uint64_t borrows = 0;
        *in = psi_unpack_numbers(limb, r->n, psi_limb_bits(&r->params, i), *in);
        for (size_t c = 0; c < r->n; c++) borrows |= r->primes[i].q - 1 - limb[c];
        if (borrows >> 63)
            return psi_fail(err, PSI_ERR_PEER, "the client sent a ciphertext that is not reduced");
    }
    return psi_draw_uniform(uniforms, r, out.c[1], psi_first_limbs(limbs), err);
}

psi_status psi_relin_key_read(psi_relin_key *out, psi_arena *arena, const psi_rns *r,
                              const uint8_t *in, psi_uniform_stream *uniforms, psi_error *err) {
    for (size_t i = 0; r->params.special_bits && i < r->narrow; i++) {
        PSI_TRY(psi_ciphertext_new(&out->parts[i], arena, r, r->narrow + 1, err));
        PSI_TRY(psi_ciphertext_read(r, out->parts[i], r->narrow + 1, &in, uniforms, err));
    }
    return PSI_OK;
}

psi_status psi_evaluator_new(psi_evaluator *out, psi_arena *arena, const psi_rns *r,
                             const psi_relin_key *key, psi_error *err) {
    *out = (psi_evaluator){.r = r, .key = key};
    for (size_t c = 0; c < 3; c++) PSI_TRY(PSI_NEW(arena, out->sum[c], r->wide * r->n, err));
    PSI_TRY(PSI_NEW(arena, out->poly, r->wide * r->n, err));
    PSI_TRY(PSI_NEW(arena, out->work, (r->wide + 1) * r->n, err));
    return psi_ciphertext_new(&out->switched, arena, r, r->narrow + 1, err);
}

/* A limb at a time, which stays in the cache. */
void psi_multiply_plain(psi_evaluator *e, psi_ciphertext out, bool adding, psi_ciphertext x,
                        const int32_t *plain) {
    for (size_t i = 0; i < e->r->narrow; i++) {
        psi_rns_of_small(e->r, e->poly, plain, 1U << i);
        for (size_t c = 0; c < 2; c++)
            psi_rns_multiply_add(e->r, out.c[c], adding ? out.c[c] : NULL, x.c[c], e->poly,
                                 1U << i);
    }
}

void psi_extend_basis(psi_evaluator *e, psi_ciphertext x) {
    const psi_rns *r = e->r;
    for (size_t c = 0; c < 2; c++) {
        memcpy(e->poly, x.c[c], r->narrow * r->n * sizeof *e->poly);
        psi_rns_inverse(r, e->poly, narrow(r));
        psi_rns_convert(r, x.c[c], beyond(r), e->poly, narrow(r), e->work);
        psi_rns_forward(r, x.c[c], beyond(r));
    }
}

void psi_add_product(psi_evaluator *e, psi_ciphertext a, psi_ciphertext b) {
    for (size_t i = 0; i < 2; i++) {
        for (size_t j = 0; j < 2; j++) {
            uint64_t *sum = e->sum[i + j];
            const bool begun = e->products > 0 || i > j;
            psi_rns_multiply_add(e->r, sum, begun ? sum : NULL, a.c[i], b.c[j], wide(e->r));
        }
    }
    e->products++;
}

/* Leaves t x / q, rounded, as coefficients modulo q. */
static void scale_down(psi_evaluator *e, uint64_t *x) {
    const psi_rns *r = e->r;
    psi_rns_inverse(r, x, wide(r));
    psi_rns_scale_add(r, x, NULL, x, (int64_t)r->plain.q, wide(r));
    psi_rns_divide(r, x, beyond(r), narrow(r), e->work);
    psi_rns_convert(r, x, narrow(r), x, beyond(r), e->work);
}

/* Leaves, as coefficients, a ciphertext whose phase is c2 s^2. Each limb of c2 is a digit. */
static void switch_key(psi_evaluator *e, const uint64_t *c2) {
    const psi_rns *r = e->r;
    const psi_limbs limbs = psi_first_limbs(r->narrow + 1);
    uint64_t *const *out = e->switched.c;
    for (size_t i = 0; i < r->narrow; i++) {
        memcpy(e->poly + i * r->n, c2 + i * r->n, r->n * sizeof *c2);
        psi_rns_convert(r, e->poly, limbs & ~(1U << i), c2, 1U << i, e->work);
        psi_rns_forward(r, e->poly, limbs);
        for (size_t c = 0; c < 2; c++)
            psi_rns_multiply_add(r, out[c], i > 0 ? out[c] : NULL, e->poly, e->key->parts[i].c[c],
                                 limbs);
    }
    for (size_t c = 0; c < 2; c++) {
        psi_rns_inverse(r, out[c], limbs);
        psi_rns_divide(r, out[c], narrow(r), 1U << r->narrow, e->work);
    }
}

void psi_relinearise_sum(psi_evaluator *e, psi_ciphertext out, bool adding) {
    const psi_rns *r = e->r;
    for (size_t c = 0; c < 3; c++) scale_down(e, e->sum[c]);
    switch_key(e, e->sum[2]);
    for (size_t c = 0; c < 2; c++) {
        psi_rns_scale_add(r, e->sum[c], e->sum[c], e->switched.c[c], 1, narrow(r));
        psi_rns_forward(r, e->sum[c], narrow(r));
        psi_rns_scale_add(r, out.c[c], adding ? out.c[c] : NULL, e->sum[c], 1, narrow(r));
    }
    e->products = 0;
}

void psi_make_reply(psi_evaluator *e, uint8_t *out, psi_ciphertext x) {
    const psi_rns *r = e->r;
    for (size_t c = 0; c < 2; c++) {
        const unsigned bits = psi_reply_bits(&r->params, c);
        psi_rns_inverse(r, x.c[c], narrow(r));
        psi_rns_switch(r, e->poly, bits, x.c[c], e->work);
        out = psi_pack_numbers(out, e->poly, r->n, bits);
    }
}
