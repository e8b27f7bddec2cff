/* What the curve's algorithms need of P-256's field. The file that includes this defines LANES;
 * `struct element`, which holds that many field elements side by side; the functions below; and
 * P256_KERNEL(name), which names the kernels of points.h and maps.h. */
#pragma once

#include "accel/shared/montgomery.h"

/* An array, so that it is passed by address. An output may be an input. */
typedef struct element element[1];

/* Bit l is for lane l. */
typedef unsigned lane_bits;
enum { ALL_LANES = (1 << LANES) - 1 };

static const psi_modulus field = {
    .prime = {{0xffffffffffffffff, 0xffffffff, 0x0, 0xffffffff00000001}},
    .one = {{0x1, 0xffffffff00000000, 0xffffffffffffffff, 0xfffffffe}},
    .square = {{0x3, 0xfffffffbffffffff, 0xfffffffffffffffe, 0x4fffffffd}},
    .factor = 1,
};

/* From any plain numbers, and to reduced ones. */
static void set_lanes(element out, const psi_residue numbers[LANES]);
static void get_lanes(psi_residue numbers[LANES], const element a);

static void product(element out, const element a, const element b);
static void square(element out, const element a);
/* j a + k b, for constants from -10 to 10. */
ALWAYS_INLINE void combine(element out, int j, const element a, int k, const element b);
static void ct_select(element out, const element if0, const element if1, lane_bits bits);
