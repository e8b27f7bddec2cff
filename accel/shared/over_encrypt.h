/* The AES kernels for a back end that has only encrypt_blocks, which the including file supplies.
 * Each call to it takes as many blocks as possible: all the lanes of a gate at once. */
#ifndef PSI_ACCEL_SHARED_OVER_ENCRYPT_H
#define PSI_ACCEL_SHARED_OVER_ENCRYPT_H

#include "accel/shared/half_gates.h"
#include "base/secret.h"

/* The including file also defines struct schedule, before it includes this one. */
_Static_assert(sizeof(struct schedule) % 16 == 0, "adjacent schedules stay aligned");
_Static_assert(VEC_BLOCKS == 1, "a vector here is one label");

static bool set_key(void *schedule, const psi_block *key);
static bool encrypt_blocks(void *schedule, psi_block *out, const psi_block *in, size_t n);

static bool prg(void *schedules, size_t keys, psi_block *out, uint64_t counter, size_t blocks) {
    psi_block counters[256];
    for (size_t first = 0; first < blocks; first += PSI_COUNT(counters)) {
        const size_t n = psi_min(blocks - first, PSI_COUNT(counters));
        for (size_t j = 0; j < n; j++) counters[j] = (psi_block){.lo = counter + first + j};
        for (size_t k = 0; k < keys; k++)
            if (!encrypt_blocks((struct schedule *)schedules + k, &out[k * blocks + first],
                                counters, n))
                return false;
    }
    return true;
}

/* The labels that one gate hashes, lane after lane, and pi of each. */
typedef struct gate_labels {
    vec x[GARBLER_HASHES * PSI_MAX_LANES], once[GARBLER_HASHES * PSI_MAX_LANES];
} gate_labels;

/* TMMO of labels->x, in place. */
INLINE bool hash_labels(void *pi, gate_labels *labels, size_t hashes, size_t lanes,
                        uint64_t tweak) {
    vec *const x = labels->x, *const once = labels->once;
    const size_t n = hashes * lanes;
    if (!encrypt_blocks(pi, (psi_block *)once, (psi_block *)x, n)) return false;
    vec generator = vec_counters(tweak), evaluator = vec_counters(tweak + lanes);
    for (size_t first = 0; first < n; first += hashes) {
        UNROLLED
        for (size_t i = 0; i < hashes; i++)
            x[first + i] = once[first + i] ^ tweak_of(i, hashes, generator, evaluator);
        generator = vec_advance(generator, 1);
        evaluator = vec_advance(evaluator, 1);
    }
    if (!encrypt_blocks(pi, (psi_block *)x, (psi_block *)x, n)) return false;
    for (size_t i = 0; i < n; i++) x[i] ^= once[i];
    return true;
}

static bool garble_and(void *pi, gate_labels *labels, gate_wires w, psi_block *table,
                       uint64_t tweak, vec delta) {
    for (size_t l = 0; l < w.lanes; l++)
        labels_to_garble(&labels->x[l * GARBLER_HASHES], w, l, delta);
    if (!hash_labels(pi, labels, GARBLER_HASHES, w.lanes, tweak)) return false;
    for (size_t l = 0; l < w.lanes; l++)
        finish_garbling(w, l, table, &labels->x[l * GARBLER_HASHES], delta);
    return true;
}

static bool evaluate_and(void *pi, gate_labels *labels, gate_wires w, const psi_block *table,
                         uint64_t tweak) {
    for (size_t l = 0; l < w.lanes; l++) labels_to_evaluate(&labels->x[l * EVALUATOR_HASHES], w, l);
    if (!hash_labels(pi, labels, EVALUATOR_HASHES, w.lanes, tweak)) return false;
    for (size_t l = 0; l < w.lanes; l++)
        finish_evaluating(w, l, table, &labels->x[l * EVALUATOR_HASHES]);
    return true;
}

static bool garble(void *pi, const psi_circuits *c, psi_block *tables, const psi_block *delta) {
    gate_labels labels;
    bool ok = true;
    for (size_t g = 0, i = 0; ok && g < c->gate_count; g++) {
        const gate_wires w = wires_of(c, c->gates[g]);
        if (c->gates[g].op == PSI_GATE_XOR) {
            xor_gate(w);
        } else {
            ok = garble_and(pi, &labels, w, &tables[i], c->first_tweak + i, vec_load(delta));
            i += 2 * c->lanes;
        }
    }
    psi_wipe(&labels, sizeof labels);
    return ok;
}

static bool evaluate(void *pi, const psi_circuits *c, const psi_block *tables) {
    gate_labels labels;
    bool ok = true;
    for (size_t g = 0, i = 0; ok && g < c->gate_count; g++) {
        const gate_wires w = wires_of(c, c->gates[g]);
        if (c->gates[g].op == PSI_GATE_XOR) {
            xor_gate(w);
        } else {
            ok = evaluate_and(pi, &labels, w, &tables[i], c->first_tweak + i);
            i += 2 * c->lanes;
        }
    }
    psi_wipe(&labels, sizeof labels);
    return ok;
}

/* A table's entries. */
#define AES_KERNELS                                                                                \
    .schedule_size = sizeof(struct schedule), .set_key = set_key, .encrypt = encrypt_blocks,       \
    .prg = prg, .garble = garble, .evaluate = evaluate

#endif
