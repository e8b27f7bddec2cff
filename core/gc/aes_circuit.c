#include "gc/aes_circuit.h"

#include "base/secret.h"
#include "gc/sbox_gates.h"

enum { LANES = 16, ROUND_BLOCKS = PSI_CIRCUIT_BLOCKS / PSI_AES_ROUNDS };

struct psi_aes_circuit {
    psi_block wires[PSI_SBOX_WIRES * LANES]; /* lane i is byte i */
    psi_block scratch[2 * PSI_SBOX_WIRES * LANES];
    psi_block hash_keys[PSI_AES_ROUNDS];
    psi_sbox_gates sbox;
    psi_aes *pi;
};

void psi_garbled_key_init(psi_garbled_key *out, const psi_block *key, const psi_block *delta) {
    psi_block round_keys[PSI_AES_ROUNDS + 1];
    psi_aes_round_keys(round_keys, key);
    out->delta = *delta;
    for (size_t round = 0; round <= PSI_AES_ROUNDS; round++) {
        const uint8_t constant = round > 0 ? PSI_SBOX_CONSTANT : 0;
        for (size_t i = 0; i < 128; i++)
            out->rounds[round].of[i] =
                psi_ct_times(psi_bit(&round_keys[round], i) ^ psi_bit(&constant, i % 8), *delta);
    }
    psi_wipe(round_keys, sizeof round_keys);
}

psi_status psi_aes_circuit_new(psi_aes_circuit **out, psi_arena *arena, const psi_backend *be,
                               psi_error *err) {
    PSI_TRY(PSI_NEW(arena, *out, 1, err));
    psi_sbox_gates_init(&(*out)->sbox);
    return psi_aes_new(&(*out)->pi, arena, be, &(psi_block){0}, 1, err);
}

/* The labels on each side of the S-boxes: in[b][i] is bit b of byte i. */
typedef struct state {
    psi_block *in[8];
    const psi_block *out[8];
} state;

static state state_of(psi_aes_circuit *c) {
    state s;
    for (size_t b = 0; b < 8; b++) {
        s.in[b] = c->wires + b * LANES;
        s.out[b] = c->wires + c->sbox.outputs[b] * LANES;
    }
    return s;
}

/* The byte that ShiftRows brings to position i. */
static size_t shifted(size_t i) { return (i + 4 * (i % 4)) % 16; }

static void load_inputs(const state *s, const psi_labels *inputs, const psi_labels *key) {
    for (size_t i = 0; i < 128; i++) s->in[i % 8][i / 8] = psi_xor(inputs->of[i], key->of[i]);
}

/* ShiftRows, MixColumns and AddRoundKey. With d_r = a_r ^ a_(r+1), MixColumns gives row r the value
 * 2 d_r ^ a_(r+1) ^ d_(r+2). Doubling moves each bit up, and adds the top one at 0x1b. */
static void mix(const state *s, const psi_labels *key) {
    psi_block a[4][8];
    psi_block d[4][8];
    for (size_t column = 0; column < 16; column += 4) {
        for (size_t r = 0; r < 4; r++)
            for (size_t b = 0; b < 8; b++) a[r][b] = s->out[b][shifted(column + r)];
        for (size_t r = 0; r < 4; r++)
            for (size_t b = 0; b < 8; b++) d[r][b] = psi_xor(a[r][b], a[(r + 1) % 4][b]);
        for (size_t r = 0; r < 4; r++) {
            for (size_t b = 0; b < 8; b++) {
                psi_block label = psi_xor(a[(r + 1) % 4][b], d[(r + 2) % 4][b]);
                if (b > 0) label = psi_xor(label, d[r][b - 1]);
                if (0x1b >> b & 1) label = psi_xor(label, d[r][7]);
                s->in[b][column + r] = psi_xor(label, key->of[8 * (column + r) + b]);
            }
        }
    }
}

/* The last ShiftRows and AddRoundKey, of which only the colours are needed. */
static psi_block output_colours(const state *s, const psi_labels *key) {
    uint8_t bytes[16] = {0};
    for (size_t i = 0; i < 128; i++)
        bytes[i / 8] |=
            (uint8_t)(((s->out[i % 8][shifted(i / 8)].lo ^ key->of[i].lo) & 1) << i % 8);
    return psi_load_block(bytes);
}

/* One guess at the offset can be tested against all the hashes under one key, so each round has
 * its own. */
static psi_status make_hash_keys(psi_aes_circuit *c, const psi_garbling *garbling, psi_error *err) {
    PSI_TRY(psi_aes_rekey(c->pi, 0, &garbling->hash_key, err));
    return psi_aes_prg(c->pi, 0, 1, c->hash_keys, (psi_block){0}, PSI_AES_ROUNDS, err);
}

/* A table's index in its circuit is its tweak, so none is used twice under one key. */
static psi_circuits sboxes_of(psi_aes_circuit *c, size_t round) {
    return (psi_circuits){.gates = c->sbox.gates,
                          .gate_count = PSI_COUNT(c->sbox.gates),
                          .wires = c->wires,
                          .lanes = LANES,
                          .first_tweak = round * ROUND_BLOCKS,
                          .scratch = c->scratch};
}

psi_status psi_aes_circuit_garble(psi_aes_circuit *c, psi_garbling *garbling,
                                  const psi_labels *inputs, const psi_garbled_key *key,
                                  psi_error *err) {
    const state s = state_of(c);
    PSI_TRY(make_hash_keys(c, garbling, err));
    load_inputs(&s, inputs, &key->rounds[0]);
    for (size_t round = 0; round < PSI_AES_ROUNDS; round++) {
        const psi_circuits sboxes = sboxes_of(c, round);
        if (round > 0) mix(&s, &key->rounds[round]);
        PSI_TRY(psi_aes_rekey(c->pi, 0, &c->hash_keys[round], err));
        PSI_TRY(
            psi_garble(c->pi, &sboxes, garbling->tables + sboxes.first_tweak, &key->delta, err));
    }
    garbling->colours = output_colours(&s, &key->rounds[PSI_AES_ROUNDS]);
    return PSI_OK;
}

psi_status psi_aes_circuit_evaluate(psi_aes_circuit *c, psi_block *out,
                                    const psi_garbling *garbling, const psi_labels *inputs,
                                    psi_error *err) {
    static const psi_labels no_key;
    const state s = state_of(c);
    PSI_TRY(make_hash_keys(c, garbling, err));
    load_inputs(&s, inputs, &no_key);
    for (size_t round = 0; round < PSI_AES_ROUNDS; round++) {
        const psi_circuits sboxes = sboxes_of(c, round);
        if (round > 0) mix(&s, &no_key);
        PSI_TRY(psi_aes_rekey(c->pi, 0, &c->hash_keys[round], err));
        PSI_TRY(psi_evaluate(c->pi, &sboxes, garbling->tables + sboxes.first_tweak, err));
    }
    *out = psi_xor(output_colours(&s, &no_key), garbling->colours);
    return PSI_OK;
}
