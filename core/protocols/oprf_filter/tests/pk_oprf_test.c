/* RFC 9497's vectors, and one small run of each public-key PRF. The rest is in slow/. */
#include "oprf/rfc9497.h"
#include "protocols/oprf_filter/tests/oprf_fixture.h"

/* Appendix A.3.1. */
static const char key_hex[] = "159749d750713afe245d2d39ccfaae8381c53ce92d098a9375ee70739c7ac0bf";
static const char blind_hex[] = "3338fa65ec36e0290022b48eb562889d89dbfa691d1cde91517fa222ed7ad364";
static const struct vector {
    const char *input, *blinded, *evaluated, *output;
} vectors[] = {
    {"00", "03723a1e5c09b8b9c18d1dcbca29e8007e95f14f4732d9346d490ffc195110368d",
     "030de02ffec47a1fd53efcdd1c6faf5bdc270912b8749e783c7ca75bb412958832",
     "a0b34de5fa4c5b6da07e72af73cc507cceeb48981b97b7285fc375345fe495dd"},
    {"5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a",
     "03cc1df781f1c2240a64d1c297b3f3d16262ef5d4cf102734882675c26231b0838",
     "03a0395fe3828f2476ffcd1f4fe540e5a8489322d398be3c4e5a869db7fcb7c52c",
     "c748ca6dd327f0ce85f4ae3a8cd6d4d5390bbb804c9e12dcf94f853fece3dcce"},
};

static bool is_hex(span bytes, const char *hex) {
    uint8_t expected[33];
    from_hex(expected, strlen(hex) / 2, hex);
    return same_bytes(bytes, (span){expected, strlen(hex) / 2});
}

static psi_status published_blind(void *context, void *out, size_t size, psi_error *err) {
    (void)context, (void)err;
    from_hex(out, size, blind_hex);
    return PSI_OK;
}

static psi_status serve_vector(const psi_party *party, void *batch, psi_error *err) {
    psi_key_pair key = {0};
    from_hex(key.secret, 32, key_hex);
    psi_oprf_side server = {&psi_oprf_rfc9497, party, &key, .batch = 1};
    PSI_TRY(psi_oprf_rfc9497.answer(&server, NULL, 0, 1, err));
    return psi_rfc9497_evaluate(&server, ((psi_rfc9497_batch *)batch)[PSI_SERVER], err);
}

static psi_status ask_vector(const psi_party *party, void *batch, psi_error *err) {
    psi_party scripted = *party;
    scripted.rng = &(psi_rng){published_blind, NULL};
    psi_oprf_side client = {&psi_oprf_rfc9497, &scripted, .batch = 1};
    return psi_rfc9497_query(&client, ((psi_rfc9497_batch *)batch)[PSI_CLIENT], err);
}

static void the_published_vectors(void) {
    for (const struct vector *v = vectors; v < vectors + PSI_COUNT(vectors); v++) {
        PSI_SCRATCH(arena);
        uint8_t input[17];
        uint8_t outputs[2][32];
        const uint16_t size = (uint16_t)(strlen(v->input) / 2);
        from_hex(input, size, v->input);
        psi_rfc9497_batch batches[] = {{outputs[0], 32, input, size, 1},
                                       {outputs[1], 32, input, size, 1}};
        two_party *d = new_bare_two_party(&arena, size);
        run_roles(d, serve_vector, ask_vector, batches);
        check_both_succeeded(d);
        CHECK(is_hex(payload_of(&client_of(d)->tap, 0), v->blinded));
        CHECK(is_hex(payload_of(&server_of(d)->tap, 0), v->evaluated));
        for (size_t i = 0; i < 2; i++) CHECK(is_hex((span){outputs[i], 32}, v->output));
    }
}

static void a_tag_is_the_start_of_the_output(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    const trial t = new_trial(&arena, &psi_oprf_rfc9497, 1, 1);
    uint8_t output[32];
    const psi_rfc9497_batch batch = {output, sizeof output, t.items, sizeof *t.items, 1};
    CHECK_OK(psi_rfc9497_evaluate(lone_side(&arena, &t, PSI_SERVER, 0), batch, &err));
    CHECK(same_block(*evaluated_tags(&arena, &t), psi_load_block(output)));
}

static void a_query_gives_the_evaluated_tags(void) {
    const psi_oprf *all[] = {&psi_oprf_rfc9497, &psi_oprf_dh_p256, &psi_oprf_dh_modp,
                             &psi_oprf_rsa};
    for (size_t i = 0; i < PSI_COUNT(all); i++) {
        PSI_SCRATCH(arena);
        trial t = new_trial(&arena, all[i], 1, 1);
        ask_and_check(new_bare_two_party(&arena, i), &t);
    }
}

int main(void) {
    RUN(the_published_vectors);
    RUN(a_tag_is_the_start_of_the_output);
    RUN(a_query_gives_the_evaluated_tags);
}
