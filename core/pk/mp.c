#include "pk/mp.h"

#include "base/hash.h"
#include "base/secret.h"

enum { LANES = PSI_MP_LANES, MAX_SIZE = PSI_MAX_MP_LIMBS * PSI_MP_BITS / 8 };
static const uint64_t mask = (UINT64_C(1) << PSI_MP_BITS) - 1;

void psi_mp_load(uint64_t *batch, size_t limbs, size_t lane, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < limbs; i++)
        batch[i * LANES + lane] = psi_bits_at(bytes, size, i * PSI_MP_BITS, PSI_MP_BITS);
}

psi_status psi_mp_broadcast(const psi_mp *w, uint64_t *batch, const BIGNUM *x, psi_error *err) {
    uint8_t bytes[MAX_SIZE];
    PSI_TRY(PSI_OPENSSL(BN_bn2binpad(x, bytes, (int)w->size) > 0, "store a number", err));
    for (size_t l = 0; l < LANES; l++) psi_mp_load(batch, w->modulus.limbs, l, bytes, w->size);
    psi_wipe(bytes, w->size);
    return PSI_OK;
}

psi_status psi_mp_init(psi_mp *w, const psi_backend *be, const BIGNUM *modulus, size_t size,
                       BN_CTX *ctx, psi_error *err) {
    psi_mp_modulus *m = &w->modulus;
    w->size = size;
    m->limbs = (size_t)psi_ceil_div(8 * size + 4, PSI_MP_BITS);
    PSI_TRY(psi_ntt_kernels_of(&w->k, be, err));
    PSI_TRY(psi_mp_broadcast(w, w->square.limbs, modulus, err));
    for (size_t i = 0; i < m->limbs; i++) m->value[i] = w->square.limbs[i * LANES];
    m->factor = psi_montgomery_factor(m->value[0]);

    BIGNUM *square = BN_CTX_get(ctx);
    PSI_TRY(PSI_OPENSSL(square && BN_set_word(square, 0) &&
                            BN_set_bit(square, (int)(2 * m->limbs * PSI_MP_BITS)) &&
                            BN_mod(square, square, modulus, ctx),
                        "reduce a number", err));
    PSI_TRY(psi_mp_broadcast(w, w->square.limbs, square, err));
    PSI_TRY(psi_mp_broadcast(w, w->unit.limbs, BN_value_one(), err));
    psi_mp_multiply(w, w->one.limbs, w->square.limbs, w->unit.limbs, LANES);
    return PSI_OK;
}

/* Also brings every limb into range. */
static void subtract_if_above(const psi_mp_modulus *m, uint64_t *x, int64_t times) {
    int64_t carry = 0;
    for (size_t i = 0; i < m->limbs; i++)
        carry = (carry + (int64_t)x[i] - times * (int64_t)m->value[i]) >> PSI_MP_BITS;
    const uint64_t above = ~psi_ct_mask((uint64_t)carry >> 63);
    carry = 0;
    for (size_t i = 0; i < m->limbs; i++, carry >>= PSI_MP_BITS) {
        carry += (int64_t)x[i] - times * (int64_t)(m->value[i] & above);
        x[i] = (uint64_t)carry & mask;
    }
}

void psi_mp_store(const psi_mp *w, uint8_t *bytes, const uint64_t *batch, size_t lanes) {
    uint64_t x[PSI_MAX_MP_LIMBS + 1] = {0};
    for (size_t l = 0; l < lanes; l++, bytes += w->size) {
        for (size_t i = 0; i < w->modulus.limbs; i++) x[i] = batch[i * LANES + l];
        subtract_if_above(&w->modulus, x, 2);
        subtract_if_above(&w->modulus, x, 1);
        for (size_t b = 0; b < w->size; b++) {
            const size_t i = 8 * b / PSI_MP_BITS;
            const size_t shift = 8 * b % PSI_MP_BITS;
            bytes[w->size - 1 - b] = (uint8_t)(x[i] >> shift | x[i + 1] << (PSI_MP_BITS - shift));
        }
    }
    psi_wipe(x, sizeof x);
}

static size_t windows_in(size_t size) { return (size_t)psi_ceil_div(8 * size, PSI_WINDOW_BITS); }

