/* The AES kernels for CPUs with AES instructions, at any vector width. The including file supplies
 * sub_word, and encrypt_batch, which encrypts BATCH_VECS vectors in registers. */
#ifndef PSI_ACCEL_SHARED_IN_REGISTERS_H
#define PSI_ACCEL_SHARED_IN_REGISTERS_H

#include "accel/shared/half_gates.h"
#include "accel/shared/key_expansion.h"
#include "base/secret.h"

/* Two AES units with a latency of four cycles need eight rounds in flight. Twice that would not
 * fit in sixteen registers. */
enum { BATCH_VECS = 8, BATCH_BLOCKS = BATCH_VECS * VEC_BLOCKS, ROUND_KEYS = PSI_AES_ROUNDS + 1 };

INLINE uint32_t sub_word(uint32_t word);
INLINE void encrypt_batch(const psi_block keys[ROUND_KEYS], vec x[BATCH_VECS]);

static bool set_key(void *schedule, const psi_block *key) {
    expand_key(schedule, key, sub_word);
    return true;
}

INLINE void encrypt_and_store(const psi_block *keys, psi_block *out, vec x[BATCH_VECS]) {
    encrypt_batch(keys, x);
    UNROLLED
    for (size_t i = 0; i < BATCH_VECS; i++) vec_store(&out[i * VEC_BLOCKS], x[i]);
}

static void encrypt_whole(const psi_block *keys, psi_block *out, const psi_block *in, size_t n) {
    for (const psi_block *end = in + n; in != end; in += BATCH_BLOCKS, out += BATCH_BLOCKS) {
        vec x[BATCH_VECS];
        UNROLLED
        for (size_t i = 0; i < BATCH_VECS; i++) x[i] = vec_load(&in[i * VEC_BLOCKS]);
        encrypt_and_store(keys, out, x);
    }
}

static bool encrypt_blocks(void *schedule, psi_block *out, const psi_block *in, size_t n) {
    const size_t tail = n % BATCH_BLOCKS, whole = n - tail;
    if (whole) encrypt_whole(schedule, out, in, whole);
    if (tail) {
        psi_block padded[BATCH_BLOCKS] = {{0}};
        memcpy(padded, &in[whole], tail * sizeof *in);
        encrypt_whole(schedule, padded, padded, BATCH_BLOCKS);
        memcpy(&out[whole], padded, tail * sizeof *out);
        psi_wipe(padded, sizeof padded);
    }
    return true;
}

static bool prg(void *schedules, size_t keys, psi_block *out, uint64_t counter, size_t blocks) {
    const size_t tail = blocks % BATCH_BLOCKS, whole = blocks - tail;
    psi_block *const round_keys = schedules;
    for (size_t k = 0; k < keys; k++) {
        vec next = vec_counters(counter);
        for (size_t j = 0; j < whole; j += BATCH_BLOCKS) {
            vec x[BATCH_VECS];
            UNROLLED
            for (size_t i = 0; i < BATCH_VECS; i++) {
                x[i] = next;
                next = vec_advance(next, VEC_BLOCKS);
            }
            encrypt_and_store(&round_keys[k * ROUND_KEYS], &out[k * blocks + j], x);
        }
    }
    for (size_t k = 0; tail && k < keys; k++) {
        psi_block *const rest = &out[k * blocks + whole];
        for (size_t j = 0; j < tail; j++) rest[j] = (psi_block){.lo = counter + whole + j};
        encrypt_blocks(&round_keys[k * ROUND_KEYS], rest, rest, tail);
    }
    return true;
}

/* TMMO. Its second AES waits for its first, but each has a full batch in flight. */
INLINE void hash_labels(const psi_block *pi, vec x[BATCH_VECS], size_t hashes, vec generator,
                        vec evaluator) {
    vec once[BATCH_VECS];
    encrypt_batch(pi, x);
    UNROLLED
    for (size_t i = 0; i < BATCH_VECS; i++) {
        once[i] = x[i];
        x[i] ^= tweak_of(i, hashes, generator, evaluator);
    }
    encrypt_batch(pi, x);
    UNROLLED
    for (size_t i = 0; i < BATCH_VECS; i++) x[i] ^= once[i];
}

