/* Newton's interpolation. After i points, N is the product of their X - x, and each fragment's
 * polynomial L is right at them. Adding the right multiple of N makes it right at the next too. */
#include "protocols/he/interpolate.h"

enum { W = PSI_STRIP };

psi_status psi_interpolation_new(psi_interpolation *out, psi_arena *arena, const psi_rns *r,
                                 size_t rows, size_t fragments, psi_error *err) {
    *out = (psi_interpolation){.r = r, .rows = rows, .fragments = fragments};
    PSI_TRY(PSI_NEW(arena, out->points, rows * W, err));
    PSI_TRY(PSI_NEW(arena, out->values, (uint64_t)fragments * rows * W, err));
    PSI_TRY(PSI_NEW(arena, out->coefficients, (uint64_t)(fragments + 1) * (rows + 1) * W, err));
    PSI_TRY(PSI_NEW(arena, out->basis, rows * W, err));
    return PSI_NEW(arena, out->scratch, rows * W, err);
}

/* out = sum + a times one row, for this many rows. */
static void add_multiple(const psi_rns *r, uint64_t *out, const uint64_t *sum, const uint64_t *a,
                         const uint64_t *row, size_t rows) {
    r->k->multiply_add(&r->plain, out, sum, a, row, W, rows * W);
}

static void fill_row(uint64_t *row, uint64_t value) {
    for (size_t i = 0; i < W; i++) row[i] = value;
}

/* By Fermat, which takes 0 to 0. */
static void invert(const psi_rns *r, uint64_t *out, const uint64_t *x) {
    const uint64_t exponent = r->plain.q - 2;
    memcpy(out, x, W * sizeof *x);
    for (unsigned bit = psi_floor_log2(exponent); bit-- > 0;) {
        add_multiple(r, out, NULL, out, out, 1);
        if (exponent >> bit & 1) add_multiple(r, out, NULL, out, x, 1);
    }
}

/* At each point still to come, `basis` holds -N, and `values` the difference from L. */
static void add_point(const psi_interpolation *c, size_t i, const uint64_t *product,
                      const uint64_t *negated_point, const uint64_t *minus_one) {
    const psi_rns *r = c->r;
    const size_t later = c->rows - 1 - i;
    uint64_t *basis = c->basis + (i + 1) * W;
    uint64_t inverse[W];
    uint64_t multiple[W];
    add_multiple(r, multiple, NULL, c->basis + i * W, minus_one, 1);
    invert(r, inverse, multiple);
    for (size_t f = 0; f < c->fragments; f++) {
        uint64_t *residual = c->values + (f * c->rows + i) * W;
        uint64_t *polynomial = c->coefficients + (f + 1) * (c->rows + 1) * W;
        add_multiple(r, multiple, NULL, residual, inverse, 1);
        add_multiple(r, polynomial, polynomial, product, multiple, i + 1);
        add_multiple(r, residual + W, residual + W, basis, multiple, later);
    }
    r->k->multiply_add(&r->plain, c->scratch, NULL, basis, c->points + (i + 1) * W, later * W,
                       later * W);
    add_multiple(r, basis, c->scratch, basis, negated_point, later);
}

/* N grows downwards from its leading 1, which makes multiplying it by X cost nothing. */
void psi_interpolate(const psi_interpolation *c) {
    const psi_rns *r = c->r;
    uint64_t *product = c->coefficients + c->rows * W;
    uint64_t minus_one[W];
    uint64_t negated[W];
    memset(c->coefficients, 0, (c->fragments + 1) * (c->rows + 1) * W * sizeof *product);
    fill_row(product, 1);
    fill_row(minus_one, r->plain.q - 1);
    for (size_t i = 0; c->fragments > 0 && i < c->rows; i++)
        fill_row(c->basis + i * W, r->plain.q - 1);
    for (size_t i = 0; i < c->rows; i++, product -= W) {
        add_multiple(r, negated, NULL, c->points + i * W, minus_one, 1);
        if (c->fragments > 0) add_point(c, i, product, negated, minus_one);
        add_multiple(r, product - W, product - W, product, negated, i + 1);
    }
}
