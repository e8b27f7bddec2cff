#include "accel/profiler.h"

#include "base/meter.h"

/* A kernel takes no context, so it finds the real one through its thread's meter. */
typedef struct profiler {
    psi_meter meter; /* first */
    psi_meter *outer;
    psi_backend real, timed;
    psi_arithmetic arithmetic;
    psi_ring_kernels ring;
} profiler;

static const psi_backend *real(void) { return &((const profiler *)psi_thread_meter)->real; }

static bool charged(bool ok, psi_activity kernel, uint64_t began, uint64_t units) {
    psi_meter_charge(kernel, began, units);
    return ok;
}

static bool set_key(void *schedule, const psi_block *key) {
    const uint64_t began = psi_meter_begin();
    return charged(real()->set_key(schedule, key), PSI_IN_AES_KEY, began, 1);
}

static bool encrypt_blocks(void *schedule, psi_block *out, const psi_block *in, size_t n) {
    const uint64_t began = psi_meter_begin();
    return charged(real()->encrypt(schedule, out, in, n), PSI_IN_AES, began, n);
}

static bool prg(void *schedules, size_t keys, psi_block *out, uint64_t counter, size_t blocks) {
    const uint64_t began = psi_meter_begin();
    return charged(real()->prg(schedules, keys, out, counter, blocks), PSI_IN_PRG, began,
                   (uint64_t)keys * blocks);
}

static void transpose(psi_block *rows, const psi_block *columns, size_t blocks) {
    const uint64_t began = psi_meter_begin();
    real()->transpose(rows, columns, blocks);
    psi_meter_charge(PSI_IN_TRANSPOSE, began, 128 * (uint64_t)blocks);
}

static void hash_rows(const psi_hash_key *key, psi_block *out, const psi_block *planes,
                      size_t stride, size_t n) {
    const uint64_t began = psi_meter_begin();
    real()->hash_rows(key, out, planes, stride, n);
    psi_meter_charge(PSI_IN_ROW_HASH, began, n);
}

static uint64_t count_ands(const psi_circuits *circuits) {
    uint64_t ands = 0;
    for (size_t i = 0; i < circuits->gate_count; i++) ands += circuits->gates[i].op == PSI_GATE_AND;
    return ands * circuits->lanes;
}

static bool garble(void *pi, const psi_circuits *circuits, psi_block *tables,
                   const psi_block *delta) {
    const uint64_t ands = count_ands(circuits);
    const uint64_t began = psi_meter_begin();
    return charged(real()->garble(pi, circuits, tables, delta), PSI_IN_GARBLE, began, ands);
}

static bool evaluate(void *pi, const psi_circuits *circuits, const psi_block *tables) {
    const uint64_t ands = count_ands(circuits);
    const uint64_t began = psi_meter_begin();
    return charged(real()->evaluate(pi, circuits, tables), PSI_IN_EVALUATE, began, ands);
}

static bool multiply(psi_affine *out, const psi_affine *points, const psi_scalar *scalars,
                     size_t step, size_t n) {
    const uint64_t began = psi_meter_begin();
    return charged(real()->arithmetic->multiply(out, points, scalars, step, n),
                   points ? PSI_IN_MULTIPLY : PSI_IN_GENERATOR, began, n);
}

static bool map_to_curve(psi_affine *out, const psi_uniform *strings, size_t n) {
    const uint64_t began = psi_meter_begin();
    return charged(real()->arithmetic->map_to_curve(out, strings, n), PSI_IN_MAP_TO_CURVE, began,
                   n);
}

static bool decompress(psi_affine *out, const psi_compressed *in, size_t n) {
    const uint64_t began = psi_meter_begin();
    return charged(real()->arithmetic->decompress(out, in, n), PSI_IN_DECOMPRESS, began, n);
}

static bool power(psi_big *out, const psi_big *bases, const psi_scalar *exponents, size_t step,
                  const psi_big *modulus, size_t n) {
    const uint64_t began = psi_meter_begin();
    return charged(real()->arithmetic->power(out, bases, exponents, step, modulus, n), PSI_IN_POWER,
                   began, n);
}