static void lookup_window(const psi_mp *w, uint64_t *out, psi_mp_table table, psi_exponents e,
                          size_t window, size_t lanes) {
    uint64_t indices[LANES] = {0};
    for (size_t l = 0; l < lanes; l++)
        indices[l] =
            psi_bits_at(e.bytes + l * e.step, e.size, window * PSI_WINDOW_BITS, PSI_WINDOW_BITS);
    w->k->lookup(out, table, indices, lanes);
}

static void list_powers(const psi_mp *w, uint64_t *out, const uint64_t *x, size_t lanes) {
    const size_t words = psi_batch_words(w);
    memcpy(out, w->one.limbs, words * sizeof *out);
    for (size_t i = 1; i < PSI_MAX_LOOKUP; i++, out += words)
        psi_mp_multiply(w, out + words, out, x, lanes);
}

void psi_mp_power(const psi_mp *w, uint64_t *x, psi_exponents e, size_t lanes, uint64_t *scratch) {
    const psi_mp_table table = {scratch, PSI_MAX_LOOKUP, w->modulus.limbs, false};
    size_t window = windows_in(e.size) - 1;
    psi_batch term;
    list_powers(w, scratch, x, lanes);
    lookup_window(w, x, table, e, window, lanes);
    while (window-- > 0) {
        for (size_t i = 0; i < PSI_WINDOW_BITS; i++) psi_mp_multiply(w, x, x, x, lanes);
        lookup_window(w, term.limbs, table, e, window, lanes);
        psi_mp_multiply(w, x, x, term.limbs, lanes);
    }
    psi_wipe(&term, sizeof term);
}

psi_status psi_fixed_base_new(psi_fixed_base *out, psi_arena *arena, const psi_mp *w,
                              const uint64_t *base, size_t size, psi_error *err) {
    PSI_SCRATCH(scratch);
    const size_t limbs = w->modulus.limbs;
    const size_t each = PSI_MAX_LOOKUP * limbs;
    psi_batch *batches; /* the next window's base; those of eight windows; their powers */
    out->windows = windows_in(size);
    PSI_TRY(PSI_NEW(arena, out->entries, (out->windows + LANES) * each, err));
    PSI_TRY(PSI_NEW(&scratch, batches, 2 + PSI_MAX_LOOKUP, err));
    uint64_t *next = memcpy(batches[0].limbs, base, psi_batch_words(w) * sizeof *base);
    const uint64_t *powers = (const void *)&batches[2];
    for (size_t first = 0; first < out->windows; first += LANES) {
        for (size_t l = 0; l < LANES; l++) {
            for (size_t i = 0; i < limbs; i++) batches[1].limbs[i * LANES + l] = next[i * LANES];
            for (size_t i = 0; i < PSI_WINDOW_BITS; i++) psi_mp_multiply(w, next, next, next, 1);
        }
        list_powers(w, (void *)&batches[2], batches[1].limbs, LANES);
        for (size_t l = 0; l < LANES; l++)
            for (size_t i = 0; i < each; i++)
                out->entries[(first + l) * each + i] = powers[i * LANES + l];
    }
    return PSI_OK;
}

/* Every batch takes a window in turn, while its entries are in the cache. */
void psi_fixed_power(const psi_mp *w, const psi_fixed_base *base, psi_batch *out, psi_exponents e,
                     size_t n) {
    psi_mp_table table = {base->entries, PSI_MAX_LOOKUP, w->modulus.limbs, true};
    psi_batch term;
    for (size_t window = 0; window < base->windows; window++) {
        for (size_t first = 0; first < n; first += LANES) {
            const size_t lanes = (size_t)psi_min(LANES, n - first);
            const psi_exponents these = {e.bytes + first * e.step, e.size, e.step};
            uint64_t *x = out[first / LANES].limbs;
            lookup_window(w, window > 0 ? term.limbs : x, table, these, window, lanes);
            if (window > 0) psi_mp_multiply(w, x, x, term.limbs, lanes);
        }
        table.entries += table.count * table.limbs;
    }
    psi_wipe(&term, sizeof term);
}

/* By rejection, which tells nothing of the numbers that are kept. */
psi_status psi_draw_below(const psi_rng *rng, uint8_t *out, const uint8_t *bound, size_t size,
                          size_t n, psi_error *err) {
    for (size_t kept = 0; kept < n;) {
        PSI_TRY(psi_random(rng, out + kept * size, (n - kept) * size, err));
        for (size_t i = kept; i < n; i++)
            if (psi_is_below(out + i * size, bound, size))
                memmove(out + kept++ * size, out + i * size, size);
    }
    return PSI_OK;
}
