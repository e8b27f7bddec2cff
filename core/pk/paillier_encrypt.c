/* Encrypting with the secret key. Modulo p^2, r^N is a uniform element of the cyclic group of order
 * p - 1. So it is a fixed generator to a uniform exponent of full length, and likewise modulo q^2.
 * The Chinese remainder theorem joins the two. */
#include "pk/bn.h"
#include "pk/paillier.h"

enum { LANES = PSI_MP_LANES, GROUP = 4 * LANES, DRAWN_AT_ONCE = 1 << 13 };

typedef struct half {
    psi_mp square;
    psi_fixed_base base;
    uint8_t order[PSI_MAX_PAILLIER_SIZE / 2];
    /* For each plaintext: what takes a residue here to its share of the ciphertext. */
    uint64_t lifts[2 * PSI_MAX_MP_LIMBS];
} half;

struct psi_encrypter {
    size_t size;
    psi_mp square;
    half halves[2];
};

typedef struct setup {
    BN_CTX *ctx;
    BIGNUM *primes[2], *squares[2], *n, *n_square, *x, *y;
    psi_batch *batch;
} setup;

/* The lift is 1 modulo this half's square and 0 modulo the other's. It also divides by this half's
 * R, and holds the R that its product will divide by. */
static psi_status make_lifts(psi_encrypter *e, const setup *s, size_t i, psi_error *err) {
    half *h = &e->halves[i];
    const size_t limbs = e->square.modulus.limbs;
    const int shift = (int)((limbs - h->square.modulus.limbs) * PSI_MP_BITS);
    bool ok = BN_mod_inverse(s->x, s->squares[!i], s->squares[i], s->ctx) &&
              BN_mul(s->x, s->x, s->squares[!i], s->ctx) && BN_lshift(s->x, s->x, shift) &&
              BN_set_word(s->y, 1);
    for (size_t bit = 0; bit < 2; bit++) {
        ok = ok && BN_mod_mul(s->x, s->x, s->y, s->n_square, s->ctx) && BN_add(s->y, s->y, s->n);
        PSI_TRY(PSI_OPENSSL(ok, "prepare a Paillier key", err));
        PSI_TRY(psi_mp_broadcast(&e->square, s->batch->limbs, s->x, err));
        for (size_t k = 0; k < limbs; k++) h->lifts[bit * limbs + k] = s->batch->limbs[k * LANES];
    }
    return PSI_OK;
}

static psi_status make_half(psi_encrypter *e, psi_arena *arena, const setup *s, size_t i,
                            const uint8_t *generator, psi_error *err) {
    half *h = &e->halves[i];
    const int size = (int)e->size / 2;
    const bool ok =
        BN_sub(s->x, s->primes[i], BN_value_one()) && BN_bn2binpad(s->x, h->order, size) == size &&
        BN_bin2bn(generator, size, s->x) &&
        BN_mod_exp_mont_consttime(s->x, s->x, s->primes[i], s->squares[i], s->ctx, NULL);
    PSI_TRY(PSI_OPENSSL(ok, "prepare a Paillier key", err));
    PSI_TRY(psi_mp_broadcast(&h->square, s->batch->limbs, s->x, err));
    psi_mp_multiply(&h->square, s->batch->limbs, s->batch->limbs, h->square.square.limbs, 1);
    PSI_TRY(psi_fixed_base_new(&h->base, arena, &h->square, s->batch->limbs, e->size / 2, err));
    return make_lifts(e, s, i, err);
}

