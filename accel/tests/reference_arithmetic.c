/* The arithmetic as the standards state it, on OpenSSL's plainest calls. */
#include <openssl/ec.h>
#include <openssl/obj_mac.h>

#include "accel/tests/reference.h"
#include "tests/check.h"

/* Each kernel opens these, and closes them to free all that it made. */
static BN_CTX *numbers;
static EC_GROUP *curve;
static EC_POINT *left, *right;

static void open_all(void) {
    if (!curve) curve = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
    numbers = BN_CTX_new();
    left = EC_POINT_new(curve);
    right = EC_POINT_new(curve);
    CHECK(numbers && left && right);
    BN_CTX_start(numbers);
}

static bool close_all(bool result) {
    EC_POINT_free(left);
    EC_POINT_free(right);
    BN_CTX_end(numbers);
    BN_CTX_free(numbers);
    return result;
}

static BIGNUM *number(const void *bytes, int size) {
    BIGNUM *const made = BN_CTX_get(numbers);
    CHECK(made && BN_bin2bn(bytes, size, made));
    return made;
}

#define NUMBER(array) number(array, sizeof(array))
static BIGNUM *small(uint8_t value) { return number(&value, 1); }

typedef int operation(BIGNUM *, const BIGNUM *, const BIGNUM *, const BIGNUM *, BN_CTX *);
static BIGNUM *modulo(const BIGNUM *m, operation *op, const BIGNUM *a, const BIGNUM *b) {
    BIGNUM *const result = small(0);
    CHECK(op(result, a, b, m, numbers));
    return result;
}

#define FIELD(op, a, b) modulo(EC_GROUP_get0_field(curve), BN_mod_##op, a, b)

static BIGNUM *divide(const BIGNUM *a, const BIGNUM *b) {
    return FIELD(mul, a, BN_mod_inverse(small(0), b, EC_GROUP_get0_field(curve), numbers));
}

static bool write_point(psi_affine *out, const EC_POINT *point) {
    BIGNUM *const x = small(0), *const y = small(0);
    return EC_POINT_get_affine_coordinates(curve, point, x, y, numbers) &&
           BN_bn2binpad(x, out->x, 32) > 0 && BN_bn2binpad(y, out->y, 32) > 0;
}

static bool multiply(psi_affine *out, const psi_affine *points, const psi_scalar *scalars,
                     size_t step, size_t n) {
    open_all();
    CHECK(EC_POINT_copy(right, EC_GROUP_get0_generator(curve)));
    for (size_t i = 0; i < n; i++) {
        CHECK(!points || EC_POINT_set_affine_coordinates(curve, right, NUMBER(points[i].x),
                                                         NUMBER(points[i].y), numbers));
        CHECK(EC_POINT_mul(curve, left, NULL, right, NUMBER(scalars[i * step].bytes), numbers));
        CHECK(write_point(&out[i], left));
    }
    return close_all(true);
}

static bool multiply_generator(psi_affine *out, const psi_scalar *scalars, size_t step, size_t n) {
    return multiply(out, NULL, scalars, step, n);
}

/* RFC 9380, 6.6.2. */
static void simplified_swu(EC_POINT *out, const uint8_t bytes[48]) {
    BIGNUM *const a = small(0), *const b = small(0), *const z = FIELD(sub, small(0), small(10));
    CHECK(EC_GROUP_get_curve(curve, NULL, a, b, numbers));
    const BIGNUM *const u = FIELD(add, number(bytes, 48), small(0));
    const BIGNUM *const zuu = FIELD(mul, z, FIELD(mul, u, u));
    const BIGNUM *const t = FIELD(add, FIELD(mul, zuu, zuu), zuu);
    const BIGNUM *const x = BN_is_zero(t) ? divide(b, FIELD(mul, z, a))
                                          : FIELD(mul, divide(FIELD(sub, small(0), b), a),
                                                  FIELD(add, small(1), divide(small(1), t)));
    CHECK(
        EC_POINT_set_compressed_coordinates(curve, out, x, BN_is_odd(u), numbers) ||
        EC_POINT_set_compressed_coordinates(curve, out, FIELD(mul, zuu, x), BN_is_odd(u), numbers));
}

static bool map_to_curve(psi_affine *out, const psi_uniform *strings, size_t n) {
    open_all();
    bool finite = true;
    for (size_t i = 0; i < n; i++) {
        simplified_swu(left, strings[i].bytes);
        simplified_swu(right, strings[i].bytes + 48);
        CHECK(EC_POINT_add(curve, left, left, right, numbers));
        finite &= write_point(&out[i], left);
    }
    return close_all(finite);
}

static bool decompress(psi_affine *out, const psi_compressed *in, size_t n) {
    open_all();
    bool valid = true;
    for (size_t i = 0; i < n; i++)
        valid &= EC_POINT_oct2point(curve, left, in[i].bytes, sizeof *in, numbers) &&
                 write_point(&out[i], left);
    return close_all(valid);
}

static bool power(psi_big *out, const psi_big *bases, const psi_scalar *exponents, size_t step,
                  const psi_big *modulus, size_t n) {
    open_all();
    for (size_t i = 0; i < n; i++) {
        const BIGNUM *const y = modulo(NUMBER(modulus->bytes), BN_mod_exp, NUMBER(bases[i].bytes),
                                       NUMBER(exponents[i * step].bytes));
        CHECK(BN_bn2binpad(y, out[i].bytes, sizeof *out) > 0);
    }
    return close_all(true);
}

/* RFC 8017, 5.1.2. */
static bool rsa_private(psi_big *out, const psi_big *in, const psi_rsa_primes *key, size_t n) {
    open_all();
    const BIGNUM *const p = NUMBER(key->p), *const q = NUMBER(key->q);
    for (size_t i = 0; i < n; i++) {
        const BIGNUM *const m1 = modulo(p, BN_mod_exp, NUMBER(in[i].bytes), NUMBER(key->dp));
        const BIGNUM *const m2 = modulo(q, BN_mod_exp, NUMBER(in[i].bytes), NUMBER(key->dq));
        BIGNUM *const h =
            modulo(p, BN_mod_mul, modulo(p, BN_mod_sub, m1, m2), NUMBER(key->q_inverse));
        CHECK(BN_mul(h, h, q, numbers) && BN_add(h, h, m2));
        CHECK(BN_bn2binpad(h, out[i].bytes, sizeof *out) > 0);
    }
    return close_all(true);
}

static bool rsa_public(psi_big *out, const psi_big *in, const psi_big *modulus, size_t n) {
    return power(out, in, &(psi_scalar){{[29] = 1, [31] = 1}}, 0, modulus, n);
}

const psi_p256_kernels reference_p256 = {
    .name = "reference",
    .multiply = multiply,
    .multiply_generator = multiply_generator,
    .map_to_curve = map_to_curve,
    .decompress = decompress,
};

const psi_bignum_kernels reference_bignum = {
    .name = "reference",
    .power = power,
    .rsa_private = rsa_private,
    .rsa_public = rsa_public,
};
