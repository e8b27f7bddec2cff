/* Modulo p^2, c^(p - 1) is 1 + m N (p - 1), which is 1 - m q p. */
#include "pk/bn.h"
#include "pk/paillier.h"

enum { LANES = PSI_MP_LANES };

typedef struct job {
    psi_mp square;
    psi_batch cube; /* R^3 */
    uint8_t order[PSI_MAX_PAILLIER_SIZE / 2];
    BIGNUM *p, *factor; /* -1 / q modulo p */
    uint8_t *out;
    const uint8_t *in;
    size_t n;
} job;

typedef struct workspace {
    psi_batch powers[PSI_MAX_LOOKUP], halves[2];
    uint64_t whole[2 * PSI_MAX_MP_LIMBS * LANES];
    uint8_t bytes[LANES * PSI_MAX_PAILLIER_SIZE];
} workspace;

/* A ciphertext is its low limbs, and R times its high ones. */
static void raise_to_order(const job *j, workspace *r, const uint8_t *in, size_t lanes) {
    const psi_mp *w = &j->square;
    uint64_t *x = r->halves[0].limbs;
    for (size_t l = 0; l < lanes; l++)
        psi_mp_load(r->whole, 2 * w->modulus.limbs, l, in + l * 2 * w->size, 2 * w->size);
    psi_mp_multiply(w, x, r->whole, w->square.limbs, lanes);
    psi_mp_multiply(w, r->halves[1].limbs, r->whole + psi_batch_words(w), j->cube.limbs, lanes);
    for (size_t k = 0; k < psi_batch_words(w); k++) x[k] += r->halves[1].limbs[k];
    psi_mp_store(w, r->bytes, x, lanes);
    for (size_t l = 0; l < lanes; l++)
        psi_mp_load(x, w->modulus.limbs, l, r->bytes + l * w->size, w->size);
    psi_mp_power(w, x, (psi_exponents){j->order, w->size / 2, 0}, lanes, (void *)r->powers);
    psi_mp_multiply(w, x, x, w->unit.limbs, lanes);
    psi_mp_store(w, r->bytes, x, lanes);
}

static psi_status decrypt_batches(void *context, psi_slice slice, psi_error *err) {
    PSI_SCRATCH(scratch);
    const job *j = context;
    const size_t size = j->square.size;
    BN_CTX *ctx;
    BIGNUM *x;
    workspace *r;
    PSI_TRY(PSI_NEW(&scratch, r, 1, err));
    PSI_TRY(PSI_NEW_NUMBERS(&ctx, &scratch, err, &x));
    for (size_t i = slice.begin * LANES; i < psi_min(slice.end * LANES, j->n); i++) {
        PSI_TRY(psi_check_stop(err));
        if (i % LANES == 0)
            raise_to_order(j, r, j->in + i * 2 * size, (size_t)psi_min(LANES, j->n - i));
        const bool ok = BN_bin2bn(r->bytes + i % LANES * size, (int)size, x) &&
                        BN_div(x, NULL, x, j->p, ctx) && BN_mod_mul(x, x, j->factor, j->p, ctx) &&
                        BN_bn2binpad(x, j->out + i * (size / 2), (int)size / 2) > 0;
        PSI_TRY(PSI_OPENSSL(ok, "decrypt", err));
    }
    return PSI_OK;
}

psi_status psi_paillier_decrypt_vartime(const psi_backend *be, psi_pool *pool,
                                        const psi_paillier_secret *secret, size_t size,
                                        uint8_t *out, const uint8_t *ciphertexts, size_t n,
                                        psi_error *err) {
    PSI_SCRATCH(scratch);
    const int half = (int)size / 2;
    BN_CTX *ctx;
    BIGNUM *x;
    job *j;
    PSI_TRY(PSI_NEW(&scratch, j, 1, err));
    j->out = out;
    j->in = ciphertexts;
    j->n = n;
    PSI_TRY(PSI_NEW_NUMBERS(&ctx, &scratch, err, &x, &j->p, &j->factor));
    const bool ok = BN_bin2bn(secret->primes[0], half, j->p) &&
                    BN_bin2bn(secret->primes[1], half, x) &&
                    BN_mod_inverse(j->factor, x, j->p, ctx) && BN_sub(j->factor, j->p, j->factor) &&
                    BN_sub(x, j->p, BN_value_one()) && BN_bn2binpad(x, j->order, half) == half &&
                    BN_sqr(x, j->p, ctx);
    PSI_TRY(PSI_OPENSSL(ok, "prepare a Paillier key", err));
    PSI_TRY(psi_mp_init(&j->square, be, x, size, ctx, err));
    psi_mp_multiply(&j->square, j->cube.limbs, j->square.square.limbs, j->square.square.limbs,
                    LANES);
    return psi_parallel(pool, (size_t)psi_ceil_div(n, LANES), decrypt_batches, j, err);
}