psi_status psi_encrypter_new(psi_encrypter **out, psi_arena *arena, const psi_backend *be,
                             const psi_paillier_secret *secret, size_t size, psi_error *err) {
    PSI_SCRATCH(scratch);
    setup s;
    PSI_TRY(PSI_NEW(arena, *out, 1, err));
    psi_encrypter *e = *out;
    e->size = size;
    PSI_TRY(PSI_NEW(&scratch, s.batch, 1, err));
    PSI_TRY(PSI_NEW_NUMBERS(&s.ctx, &scratch, err, &s.primes[0], &s.primes[1], &s.squares[0],
                            &s.squares[1], &s.n, &s.n_square, &s.x, &s.y));
    for (size_t i = 0; i < 2; i++) {
        PSI_TRY(PSI_OPENSSL(BN_bin2bn(secret->primes[i], (int)size / 2, s.primes[i]) &&
                                BN_sqr(s.squares[i], s.primes[i], s.ctx),
                            "prepare a Paillier key", err));
        PSI_TRY(psi_mp_init(&e->halves[i].square, be, s.squares[i], size, s.ctx, err));
    }
    PSI_TRY(
        PSI_OPENSSL(BN_mul(s.n, s.primes[0], s.primes[1], s.ctx) && BN_sqr(s.n_square, s.n, s.ctx),
                    "prepare a Paillier key", err));
    PSI_TRY(psi_mp_init(&e->square, be, s.n_square, 2 * size, s.ctx, err));
    for (size_t i = 0; i < 2; i++) PSI_TRY(make_half(e, arena, &s, i, secret->generators[i], err));
    return PSI_OK;
}

typedef struct job {
    const psi_encrypter *e;
    uint8_t *out, *exponents[2];
    const uint8_t *bits;
    size_t n;
} job;

/* A half's limbs past its own stay zero, so its residues are numbers modulo N^2 as they are. */
typedef struct workspace {
    psi_batch powers[2][GROUP / LANES], shares[2];
} workspace;

static void crt_combine(const job *j, workspace *r, size_t batch, size_t first, size_t lanes) {
    const psi_mp *square = &j->e->square;
    uint64_t indices[LANES] = {0};
    for (size_t l = 0; l < lanes; l++) indices[l] = j->bits[first + l];
    for (size_t i = 0; i < 2; i++) {
        uint64_t *share = r->shares[i].limbs;
        square->k->lookup(share,
                          (psi_mp_table){j->e->halves[i].lifts, 2, square->modulus.limbs, true},
                          indices, lanes);
        psi_mp_multiply(square, share, share, r->powers[i][batch].limbs, lanes);
    }
    for (size_t k = 0; k < psi_batch_words(square); k++)
        r->shares[0].limbs[k] += r->shares[1].limbs[k];
    psi_mp_store(square, j->out + first * square->size, r->shares[0].limbs, lanes);
}

static psi_status encrypt_batches(void *context, psi_slice slice, psi_error *err) {
    PSI_SCRATCH(scratch);
    const job *j = context;
    const size_t size = j->e->size / 2;
    const size_t end = (size_t)psi_min(slice.end * LANES, j->n);
    workspace *r;
    PSI_TRY(PSI_NEW(&scratch, r, 1, err));
    for (size_t first = slice.begin * LANES; first < end; first += GROUP) {
        PSI_TRY(psi_check_stop(err));
        const size_t n = (size_t)psi_min(GROUP, end - first);
        for (size_t i = 0; i < 2; i++)
            psi_fixed_power(&j->e->halves[i].square, &j->e->halves[i].base, r->powers[i],
                            (psi_exponents){j->exponents[i] + first * size, size, size}, n);
        for (size_t done = 0; done < n; done += LANES)
            crt_combine(j, r, done / LANES, first + done, (size_t)psi_min(LANES, n - done));
    }
    return PSI_OK;
}

psi_status psi_paillier_encrypt(const psi_encrypter *e, psi_pool *pool, const psi_rng *rng,
                                uint8_t *out, const uint8_t *bits, size_t n, psi_error *err) {
    PSI_SCRATCH(scratch);
    job j = {.e = e};
    for (size_t i = 0; i < 2; i++)
        PSI_TRY(PSI_NEW(&scratch, j.exponents[i], psi_min(n, DRAWN_AT_ONCE) * (e->size / 2), err));
    for (size_t done = 0; done < n; done += j.n) {
        j.n = (size_t)psi_min(DRAWN_AT_ONCE, n - done);
        j.out = out + done * 2 * e->size;
        j.bits = bits + done;
        for (size_t i = 0; i < 2; i++)
            PSI_TRY(psi_draw_below(rng, j.exponents[i], e->halves[i].order, e->size / 2, j.n, err));
        PSI_TRY(psi_parallel(pool, (size_t)psi_ceil_div(j.n, LANES), encrypt_batches, &j, err));
    }
    return PSI_OK;
}
