/* P-256 against the key exchange in RFC 5903, section 8.1, and against bad points. */
#include "pk/p256.h"
#include "tests/fixtures.h"

static const char i_hex[] = "C88F01F510D9AC3F70A292DAA2316DE544E9AAB8AFE84049C62A9C57862D1433";
static const char r_hex[] = "C6EF9C5D78AE012A011164ACB397CE2088685D8F06BF9BE0B283AB46476BEE53";
static const char gi_hex[] = "04DAD0B65394221CF9B051E1FECA5787D098DFE637FC90B9EF945D0C3772581180"
                             "5271A0461CDB8252D61F1C456FA3E59AB1F45B33ACCF5F58389E0577B8990BB3";
static const char gr_hex[] = "04D12DFB5289C8D4F81208B70270398C342296970A0BCCB74C736FC7554494BF63"
                             "56FBF3CA366CC23E8157854C13C58D6AAC23F046ADA30F8353E74F33039872AB";
static const char gir_hex[] = "04D6840F6B42F6EDAFD13116E0E12565202FEF8E9ECE7DCE03812464D04B9442DE"
                              "522BDE0AF0D8585B8DEF9C183B5AE38F50235206A8674ECB5D98EDB20EB153A2";
static const char order_hex[] = "FFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551";

static const psi_backend *be;
static psi_affine p[2];

static psi_point_bytes point_bytes(const char *hex) {
    psi_point_bytes bytes;
    from_hex(&bytes, sizeof bytes, hex);
    return bytes;
}

static bool same_point(const psi_affine *point, psi_point_bytes expected) {
    psi_point_bytes bytes;
    psi_point_encode(&bytes, point);
    return memcmp(&bytes, &expected, sizeof bytes) == 0;
}

static void check_exchange(const char *secret, const char *ours, const char *theirs) {
    psi_error err;
    psi_scalar k;
    const psi_point_bytes received = point_bytes(theirs);
    from_hex(&k, sizeof k, secret);
    CHECK_OK(psi_points_multiply(be, &p[0], NULL, &k, 0, 1, &err));
    CHECK(same_point(&p[0], point_bytes(ours)));
    CHECK_OK(psi_point_decode(&p[1], &received, &err));
    CHECK_OK(psi_points_multiply(be, &p[0], &p[1], &k, 0, 1, &err));
    CHECK(same_point(&p[0], point_bytes(gir_hex)));
}

static void the_published_exchange(void) {
    check_exchange(i_hex, gi_hex, gr_hex);
    check_exchange(r_hex, gr_hex, gi_hex);
}

/* More than share an inversion. Point i is (i + 1) G, and is taken from point 2 i + 1. */
static void subtraction_and_the_identity(void) {
    enum { N = 66 };
    psi_error err;
    psi_scalar k[2 * N];
    psi_affine multiples[2 * N];
    psi_affine out[N];
    for (size_t i = 0; i < PSI_COUNT(k); i++) k[i] = (psi_scalar){.bytes[31] = (uint8_t)(i + 1)};
    CHECK_OK(psi_points_multiply(be, multiples, NULL, k, 1, PSI_COUNT(k), &err));
    CHECK_OK(psi_points_subtract(out, multiples + 1, 2, multiples, N, &err));
    CHECK(memcmp(out, multiples, sizeof out) == 0);
    CHECK_OK(psi_points_subtract(out, multiples + N, 0, out, N, &err));
    for (size_t i = 0; i < N; i++) CHECK(memcmp(&out[i], &multiples[N - 1 - i], sizeof *out) == 0);
    for (size_t i = 0; i < N; i += N - 1)
        CHECK_FAILS(psi_points_subtract(out, multiples + i, 0, multiples, N, &err), PSI_ERR_PEER,
                    "degenerate");

    /* G - -G is a doubling. */
    from_hex(k, sizeof *k, order_hex);
    k->bytes[31]--;
    CHECK_OK(psi_points_multiply(be, out, NULL, k, 0, 1, &err));
    CHECK_OK(psi_points_subtract(out, multiples, 0, out, 1, &err));
    CHECK(memcmp(out, &multiples[1], sizeof *out) == 0);
}

