/* The garbled AES circuit: its size, and its output on every back end. */
#include "base/secret.h"
#include "gc/aes_circuit.h"
#include "gc/sbox_gates.h"
#include "tests/fixtures.h"

static void the_circuit_has_5120_ands_on_few_wires(void) {
    psi_sbox_gates sbox;
    psi_sbox_gates_init(&sbox);
    bool written[PSI_SBOX_WIRES] = {1, 1, 1, 1, 1, 1, 1, 1};
    size_t ands = 0;
    for (const psi_gate *g = sbox.gates; g < sbox.gates + PSI_SBOX_GATE_COUNT; g++) {
        CHECK(g->a < PSI_SBOX_WIRES && g->b < PSI_SBOX_WIRES && written[g->a] && written[g->b]);
        CHECK(g->out >= 8 && g->out < PSI_SBOX_WIRES);
        written[g->out] = true;
        ands += g->op == PSI_GATE_AND;
    }
    for (size_t b = 0; b < 8; b++) CHECK(sbox.outputs[b] < PSI_SBOX_WIRES);
    CHECK(PSI_AES_ROUNDS * 16 * ands == 5120 && PSI_CIRCUIT_ANDS == 5120);
}

/* Garbles on one back end and evaluates on another. */
static void garbled_aes(psi_block *out, const psi_block *x, size_t count, const psi_block *key,
                        const psi_backend *garbler, const psi_backend *evaluator, uint64_t seed) {
    PSI_SCRATCH(arena);
    psi_error err;
    psi_block delta;
    psi_block colours[PSI_GROUP];
    psi_labels *labels = NEW(&arena, psi_labels, count);
    psi_garbled_key *garbled_key = NEW(&arena, psi_garbled_key, 1);
    psi_group group = {.count = count,
                       .tables = NEW(&arena, psi_block, count * PSI_CIRCUIT_BLOCKS),
                       .inputs = labels,
                       .colours = colours};
    seeded_bytes(&seed, &delta, sizeof delta);
    seeded_bytes(&seed, &group.hash_key, sizeof group.hash_key);
    seeded_bytes(&seed, labels, count * sizeof *labels);
    delta.lo |= 1;
    psi_garbled_key_init(garbled_key, key, &delta);

    psi_aes_circuit *circuit;
    CHECK_OK(psi_aes_circuit_new(&circuit, &arena, garbler, &err));
    CHECK_OK(psi_aes_circuit_garble(circuit, &group, garbled_key, &err));

    for (size_t c = 0; c < count; c++)
        for (size_t i = 0; i < 128; i++)
            labels[c].of[i] = psi_xor(labels[c].of[i], psi_ct_times(psi_bit(&x[c], i), delta));
    group.colours = out;
    CHECK_OK(psi_aes_circuit_new(&circuit, &arena, evaluator, &err));
    CHECK_OK(psi_aes_circuit_evaluate(circuit, &group, &err));
    for (size_t c = 0; c < count; c++) out[c] = psi_xor(out[c], colours[c]);
}

/* Appendices B and C.1, in each place of a group of each size. */
static void it_computes_the_examples_of_fips_197(void) {
    static const char *const vectors[][3] = {
        {"2b7e151628aed2a6abf7158809cf4f3c", "3243f6a8885a308d313198a2e0370734",
         "3925841d02dc09fbdc118597196a0b32"},
        {"000102030405060708090a0b0c0d0e0f", "00112233445566778899aabbccddeeff",
         "69c4e0d86a7b0430d8cdb78070b4c55a"},
    };
    uint64_t seed = 1000;
    for (const psi_backend *be = backends(); be->name; be++) {
        const psi_backend *next = be[1].name ? be + 1 : backends();
        for (size_t v = 0; v < PSI_COUNT(vectors); v++) {
            for (size_t count = 1; count <= PSI_GROUP; count++) {
                for (size_t place = 0; place < count; place++, seed++) {
                    psi_block key;
                    psi_block expected;
                    psi_block x[PSI_GROUP] = {0};
                    psi_block out[PSI_GROUP];
                    CONTEXT("%s to %s, vector %zu, circuit %zu of %zu, seed %" PRIu64, be->name,
                            next->name, v, place, count, seed);
                    from_hex(&key, sizeof key, vectors[v][0]);
                    from_hex(&x[place], sizeof *x, vectors[v][1]);
                    from_hex(&expected, sizeof expected, vectors[v][2]);
                    garbled_aes(out, x, count, &key, be, next, seed);
                    CHECK(same_block(out[place], expected));
                }
            }
        }
    }
}

int main(void) {
    RUN(the_circuit_has_5120_ands_on_few_wires);
    RUN(it_computes_the_examples_of_fips_197);
}
