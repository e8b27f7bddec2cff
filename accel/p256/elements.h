/* What follows from field.h, whatever the number of lanes. */
#pragma once

#include "accel/p256/field.h"

static void add(element out, const element a, const element b) { combine(out, 1, a, 1, b); }
static void subtract(element out, const element a, const element b) { combine(out, 1, a, -1, b); }

static void negate_if(element a, lane_bits bits) {
    element negated;
    combine(negated, -1, a, 0, a);
    ct_select(a, a, negated, bits);
}

static void set_constant(element out, psi_residue number) {
    psi_residue numbers[LANES];
    for (size_t l = 0; l < LANES; l++) numbers[l] = number;
    set_lanes(out, numbers);
}

/* Reads big-endian numbers that lie `stride` bytes apart. Lanes from n on repeat the last. */
static void load(element out, const uint8_t *bytes, size_t size, size_t stride, size_t n) {
    psi_residue numbers[LANES];
    for (size_t l = 0; l < LANES; l++)
        numbers[l] = read_number(bytes + psi_min(l, n - 1) * stride, size);
    set_lanes(out, numbers);
}

static void store(uint8_t *bytes, size_t stride, size_t n, const element a) {
    psi_residue numbers[LANES];
    get_lanes(numbers, a);
    for (size_t l = 0; l < psi_min(n, LANES); l++)
        psi_reverse_bytes(bytes + l * stride, &numbers[l], 32);
}

static lane_bits is_zero(const element a) {
    psi_residue numbers[LANES];
    get_lanes(numbers, a);
    lane_bits bits = 0;
    for (size_t l = 0; l < LANES; l++) {
        const uint64_t *const limbs = numbers[l].limbs;
        const uint64_t any = limbs[0] | limbs[1] | limbs[2] | limbs[3];
        bits |= (lane_bits)(~(any | (0 - any)) >> 63) << l;
    }
    return bits;
}

static lane_bits is_odd(const element a) {
    psi_residue numbers[LANES];
    get_lanes(numbers, a);
    lane_bits bits = 0;
    for (size_t l = 0; l < LANES; l++) bits |= (lane_bits)(numbers[l].limbs[0] & 1) << l;
    return bits;
}

static lane_bits are_equal(const element a, const element b) {
    element difference;
    subtract(difference, a, b);
    return is_zero(difference);
}

/* a ^ (2 ^ shift) * b: a step of an addition chain. */
static void chain_step(element out, const element a, int shift, const element b) {
    element power;
    square(power, a);
    for (int i = 1; i < shift; i++) square(power, power);
    product(out, power, b);
}

/* a ^ ((p - 3) / 4), which gives both roots and inverses. In binary that exponent is 32 ones, 31
 * zeros, a one, 96 zeros and 94 ones. The exponent of x30 is 30 ones, and so on. */
static void inverse_root(element out, const element a) {
    element x2, x3, x6, x15, x30, x32, power;
    chain_step(x2, a, 1, a);
    chain_step(x3, x2, 1, a);
    chain_step(x6, x3, 3, x3);
    chain_step(x15, x6, 6, x6);
    chain_step(x15, x15, 3, x3);
    chain_step(x30, x15, 15, x15);
    chain_step(x32, x30, 2, x2);
    chain_step(power, x32, 32, a);
    chain_step(power, power, 96 + 32, x32);
    chain_step(power, power, 32, x32);
    chain_step(out, power, 30, x30);
}

static void invert(element out, const element a) {
    element root;
    inverse_root(root, a);
    chain_step(out, root, 2, a);
}