static void check_refused(psi_point_bytes bytes) {
    psi_error err;
    CHECK_FAILS(psi_point_decode(&p[0], &bytes, &err), PSI_ERR_PEER, "not on the curve");
}

static void bad_points_are_refused(void) {
    for (size_t bit = 0; bit < 8 * sizeof(psi_point_bytes); bit++) {
        CONTEXT("bit %zu flipped", bit);
        psi_point_bytes bytes = point_bytes(gi_hex);
        bytes.bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
        check_refused(bytes);
    }
    CONTEXT("special encodings");
    psi_point_bytes hybrid = point_bytes(gi_hex);
    hybrid.bytes[0] = 7;
    check_refused(hybrid);
    check_refused((psi_point_bytes){{0}});
    check_refused((psi_point_bytes){{4}});

    /* The point with x = 0, and then with the field's prime in place of that 0. */
    psi_error err;
    psi_point_bytes wrapped = {{4}};
    from_hex(wrapped.bytes + 33, 32,
             "66485C780E2F83D72433BD5D84A06BB6541C2AF31DAE871728BF856A174F93F4");
    CHECK_OK(psi_point_decode(&p[0], &wrapped, &err));
    from_hex(wrapped.bytes + 1, 32,
             "FFFFFFFF00000001000000000000000000000000FFFFFFFFFFFFFFFFFFFFFFFF");
    check_refused(wrapped);

    /* Likewise the point with y = 5, and then with the prime added to that. */
    from_hex(wrapped.bytes + 1, 64,
             "D7325D7646CD60D80A92738CEB345F844CFFAF35841022CAB176F692DE8DE1D7"
             "0000000000000000000000000000000000000000000000000000000000000005");
    CHECK_OK(psi_point_decode(&p[0], &wrapped, &err));
    from_hex(wrapped.bytes + 33, 32,
             "FFFFFFFF00000001000000000000000000000001000000000000000000000004");
    check_refused(wrapped);
}

static void strings_map_to_points_of_their_own(void) {
    psi_error err;
    psi_point_bytes last = point_bytes(gi_hex);
    for (uint8_t i = 0; i < 16; i++) {
        const psi_uniform string = {{1, [sizeof string - 1] = i}};
        CHECK_OK(psi_points_map(be, &p[0], &string, 1, &err));
        CHECK(!same_point(&p[0], last));
        psi_point_encode(&last, &p[0]);
        CHECK_OK(psi_points_map(be, &p[1], &string, 1, &err));
        CHECK(same_point(&p[1], last));
    }
}

/* Gives the scalars in turn, and zero ever after. */
static psi_status scripted_fill(void *context, void *out, size_t size, psi_error *err) {
    (void)err;
    const char *const **next = context;
    memset(out, 0, size);
    if (**next) from_hex(out, size, *(*next)++);
    return PSI_OK;
}

static void scalars_out_of_range_are_drawn_again(void) {
    const char *const *next = (const char *const[]){order_hex, i_hex, NULL};
    const psi_rng rng = {scripted_fill, &next};
    psi_error err;
    psi_scalar k;
    psi_scalar expected;
    from_hex(&expected, sizeof expected, i_hex);
    CHECK_OK(psi_points_random(be, p, &k, 1, &rng, &err));
    CHECK(memcmp(&k, &expected, sizeof k) == 0);
    CHECK_FAILS(psi_points_random(be, p, &k, 1, &rng, &err), PSI_ERR_CRYPTO, "stuck");
}

int main(void) {
    be = backends();
    RUN(the_published_exchange);
    RUN(subtraction_and_the_identity);
    RUN(bad_points_are_refused);
    RUN(strings_map_to_points_of_their_own);
    RUN(scalars_out_of_range_are_drawn_again);
}
