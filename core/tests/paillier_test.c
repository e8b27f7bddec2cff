/* Paillier's keys, encryption and operations against the textbook's. */
#include "session/machine.h"
#include "tests/textbook.h"
#include "tests/windows.h"

static psi_arena arena;
static uint64_t seed = 9100;
static psi_paillier_secret secret;
static uint8_t modulus[PSI_MAX_PAILLIER_SIZE];
static textbook book;

static void make_key(size_t size) {
    psi_error err;
    const psi_rng rng = seeded_rng(&seed);
    CHECK_OK(psi_paillier_key_vartime(&secret, modulus, size, &rng, &err));
    book = textbook_of(&arena, &secret, size);
    CHECK(BN_cmp(book.n, number(&book, modulus, size)) == 0 &&
          BN_num_bits(book.n) == 8 * (int)size);
}

static uint8_t *encrypted(const psi_backend *be, const uint8_t *bits, size_t n) {
    psi_error err;
    psi_encrypter *e;
    const psi_rng rng = seeded_rng(&seed);
    uint8_t *out = NEW(&arena, uint8_t, n * 2 * book.size);
    CHECK_OK(psi_encrypter_new(&e, &arena, be, &secret, book.size, &err));
    CHECK_OK(psi_paillier_encrypt(e, new_pool(&arena, 2), &rng, out, bits, n, &err));
    return out;
}

/* r z + y, as a server computes it. Eleven is a batch and a part of one. */
static void check_operations(const psi_backend *be) {
    enum { N = 11, LANES = 3 };
    static const uint8_t bits[N] = {1, 0, 1, 1, 0, 0, 1, 0, 1, 0, 1};
    const size_t size = book.size;
    psi_error err;
    psi_paillier_public *key;
    CONTEXT("%s, %zu bits", be->name, 8 * size);
    uint8_t *c = encrypted(be, bits, N);
    for (size_t i = 0; i < N; i++)
        CHECK(BN_is_word(plaintext_of(&book, c + i * 2 * size), bits[i]));

    CHECK_OK(psi_paillier_public_new(&key, &arena, be, modulus, size, &err));
    const psi_mp *w = &key->square;
    const psi_block *y = seeded_blocks(&arena, LANES, seed);
    uint8_t *r = NEW(&arena, uint8_t, 2 * LANES * size);
    psi_batch *x = NEW(&arena, psi_batch, 2 + PSI_MAX_LOOKUP);
    const psi_rng rng = seeded_rng(&seed);
    CHECK_OK(psi_draw_below(&rng, r, modulus, size, 2 * LANES, &err));
    for (size_t l = 0; l < LANES; l++)
        psi_mp_load(x->limbs, w->modulus.limbs, l, c + l * w->size, w->size);
    psi_mp_multiply(w, x->limbs, x->limbs, w->square.limbs, LANES);
    psi_mp_power(w, x->limbs, (psi_exponents){r, size, size}, LANES, (void *)&x[2]);
    psi_paillier_add(key, x->limbs, y, LANES);
    psi_paillier_zeros(key, x[1].limbs, r + LANES * size, LANES, (void *)&x[2]);
    psi_mp_multiply(w, x->limbs, x->limbs, x[1].limbs, LANES);
    psi_mp_multiply(w, x->limbs, x->limbs, w->unit.limbs, LANES);
    uint8_t *replies = NEW(&arena, uint8_t, LANES * w->size);
    uint8_t *halves = NEW(&arena, uint8_t, LANES * size / 2);
    psi_mp_store(w, replies, x->limbs, LANES);
    CHECK_OK(psi_paillier_decrypt_vartime(be, new_pool(&arena, 1), &secret, size, halves, replies,
                                          LANES, &err));

    for (size_t l = 0; l < LANES; l++) {
        BN_CTX *t = book.temporaries;
        BIGNUM *reply = number(&book, c + l * w->size, w->size);
        BIGNUM *term = number(&book, &y[l], sizeof *y);
        BIGNUM *zero = number(&book, r + (LANES + l) * size, size);
        CHECK(BN_mod_exp(reply, reply, number(&book, r + l * size, size), book.square, t) &&
              BN_mul(term, term, book.n, t) && BN_add_word(term, 1) &&
              BN_mod_mul(reply, reply, term, book.square, t) &&
              BN_mod_exp(zero, zero, book.n, book.square, t) &&
              BN_mod_mul(reply, reply, zero, book.square, t));
        CHECK(BN_cmp(reply, number(&book, replies + l * w->size, w->size)) == 0);
        CHECK(BN_mod(term, plaintext_of(&book, replies + l * w->size), book.primes[0], t));
        CHECK(BN_cmp(term, number(&book, halves + l * size / 2, size / 2)) == 0);
    }
}

static void every_size_and_back_end_agrees_with_the_textbook(void) {
    for (size_t size = psi_cpu_is_emulated() ? 128 : 384; size > 0; size -= 128) {
        make_key(size);
        for (const psi_backend *be = backends(); be->name; be++)
            if (be == backends() || be->ntt != be[-1].ntt) check_operations(be);
    }
}

/* Of the subgroups that a base could lie in, only those of a small index are at all likely. */
static void the_primes_are_prime_and_the_bases_generate(void) {
    for (size_t i = 0; i < 2; i++) {
        BN_CTX *t = book.temporaries;
        const BIGNUM *p = book.primes[i];
        const BIGNUM *g = number(&book, secret.generators[i], book.size / 2);
        BIGNUM *x = new_number(&book);
        CHECK(BN_check_prime(p, t, NULL) == 1);
        for (BN_ULONG d = 2; d < 1 << 16; d++) {
            CHECK(BN_sub(x, p, BN_value_one()));
            if (BN_div_word(x, d) == 0) CHECK(BN_mod_exp(x, g, x, p, t) && !BN_is_one(x));
        }
    }
}

static void every_cell_has_randomness_of_its_own_from_the_whole_group(void) {
    enum { N = 40 };
    const uint8_t *c = encrypted(backends(), (uint8_t[N]){0}, N);
    unsigned characters = 0;
    for (size_t i = 0; i < N; i++) characters |= 1U << character_of(&book, c + i * 2 * book.size);
    CHECK(characters == 15);
    CHECK(count_repeated_blocks((span){c, book.size * 2 * N}) == 0);
}

static void draws_are_uniform_below_their_bound(void) {
    enum { N = 30000 };
    psi_error err;
    const psi_rng rng = seeded_rng(&seed);
    uint8_t *x = NEW(&arena, uint8_t, 2 * N);
    size_t thirds[4] = {0};
    CHECK_OK(psi_draw_below(&rng, x, (uint8_t[]){0xc0, 0}, 2, N, &err));
    for (size_t i = 0; i < N; i++) thirds[x[2 * i] >> 6]++;
    for (size_t i = 0; i < 3; i++) CHECK(thirds[i] > 9600 && thirds[i] < 10400);
    CHECK(thirds[3] == 0);
}

/* Too slow for the sanitizers, in `make test`. */
int main(void) {
    RUN(every_size_and_back_end_agrees_with_the_textbook);
    RUN(the_primes_are_prime_and_the_bases_generate);
    RUN(every_cell_has_randomness_of_its_own_from_the_whole_group);
    RUN(draws_are_uniform_below_their_bound);
    psi_arena_release(&arena);
}
