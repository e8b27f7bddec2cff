/* Keys, encryption and decryption. */
#include "base/secret.h"
#include "bfv/bfv.h"

static psi_status draw_small(psi_bfv_owner *o, uint64_t *out, psi_limbs limbs,
                             void (*params)(int32_t *, const uint64_t *, size_t), psi_error *err) {
    PSI_TRY(psi_random(o->rng, out, o->r->n * sizeof *out, err));
    params(o->small, out, o->r->n);
    psi_rns_of_small(o->r, out, o->small, limbs);
    return PSI_OK;
}

psi_status psi_bfv_owner_new(psi_bfv_owner *out, psi_arena *arena, const psi_rns *r,
                             const psi_backend *be, const psi_rng *rng, psi_error *err) {
    *out = (psi_bfv_owner){.r = r, .rng = rng};
    PSI_TRY(PSI_NEW(arena, out->secret, r->wide * r->n, err));
    PSI_TRY(PSI_NEW(arena, out->body, (r->narrow + 1) * r->n, err));
    PSI_TRY(PSI_NEW(arena, out->other, (r->narrow + 1) * r->n, err));
    PSI_TRY(PSI_NEW(arena, out->small, r->n, err));
    PSI_TRY(psi_random(rng, &out->seed, sizeof out->seed, err));
    PSI_TRY(psi_uniform_stream_open(&out->uniforms, arena, be, out->seed, err));
    return draw_small(out, out->secret, psi_first_limbs(r->wide), psi_sample_secret, err);
}

/* Writes c0 = body + e - c1 s. */
static psi_status encrypt_body(psi_bfv_owner *o, uint8_t **out, size_t count, psi_error *err) {
    const psi_rns *r = o->r;
    const psi_limbs limbs = psi_first_limbs(count);
    PSI_TRY(draw_small(o, o->other, limbs, psi_sample_error, err));
    psi_rns_scale_add(r, o->body, o->body, o->other, 1, limbs);
    PSI_TRY(psi_draw_uniform(&o->uniforms, r, o->other, limbs, err));
    psi_rns_multiply_add(r, o->other, NULL, o->other, o->secret, limbs);
    psi_rns_scale_add(r, o->body, o->body, o->other, -1, limbs);
    for (size_t i = 0; i < count; i++)
        *out = psi_pack_numbers(*out, o->body + i * r->n, r->n, psi_limb_bits(&r->params, i));
    return PSI_OK;
}

/* Part i holds the special prime times s^2 in limb i, and zero in the others. */
psi_status psi_make_relin_key(psi_bfv_owner *o, uint8_t *out, psi_error *err) {
    const psi_rns *r = o->r;
    for (size_t i = 0; r->params.special_bits && i < r->narrow; i++) {
        memset(o->body, 0, (r->narrow + 1) * r->n * sizeof *o->body);
        psi_rns_multiply_add(r, o->body, NULL, o->secret, o->secret, 1U << i);
        psi_rns_scale_add(r, o->body, NULL, o->body, (int64_t)r->primes[r->narrow].q, 1U << i);
        PSI_TRY(encrypt_body(o, &out, r->narrow + 1, err));
    }
    return PSI_OK;
}

/* q m / t rounds to (q m + u) / t, where u is the least residue of -q m modulo t. Modulo q, that
 * is u / t. */
psi_status psi_bfv_encrypt(psi_bfv_owner *o, uint8_t *out, const uint64_t *slots, psi_error *err) {
    const psi_rns *r = o->r;
    const psi_limbs limbs = psi_first_limbs(r->narrow);
    const uint64_t t = r->plain.q;
    r->k->scale_add(&r->plain, o->other, NULL, slots,
                    psi_factor_of(t - psi_rns_product(r, limbs, t), t));
    psi_encode_slots(r, o->small, o->other);
    psi_rns_of_small(r, o->body, o->small, limbs);
    PSI_EACH_LIMB(i, limbs) {
        const uint64_t q = r->primes[i].q;
        psi_rns_scale_add(r, o->body, NULL, o->body, (int64_t)psi_power_mod(t, q - 2, q), 1U << i);
    }
    return encrypt_body(o, &out, r->narrow, err);
}

/* c1 s is far smaller than the last prime, so its residue there gives it exactly. */
static void multiply_by_secret(const psi_bfv_owner *o, uint64_t *c1, unsigned bits) {
    const psi_rns *r = o->r;
    const psi_prime *p = &r->primes[r->wide - 1];
    for (size_t i = 0; i < r->n; i++)
        c1[i] += (p->q - (UINT64_C(1) << bits)) & psi_ct_mask((unsigned)(c1[i] >> (bits - 1)));
    r->k->forward(p, c1);
    r->k->multiply_add(p, c1, NULL, c1, o->secret + (r->wide - 1) * r->n, r->n, r->n);
    r->k->inverse(p, c1);
    for (size_t i = 0; i < r->n; i++) c1[i] -= p->q & psi_ct_mask((p->q / 2 - c1[i]) >> 63);
}

double psi_bfv_decrypt(psi_bfv_owner *o, uint64_t *slots, const uint8_t *reply) {
    const psi_rns *r = o->r;
    const unsigned coarse = psi_reply_bits(&r->params, 0);
    const unsigned bits = psi_reply_bits(&r->params, 1);
    const uint64_t step = UINT64_C(1) << bits;
    uint64_t worst = 0;
    (void)psi_unpack_numbers(o->body, r->n, bits, psi_unpack_numbers(slots, r->n, coarse, reply));
    multiply_by_secret(o, o->body, bits);
    for (size_t i = 0; i < r->n; i++) {
        const uint64_t scaled =
            (((slots[i] << (bits - coarse)) + o->body[i]) & (step - 1)) * r->plain.q;
        slots[i] = (scaled + step / 2) >> bits;
        const uint64_t noise = scaled - (slots[i] << bits);
        const uint64_t sign = psi_ct_mask(noise >> 63);
        const uint64_t size = (noise ^ sign) - sign;
        worst ^= (worst ^ size) & psi_ct_mask((worst - size) >> 63);
    }
    r->k->scale_add(&r->plain, slots, NULL, slots, psi_factor_of(1, r->plain.q)); /* t is 0 */
    r->k->forward(&r->plain, slots);
    return (double)(int64_t)worst / (double)step;
}
