/* The algebra of half-gates (Zahur, Rosulek and Evans 2015), on one vector of lanes. The caller
 * does the hashing. */
#ifndef PSI_ACCEL_SHARED_HALF_GATES_H
#define PSI_ACCEL_SHARED_HALF_GATES_H

#include "accel/backend.h"
#include "accel/shared/vec.h"

/* One gate's wires, each of `lanes` labels. Its table is two such runs. */
typedef struct gate_wires {
    psi_block *out;
    const psi_block *a, *b;
    size_t lanes;
} gate_wires;

INLINE gate_wires wires_of(const psi_circuits *c, psi_gate gate) {
    return (gate_wires){&c->wires[gate.out * c->lanes], &c->wires[gate.a * c->lanes],
                        &c->wires[gate.b * c->lanes], c->lanes};
}

INLINE void xor_gate(gate_wires w) {
    for (size_t first = 0; first < w.lanes; first += PSI_LANE_STEP) {
        UNROLLED
        for (size_t l = 0; l < PSI_LANE_STEP; l += VEC_BLOCKS)
            vec_store(&w.out[first + l], vec_load(&w.a[first + l]) ^ vec_load(&w.b[first + l]));
    }
}

/* The garbler hashes four labels a gate, and the evaluator two. Even ones come from input a. */
enum { GARBLER_HASHES = 4, EVALUATOR_HASHES = 2 };

INLINE void labels_to_garble(vec x[GARBLER_HASHES], gate_wires w, size_t l, vec delta) {
    x[0] = vec_load(&w.a[l]);
    x[1] = vec_load(&w.b[l]);
    x[2] = x[0] ^ delta;
    x[3] = x[1] ^ delta;
}

INLINE void finish_garbling(gate_wires w, size_t l, psi_block *table, const vec h[GARBLER_HASHES],
                            vec delta) {
    const vec a = vec_load(&w.a[l]);
    const vec colour_a = vec_spread_bit0(a), colour_b = vec_spread_bit0(vec_load(&w.b[l]));
    const vec generator = h[0] ^ h[2] ^ (colour_b & delta), b_difference = h[1] ^ h[3];
    vec_store(&table[l], generator);
    vec_store(&table[w.lanes + l], b_difference ^ a);
    vec_store(&w.out[l], h[0] ^ (colour_a & generator) ^ h[1] ^ (colour_b & b_difference));
}

INLINE void labels_to_evaluate(vec x[EVALUATOR_HASHES], gate_wires w, size_t l) {
    x[0] = vec_load(&w.a[l]);
    x[1] = vec_load(&w.b[l]);
}

INLINE void finish_evaluating(gate_wires w, size_t l, const psi_block *table,
                              const vec h[EVALUATOR_HASHES]) {
    const vec a = vec_load(&w.a[l]), b = vec_load(&w.b[l]);
    const vec generator = vec_spread_bit0(a) & vec_load(&table[l]);
    const vec evaluator = vec_spread_bit0(b) & (vec_load(&table[w.lanes + l]) ^ a);
    vec_store(&w.out[l], h[0] ^ generator ^ h[1] ^ evaluator);
}

/* The tweak of the i-th vector to be hashed, where each vector of lanes has `hashes` in a row.
 * The two halves' tweaks are those of the first vector of lanes. */
INLINE vec tweak_of(size_t i, size_t hashes, vec generator, vec evaluator) {
    return vec_advance(i % 2 ? evaluator : generator, i / hashes * VEC_BLOCKS);
}

#endif
