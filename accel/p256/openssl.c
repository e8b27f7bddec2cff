/* OpenSSL's constant-time scalar multiplication. */

/* Only deprecated calls take a point in or out without checking it or inverting its z. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/ec.h>
#include <openssl/obj_mac.h>
#include <stdatomic.h>

#include "accel/p256/native.h"
#include "accel/shared/openssl_numbers.h"

/* Made once and kept. Of threads that race to make it, one wins. */
static const EC_GROUP *curve(void) {
    static EC_GROUP *_Atomic kept;
    EC_GROUP *group = kept;
    if (group) return group;
    EC_GROUP *const made = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
    if (atomic_compare_exchange_strong(&kept, &group, made)) return made;
    EC_GROUP_free(made);
    return group;
}

typedef struct multiplier {
    const EC_GROUP *group;
    EC_POINT *base, *result;
    BN_CTX *numbers;
    BIGNUM *k, *x, *y, *z;
} multiplier;

static bool multiply_one(const multiplier *m, psi_jacobian *out, const psi_affine *point,
                         const psi_scalar *scalar) {
    if (!READ(m->k, scalar->bytes)) return false;
    if (point && !(READ(m->x, point->x) && READ(m->y, point->y) &&
                   EC_POINT_set_Jprojective_coordinates_GFp(m->group, m->base, m->x, m->y,
                                                            BN_value_one(), m->numbers)))
        return false;
    return (point ? EC_POINT_mul(m->group, m->result, NULL, m->base, m->k, m->numbers)
                  : EC_POINT_mul(m->group, m->result, m->k, NULL, NULL, m->numbers)) &&
           EC_POINT_get_Jprojective_coordinates_GFp(m->group, m->result, m->x, m->y, m->z,
                                                    m->numbers) &&
           WRITE(out->x.bytes, m->x) && WRITE(out->y.bytes, m->y) && WRITE(out->z.bytes, m->z);
}

/* NULL stands for the generator. */
static bool multiply(psi_affine *out, const psi_affine *points, const psi_scalar *scalars,
                     size_t step, size_t n) {
    const EC_GROUP *const group = curve();
    if (!group) return false;
    multiplier m = {group, EC_POINT_new(group), EC_POINT_new(group), .numbers = open_numbers()};
    m.k = new_secret(m.numbers);
    m.x = new_secret(m.numbers);
    m.y = new_secret(m.numbers);
    m.z = new_secret(m.numbers);
    bool ok = m.base && m.result && m.z;

    psi_jacobian results[PSI_JACOBIAN_BATCH];
    for (size_t done = 0; ok && done < n; done += PSI_JACOBIAN_BATCH) {
        const size_t count = psi_min(n - done, PSI_JACOBIAN_BATCH);
        for (size_t i = done; ok && i < done + count; i++)
            ok = multiply_one(&m, &results[i - done], points ? &points[i] : NULL,
                              &scalars[i * step]);
        ok = ok && psi_p256_to_affine(out + done, results, count);
    }
    psi_wipe(results, sizeof results);
    EC_POINT_clear_free(m.base);
    EC_POINT_clear_free(m.result);
    close_numbers(m.numbers);
    return ok;
}

static bool multiply_generator(psi_affine *out, const psi_scalar *scalars, size_t step, size_t n) {
    return multiply(out, NULL, scalars, step, n);
}

const psi_p256_kernels psi_p256_openssl = {
    .name = "openssl",
    .vendor = true,
    .map_to_curve = psi_p256_map,
    .decompress = psi_p256_decompress,
    .multiply = multiply,
    .multiply_generator = multiply_generator,
};
