/* The check that a table of arithmetic passes before its first use. Each kernel gets the same input
 * in all its lanes. The tests hold the plain reference to the same answers. */
#include <errno.h>
#include <stdatomic.h>

#include "accel/fold.h"
#include "accel/kernels.h"

enum { MAX_LANES = 16 };

typedef struct inputs {
    psi_uniform string;
    psi_scalar scalar;
    psi_big number, modulus;
    psi_rsa_primes key; /* RSA's formula is defined for any odd p and q */
} inputs;

static void make_inputs(inputs *in) {
    for (uint64_t i = 0; i < sizeof *in; i++) ((uint8_t *)in)[i] = (uint8_t)mix(mix(i + 1));
    in->scalar.bytes[0] = in->number.bytes[0] = in->key.q_inverse[0] = 0x7f;
    in->modulus.bytes[0] = in->key.p[0] = in->key.q[0] = 0xff;
    in->modulus.bytes[PSI_MODULUS_SIZE - 1] |= 1;
    in->key.p[sizeof in->key.p - 1] |= 1;
    in->key.q[sizeof in->key.q - 1] |= 1;
}

static bool all_are(const void *items, size_t size, size_t n, uint64_t answer) {
    for (size_t i = 0; i < n; i++)
        if (fold((const char *)items + i * size, size / sizeof(psi_block)) != answer) return false;
    return true;
}

#define GIVES(call, out, answer) ((call) && all_are(out, sizeof *(out), n, UINT64_C(answer)))

static const char *wrong_curve_kernel(const psi_arithmetic *a, const inputs *in) {
    const size_t n = psi_min(psi_max(a->points_at_once, 1), MAX_LANES);
    psi_uniform strings[MAX_LANES];
    psi_affine points[MAX_LANES];
    for (size_t i = 0; i < n; i++) strings[i] = in->string;
    if (!GIVES(a->map_to_curve(points, strings, n), points, 0xbb10e66938e5fd9b))
        return "map_to_curve";

    psi_compressed encodings[MAX_LANES];
    for (size_t i = 0; i < n; i++) {
        encodings[i].bytes[0] = 3 - points[i].y[31] % 2; /* the opposite point */
        memcpy(encodings[i].bytes + 1, points[i].x, sizeof points[i].x);
    }
    if (!GIVES(a->decompress(points, encodings, n), points, 0x89d83f35c9d4742f))
        return "decompress";
    if (!GIVES(a->multiply(points, points, &in->scalar, 0, n), points, 0x208bec447025f730) ||
        !GIVES(a->multiply(points, NULL, &in->scalar, 0, n), points, 0x3c99dd48a14dcc59))
        return "multiply";
    return NULL;
}

static const char *wrong_modular_kernel(const psi_arithmetic *a, const inputs *in) {
    const size_t n = psi_min(psi_max(a->numbers_at_once, 1), MAX_LANES);
    psi_big x[MAX_LANES];
    for (size_t i = 0; i < n; i++) x[i] = in->number;
    if (!GIVES(a->rsa_private(x, x, &in->key, n), x, 0x6a0c4e41ae533acd)) return "rsa_private";
    for (size_t i = 0; i < n; i++) x[i] = in->number;
    if (!GIVES(a->rsa_public(x, x, &in->modulus, n), x, 0x29ba24814e846803)) return "rsa_public";
    if (!GIVES(a->power(x, x, &in->scalar, 0, &in->modulus, n), x, 0xe385a9b8b6aedd82))
        return "power";
    return NULL;
}

psi_status psi_arithmetic_failed(const psi_arithmetic *kernels, const char *doing, psi_error *err) {
    if (errno == ENOMEM)
        return psi_fail(err, PSI_ERR_MEMORY, "out of memory: %s could not %s", kernels->name,
                        doing);
    return psi_fail(err, PSI_ERR_CRYPTO, "%s could not %s", kernels->name, doing);
}

/* Kernels that are checked together, and the tables that have passed. */
typedef struct family {
    const char *(*wrong_kernel)(const psi_arithmetic *a, const inputs *in);
    const psi_arithmetic *_Atomic passed[4];
    atomic_uint passes;
} family;

/* A failure is not remembered, as it may have been for want of memory. */
static psi_status check(family *f, const psi_arithmetic **out, const psi_backend *be,
                        psi_error *err) {
    *out = be->arithmetic;
    const psi_arithmetic *const table = (*out)->stands_for ? (*out)->stands_for : *out;
    for (size_t i = 0; i < PSI_COUNT(f->passed); i++)
        if (f->passed[i] == table) return PSI_OK;

    inputs in;
    make_inputs(&in);
    errno = 0;
    const char *const wrong = f->wrong_kernel(table, &in);
    if (wrong) {
        *out = NULL;
        if (errno == ENOMEM) return psi_arithmetic_failed(table, "check its kernels", err);
        return psi_fail(err, PSI_ERR_CRYPTO,
                        "the %s kernel of back end %s fails the known-answer check", wrong,
                        table->name);
    }
    f->passed[f->passes++ % PSI_COUNT(f->passed)] = table;
    return PSI_OK;
}

psi_status psi_curve_arithmetic_of(const psi_arithmetic **out, const psi_backend *be,
                                   psi_error *err) {
    static family curve = {.wrong_kernel = wrong_curve_kernel};
    return check(&curve, out, be, err);
}

psi_status psi_arithmetic_of(const psi_arithmetic **out, const psi_backend *be, psi_error *err) {
    static family modular = {.wrong_kernel = wrong_modular_kernel};
    PSI_TRY(psi_curve_arithmetic_of(out, be, err));
    return check(&modular, out, be, err);
}
