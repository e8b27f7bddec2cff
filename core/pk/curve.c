/* P-256 as a psi_prime_group. Its cofactor is 1 and the identity has no compressed form, so
 * whatever decompresses is a proper element. */
#include "accel/kernels.h"
#include "base/hash.h"
#include "pk/p256.h"
#include "pk/primes.h"

/* Room for one batch. */
typedef struct workspace {
    const psi_backend *be;
    const psi_p256_kernels *kernels;
    psi_affine *points;
} workspace;

static psi_status open_workspace(workspace *w, psi_arena *arena, const psi_backend *be, size_t n,
                                 psi_error *err) {
    w->be = be;
    PSI_TRY(psi_p256_kernels_of(&w->kernels, be, err));
    return PSI_NEW(arena, w->points, psi_pk_batch(n), err);
}

static psi_status decompress(const workspace *w, const psi_compressed *in, size_t n,
                             psi_error *err) {
    if (w->kernels->decompress(w->points, in, n)) return PSI_OK;
    return psi_fail(err, PSI_ERR_PEER, "the peer sent a point that is not on the curve");
}

static psi_status multiply(const workspace *w, psi_compressed *out, const psi_affine *points,
                           const psi_scalar *scalars, size_t step, size_t n, psi_error *err) {
    PSI_TRY(psi_points_multiply(w->be, w->points, points, scalars, step, n, err));
    for (size_t i = 0; i < n; i++) {
        const psi_affine *p = &w->points[i];
        out[i].bytes[0] = 2 | (p->y[sizeof p->y - 1] & 1);
        memcpy(out[i].bytes + 1, p->x, sizeof p->x);
    }
    return PSI_OK;
}

static psi_status hash_and_raise(const psi_backend *be, void *out, psi_messages messages,
                                 const psi_scalar *exponents, size_t step, size_t n,
                                 psi_error *err) {
    PSI_SCRATCH(arena);
    workspace w;
    psi_uniform *strings;
    PSI_TRY(open_workspace(&w, &arena, be, n, err));
    PSI_TRY(PSI_NEW(&arena, strings, psi_pk_batch(n), err));
    const uint8_t *message = messages.bytes;
    for (size_t i = 0; i < n; i += PSI_PK_BATCH) {
        const size_t count = psi_pk_batch(n - i);
        for (size_t j = 0; j < count; j++, message += messages.length)
            PSI_TRY(psi_expand_message(&strings[j], sizeof *strings, messages.label, message,
                                       messages.length, err));
        if (!w.kernels->map_to_curve(w.points, strings, count))
            return psi_kernel_failed(w.kernels->name, "hash to P-256", err);
        PSI_TRY(multiply(&w, (psi_compressed *)out + i, w.points, exponents + i * step, step, count,
                         err));
    }
    return PSI_OK;
}

static psi_status raise_points(const psi_backend *be, void *out, const void *elements,
                               const psi_scalar *exponents, size_t step, size_t n, psi_error *err) {
    PSI_SCRATCH(arena);
    workspace w;
    PSI_TRY(open_workspace(&w, &arena, be, n, err));
    for (size_t i = 0; i < n; i += PSI_PK_BATCH) {
        const size_t count = psi_pk_batch(n - i);
        PSI_TRY(decompress(&w, (const psi_compressed *)elements + i, count, err));
        PSI_TRY(multiply(&w, (psi_compressed *)out + i, w.points, exponents + i * step, step, count,
                         err));
    }
    return PSI_OK;
}

static psi_status check(const psi_backend *be, const void *elements, size_t n, psi_error *err) {
    PSI_SCRATCH(arena);
    workspace w;
    PSI_TRY(open_workspace(&w, &arena, be, n, err));
    for (size_t i = 0; i < n; i += PSI_PK_BATCH)
        PSI_TRY(decompress(&w, (const psi_compressed *)elements + i, psi_pk_batch(n - i), err));
    return PSI_OK;
}

static psi_status raise_generator(const psi_backend *be, void *out, const psi_scalar *exponents,
                                  size_t n, psi_error *err) {
    PSI_SCRATCH(arena);
    workspace w;
    PSI_TRY(open_workspace(&w, &arena, be, n, err));
    for (size_t i = 0; i < n; i += PSI_PK_BATCH)
        PSI_TRY(multiply(&w, (psi_compressed *)out + i, NULL, exponents + i, 1, psi_pk_batch(n - i),
                         err));
    return PSI_OK;
}

const psi_prime_group psi_group_p256 = {
    .element_size = PSI_P256_SIZE,
    .bound = &psi_p256_order,
    .hash_and_raise = hash_and_raise,
    .raise = raise_points,
    .check = check,
    .raise_generator = raise_generator,
};
