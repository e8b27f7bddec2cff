/* The algebra of half-gates (Zahur, Rosulek and Evans 2015), on one vector of lanes. The caller
 * does the hashing.
 *
 * The first of TMMO's two AES calls does not depend on the tweak, so it is made once for each wire
 * and kept in the scratch space. In the S-box that saves 28 of every 128 calls. */
#pragma once

#include "accel/symmetric/rows.h"
#include "accel/symmetric/vec.h"

/* A walk through a list of gates, which stops at each AND gate. */
typedef struct gate_walk {
    psi_circuits circuits; /* a copy, so that no store to a wire can seem to change it */
    size_t gates_done, and_gates_done;
    bool permuted[UINT8_MAX + 1]; /* whether the scratch space holds pi of this wire's labels */
} gate_walk;

/* The wires each have `lanes` labels. The table is two such runs, from tables[index] on. */
typedef struct and_gate {
    psi_block *out;
    const psi_block *a, *b;
    psi_block *once[2]; /* for each input: a run of pi(label), then one of pi(label ^ delta) */
    bool stale[2];      /* whether permute_inputs must first compute them */
    size_t lanes, index;
    uint64_t tweak;
} and_gate;

/* Does the XOR gates before the next AND gate, which are the same for both parties. */
INLINE bool next_and_gate(gate_walk *walk, and_gate *next) {
    const psi_circuits *const c = &walk->circuits;
    while (walk->gates_done < c->gate_count) {
        const psi_gate gate = c->gates[walk->gates_done++];
        psi_block *const out = &c->wires[gate.out * c->lanes];
        const psi_block *const a = &c->wires[gate.a * c->lanes];
        const psi_block *const b = &c->wires[gate.b * c->lanes];
        if (gate.op == PSI_GATE_AND) {
            const size_t index = 2 * walk->and_gates_done++ * c->lanes;
            *next =
                (and_gate){out,
                           a,
                           b,
                           {&c->scratch[2 * gate.a * c->lanes], &c->scratch[2 * gate.b * c->lanes]},
                           {!walk->permuted[gate.a], !walk->permuted[gate.b]},
                           c->lanes,
                           index,
                           c->first_tweak + index};
            walk->permuted[gate.a] = walk->permuted[gate.b] = true;
            walk->permuted[gate.out] = false;
            return true;
        }
        walk->permuted[gate.out] = false;
        for (size_t first = 0; first < c->lanes; first += PSI_LANE_STEP) {
            UNROLLED
            for (size_t l = 0; l < PSI_LANE_STEP; l += VEC_BLOCKS)
                vec_store(&out[first + l], vec_load(&a[first + l]) ^ vec_load(&b[first + l]));
        }
    }
    return false;
}

/* The garbler hashes four labels a gate, and the evaluator two. Even ones come from input a. */
enum { GARBLER_HASHES = 4, EVALUATOR_HASHES = 2 };

/* out[l] = pi(labels[l] ^ *offset), where a NULL offset is zero. The including file supplies it. */
INLINE bool permute_lanes(void *pi, psi_block *out, const psi_block *labels, const vec *offset,
                          size_t lanes);

/* The evaluator has no delta. */
INLINE bool permute_inputs(void *pi, and_gate g, const vec *delta) {
    UNROLLED
    for (size_t i = 0; i < 2; i++) {
        const psi_block *const labels = i == 0 ? g.a : g.b;
        if (!g.stale[i]) continue;
        if (!permute_lanes(pi, g.once[i], labels, NULL, g.lanes)) return false;
        if (delta && !permute_lanes(pi, &g.once[i][g.lanes], labels, delta, g.lanes)) return false;
    }
    return true;
}

/* pi of the h-th of the labels that lane l hashes. */
INLINE vec permuted_label(and_gate g, size_t l, size_t h) {
    return vec_load(&g.once[h % 2][h / 2 * g.lanes + l]);
}

INLINE void finish_garbling(and_gate g, size_t l, psi_block *tables, const vec h[GARBLER_HASHES],
                            vec delta) {
    const vec a = vec_load(&g.a[l]);
    const vec colour_a = vec_spread_bit0(a), colour_b = vec_spread_bit0(vec_load(&g.b[l]));
    const vec generator = h[0] ^ h[2] ^ (colour_b & delta), b_difference = h[1] ^ h[3];
    vec_store(&tables[g.index + l], generator);
    vec_store(&tables[g.index + g.lanes + l], b_difference ^ a);
    vec_store(&g.out[l], h[0] ^ (colour_a & generator) ^ h[1] ^ (colour_b & b_difference));
}

INLINE void finish_evaluating(and_gate g, size_t l, const psi_block *tables,
                              const vec h[EVALUATOR_HASHES]) {
    const vec a = vec_load(&g.a[l]), b = vec_load(&g.b[l]);
    const vec generator = vec_spread_bit0(a) & vec_load(&tables[g.index + l]);
    const vec evaluator = vec_spread_bit0(b) & (vec_load(&tables[g.index + g.lanes + l]) ^ a);
    vec_store(&g.out[l], h[0] ^ generator ^ h[1] ^ evaluator);
}

/* For one vector of lanes: the tweaks of the labels from input a, and from input b. */
typedef struct gate_tweaks {
    vec of_input[2];
} gate_tweaks;

INLINE gate_tweaks first_tweaks(and_gate g) {
    return (gate_tweaks){{vec_counters(g.tweak), vec_counters(g.tweak + g.lanes)}};
}

INLINE gate_tweaks tweaks_after(gate_tweaks t, size_t lanes) {
    return (gate_tweaks){{vec_advance(t.of_input[0], lanes), vec_advance(t.of_input[1], lanes)}};
}