INLINE void garble_and(const psi_block *pi, gate_wires w, psi_block *table, uint64_t tweak,
                       vec delta) {
    enum { VECS = BATCH_VECS / GARBLER_HASHES, LANES = VECS * VEC_BLOCKS };
    vec generator = vec_counters(tweak), evaluator = vec_counters(tweak + w.lanes);
    for (size_t l = 0; l < w.lanes; l += LANES) {
        vec x[BATCH_VECS];
        UNROLLED
        for (size_t i = 0; i < VECS; i++)
            labels_to_garble(&x[i * GARBLER_HASHES], w, l + i * VEC_BLOCKS, delta);
        hash_labels(pi, x, GARBLER_HASHES, generator, evaluator);
        UNROLLED
        for (size_t i = 0; i < VECS; i++)
            finish_garbling(w, l + i * VEC_BLOCKS, table, &x[i * GARBLER_HASHES], delta);
        generator = vec_advance(generator, LANES);
        evaluator = vec_advance(evaluator, LANES);
    }
}

INLINE void evaluate_and(const psi_block *pi, gate_wires w, const psi_block *table,
                         uint64_t tweak) {
    enum { VECS = BATCH_VECS / EVALUATOR_HASHES, LANES = VECS * VEC_BLOCKS };
    _Static_assert(PSI_LANE_STEP % LANES == 0, "a gate is a whole number of batches");
    vec generator = vec_counters(tweak), evaluator = vec_counters(tweak + w.lanes);
    for (size_t l = 0; l < w.lanes; l += LANES) {
        vec x[BATCH_VECS];
        UNROLLED
        for (size_t i = 0; i < VECS; i++)
            labels_to_evaluate(&x[i * EVALUATOR_HASHES], w, l + i * VEC_BLOCKS);
        hash_labels(pi, x, EVALUATOR_HASHES, generator, evaluator);
        UNROLLED
        for (size_t i = 0; i < VECS; i++)
            finish_evaluating(w, l + i * VEC_BLOCKS, table, &x[i * EVALUATOR_HASHES]);
        generator = vec_advance(generator, LANES);
        evaluator = vec_advance(evaluator, LANES);
    }
}

static bool garble(void *pi, const psi_circuits *circuits, psi_block *tables,
                   const psi_block *delta) {
    const psi_circuits c = *circuits;
    const vec deltas = vec_broadcast(delta);
    for (size_t g = 0, i = 0; g < c.gate_count; g++) {
        if (c.gates[g].op == PSI_GATE_XOR) {
            xor_gate(wires_of(&c, c.gates[g]));
        } else {
            garble_and(pi, wires_of(&c, c.gates[g]), &tables[i], c.first_tweak + i, deltas);
            i += 2 * c.lanes;
        }
    }
    return true;
}

static bool evaluate(void *pi, const psi_circuits *circuits, const psi_block *tables) {
    const psi_circuits c = *circuits;
    for (size_t g = 0, i = 0; g < c.gate_count; g++) {
        if (c.gates[g].op == PSI_GATE_XOR) {
            xor_gate(wires_of(&c, c.gates[g]));
        } else {
            evaluate_and(pi, wires_of(&c, c.gates[g]), &tables[i], c.first_tweak + i);
            i += 2 * c.lanes;
        }
    }
    return true;
}

/* A table's entries. */
#define AES_KERNELS                                                                                \
    .schedule_size = ROUND_KEYS * sizeof(psi_block), .set_key = set_key,                           \
    .encrypt = encrypt_blocks, .prg = prg, .garble = garble, .evaluate = evaluate

#endif
