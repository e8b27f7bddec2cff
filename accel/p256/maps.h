/* The two ways from bytes to a point: hashing and decompression. */
#pragma once

#include "accel/p256/points.h"

/* The map's Z is -10. */
typedef struct constants {
    element one, b, root_of_minus_z, two_to_192;
} constants;

static void set_constants(constants *c) {
    static const psi_residue b = {
        {0x3bce3c3e27d2604b, 0x651d06b0cc53b0f6, 0xb3ebbd55769886bc, 0x5ac635d8aa3a93e7}};
    static const psi_residue root_of_10 = {
        {0x2ccd3427e433c47f, 0x7b8d1ff84c55d5b6, 0xc978fc675180aab2, 0xda538e3be1d89b99}};
    set_constant(c->one, (psi_residue){{1}});
    set_constant(c->b, b);
    set_constant(c->root_of_minus_z, root_of_10);
    set_constant(c->two_to_192, (psi_residue){{0, 0, 0, 1}});
}

/* RFC 9380, F.2.1.2: a root of u / v where there is one, and of Z u / v in the other lanes. */
static lane_bits sqrt_ratio(element out, const element u, const element v, const constants *c) {
    element uv, t;
    product(uv, u, v);
    square(t, v);
    product(t, t, uv);
    inverse_root(t, t);
    product(out, t, uv);
    square(t, out);
    product(t, t, v);
    const lane_bits is_square = are_equal(t, u);
    product(t, out, c->root_of_minus_z);
    ct_select(out, t, out, is_square);
    return is_square;
}

/* RFC 9380, F.2. The candidates for x are n / d and Z u^2 n / d, and d becomes the point's z. */
static void simplified_swu(point *out, const element u, const constants *c) {
    element zuu, n, d, ddd, g, y, t;
    square(zuu, u);
    combine(zuu, -10, zuu, 0, zuu);
    square(t, zuu);
    add(t, t, zuu);
    add(n, t, c->one);
    product(n, n, c->b);
    combine(d, 10, c->one, 0, c->one);
    ct_select(d, t, d, is_zero(t));
    combine(d, 3, d, 0, d);

    /* g / d^3 is the curve's right-hand side at the first candidate. */
    square(t, d);
    product(ddd, t, d);
    square(g, n);
    combine(g, 1, g, -3, t);
    product(g, g, n);
    product(t, c->b, ddd);
    add(g, g, t);
    const lane_bits first = sqrt_ratio(y, g, ddd, c);

    product(t, zuu, n);
    ct_select(n, t, n, first);
    product(t, zuu, u);
    product(t, t, y);
    ct_select(y, t, y, first);
    negate_if(y, is_odd(u) ^ is_odd(y));

    product(out->x, n, d);
    product(out->y, y, ddd);
    *out->z = *d;
}

static void map_row(point *out, const psi_uniform *strings, size_t n, const constants *c) {
    point halves[2];
    for (size_t h = 0; h < 2; h++) {
        element u, low;
        load(u, strings->bytes + 48 * h, 24, sizeof *strings, n);
        load(low, strings->bytes + 48 * h + 24, 24, sizeof *strings, n);
        product(u, u, c->two_to_192);
        add(u, u, low);
        simplified_swu(&halves[h], u, c);
    }
    add_points(out, &halves[0], &halves[1]);
}

bool P256_KERNEL(map)(psi_affine *out, const psi_uniform *strings, size_t n) {
    constants c;
    set_constants(&c);
    point points[ROWS];
    bool finite = true;
    for (size_t done = 0; done < n; done += GROUP) {
        const size_t count = psi_min(n - done, GROUP);
        for (size_t i = 0; i < count; i += LANES)
            map_row(&points[i / LANES], strings + done + i, count - i, &c);
        finite &= store_points(out + done, points, count);
    }
    return finite;
}

static lane_bits is_reduced(const uint8_t coordinate[32]) {
    unsigned borrow;
    (void)subtract_numbers(read_number(coordinate, 32), field.prime, &borrow);
    return borrow;
}

/* x^3 - 3 x + b */
static void right_side(element out, const element x, const constants *c) {
    square(out, x);
    combine(out, 1, out, -3, c->one);
    product(out, out, x);
    add(out, out, c->b);
}

static bool decompress_row(psi_affine *out, const psi_compressed *in, size_t n,
                           const constants *c) {
    lane_bits valid = 0, odd = 0;
    for (size_t l = 0; l < LANES; l++) {
        const uint8_t *const bytes = in[psi_min(l, n - 1)].bytes;
        valid |= (is_reduced(bytes + 1) & (bytes[0] >> 1 == 1)) << l;
        odd |= (bytes[0] & 1U) << l;
    }

    element x, y, g;
    load(x, in->bytes + 1, 32, sizeof *in, n);
    right_side(g, x, c);
    valid &= sqrt_ratio(y, g, c->one, c);
    negate_if(y, odd ^ is_odd(y));
    store(out->x, sizeof *out, n, x);
    store(out->y, sizeof *out, n, y);
    return valid == ALL_LANES;
}

bool P256_KERNEL(decompress)(psi_affine *out, const psi_compressed *in, size_t n) {
    constants c;
    set_constants(&c);
    bool valid = true;
    for (size_t i = 0; i < n; i += LANES) valid &= decompress_row(out + i, in + i, n - i, &c);
    return valid;
}