static bool rsa_private(psi_big *out, const psi_big *in, const psi_rsa_primes *key, size_t n) {
    const uint64_t began = psi_meter_begin();
    return charged(real()->arithmetic->rsa_private(out, in, key, n), PSI_IN_RSA, began, n);
}

static bool rsa_public(psi_big *out, const psi_big *in, const psi_big *modulus, size_t n) {
    const uint64_t began = psi_meter_begin();
    return charged(real()->arithmetic->rsa_public(out, in, modulus, n), PSI_IN_RSA_PUBLIC, began,
                   n);
}

static void forward(const psi_prime *p, uint64_t *x) {
    const uint64_t began = psi_meter_begin();
    real()->ring->forward(p, x);
    psi_meter_charge(PSI_IN_NTT, began, p->n);
}

static void inverse(const psi_prime *p, uint64_t *x) {
    const uint64_t began = psi_meter_begin();
    real()->ring->inverse(p, x);
    psi_meter_charge(PSI_IN_NTT, began, p->n);
}

static void multiply_add(const psi_prime *p, uint64_t *out, const uint64_t *sum, const uint64_t *a,
                         const uint64_t *b, size_t period, size_t count) {
    const uint64_t began = psi_meter_begin();
    real()->ring->multiply_add(p, out, sum, a, b, period, count);
    psi_meter_charge(PSI_IN_MULTIPLY_ADD, began, count);
}

static void scale_add(const psi_prime *p, uint64_t *out, const uint64_t *sum, const uint64_t *a,
                      psi_factor w) {
    const uint64_t began = psi_meter_begin();
    real()->ring->scale_add(p, out, sum, a, w);
    psi_meter_charge(PSI_IN_MULTIPLY_ADD, began, p->n);
}

/* In products of 2,048 bits, whose cost grows with the square of the length. */
static void montgomery(const psi_wide_modulus *m, uint64_t *out, const uint64_t *a,
                       const uint64_t *b, size_t lanes) {
    const uint64_t began = psi_meter_begin();
    real()->ring->montgomery(m, out, a, b, lanes);
    psi_meter_charge(PSI_IN_MONTGOMERY, began, psi_ceil_div(lanes * m->limbs * m->limbs, 41 * 41));
}

static void time_ring(psi_ring_kernels *timed, const psi_ring_kernels *table) {
    *timed = *table;
    timed->stands_for = table;
    timed->forward = forward;
    timed->inverse = inverse;
    timed->multiply_add = multiply_add;
    timed->scale_add = scale_add;
    timed->montgomery = montgomery;
}

static void time_arithmetic(psi_arithmetic *timed, const psi_arithmetic *table) {
    *timed = *table;
    timed->stands_for = table;
    timed->multiply = multiply;
    timed->map_to_curve = map_to_curve;
    timed->decompress = decompress;
    timed->power = power;
    timed->rsa_private = rsa_private;
    timed->rsa_public = rsa_public;
}

static void time_backend(profiler *p) {
    p->timed = p->real;
    p->timed.set_key = set_key;
    p->timed.encrypt = encrypt_blocks;
    p->timed.prg = prg;
    p->timed.transpose = transpose;
    p->timed.hash_rows = hash_rows;
    p->timed.garble = garble;
    p->timed.evaluate = evaluate;
    p->timed.arithmetic = &p->arithmetic;
    time_arithmetic(&p->arithmetic, p->real.arithmetic);
    p->timed.ring = &p->ring;
    time_ring(&p->ring, p->real.ring);
}

static void stop(void *object) { psi_thread_meter = ((const profiler *)object)->outer; }

psi_status psi_profile_kernels(const psi_backend **be, psi_arena *arena, psi_error *err) {
    profiler *p;
    PSI_TRY(PSI_NEW(arena, p, 1, err));
    p->outer = psi_thread_meter;
    p->real = **be;
    time_backend(p);
    PSI_TRY(psi_defer(arena, stop, p, err));
    psi_thread_meter = &p->meter;
    *be = &p->timed;
    return PSI_OK;
}
