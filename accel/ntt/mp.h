/* The kernels of table.h for multi-precision numbers, over integers.h or doubles.h. Those give a
 * running sum of products of limbs:
 *
 *     as_left, as_right   a limb, as either factor
 *     add_product         to a sum that starts as {0}
 *     halves_of           a sum of so many products, as a signed low part and the multiple of 2^51
 */
#pragma once

static const uint64_t limb_mask = (UINT64_C(1) << PSI_MP_BITS) - 1;

INLINE words carry_of(words x) { return (words)((signed_words)x >> PSI_MP_BITS); }

/* Product scanning, with the reduction in the same columns. The multiple of the modulus that clears
 * a column is needed last in the next, so that the rest of that need not wait for it. */
static void multiply_lanes(const psi_mp_modulus *m, uint64_t *out, const uint64_t *a,
                           const uint64_t *b) {
    struct {
        words x, multiple;
    } lefts[PSI_MAX_MP_LIMBS];
    struct {
        words y, modulus;
    } rights[PSI_MAX_MP_LIMBS];
    const size_t n = m->limbs;
    const words m_factor = as_right(splat(m->factor));
    words carry = splat(0);
    for (size_t i = 0; i < n; i++) {
        lefts[i].x = as_left(load(a + i * PSI_MP_LANES));
        rights[i].y = as_right(load(b + i * PSI_MP_LANES));
        rights[i].modulus = as_right(splat(m->value[i]));
    }
    for (size_t k = 0; k < 2 * n; k++) {
        const size_t first = k < n ? 0 : k - n + 1;
        const size_t end = (size_t)psi_min(k, n);
        running_sum sum = {0};
        if (k < n) add_product(&sum, lefts[k].x, rights[0].y);
        for (size_t i = first; i < end; i++) {
            add_product(&sum, lefts[i].x, rights[k - i].y);
            add_product(&sum, lefts[i].multiple, rights[k - i].modulus);
        }
        halves column = halves_of(sum, 2 * (end - first) + (k < n));
        column.low += carry;
        if (k < n) {
            running_sum quotient = {0};
            running_sum clearing = {0};
            add_product(&quotient, as_left(column.low & limb_mask), m_factor);
            lefts[k].multiple = as_left(halves_of(quotient, 1).low & limb_mask);
            add_product(&clearing, lefts[k].multiple, rights[0].modulus);
            column.low += halves_of(clearing, 1).low;
            column.high += halves_of(clearing, 1).high;
        } else {
            store(out + (k - n) * PSI_MP_LANES, column.low & limb_mask);
        }
        carry = column.high + carry_of(column.low);
    }
}

static void montgomery(const psi_mp_modulus *m, uint64_t *out, const uint64_t *a, const uint64_t *b,
                       size_t lanes) {
    for (size_t l = 0; l < lanes; l += LANES) multiply_lanes(m, out + l, a + l, b + l);
}

INLINE void lookup_lanes(uint64_t *out, psi_mp_table t, const uint64_t *indices, bool shared) {
    enum { AT_ONCE = 4 };
    const size_t step = shared ? 1 : PSI_MP_LANES;
    words masks[PSI_MAX_LOOKUP];
    for (size_t e = 0; e < t.count; e++)
        masks[e] = (words)((signed_words)((load(indices) ^ e) - 1) >> 63);
    __asm__("" : : "r"(masks) : "memory"); /* so that no compiler sees a choice, and branches */
    for (size_t i = 0; i < t.limbs; i += AT_ONCE) {
        const size_t first = (size_t)psi_min(i, t.limbs - AT_ONCE);
        const uint64_t *entry = t.entries + first * step;
        words found[AT_ONCE] = {0};
        for (size_t e = 0; e < t.count; e++, entry += t.limbs * step)
            for (size_t j = 0; j < AT_ONCE; j++)
                found[j] |= masks[e] & (shared ? splat(entry[j]) : load(entry + j * step));
        for (size_t j = 0; j < AT_ONCE; j++) store(out + (first + j) * PSI_MP_LANES, found[j]);
    }
}

static void lookup(uint64_t *out, psi_mp_table table, const uint64_t *indices, size_t lanes) {
    for (size_t l = 0; l < lanes; l += LANES) {
        if (table.shared) {
            lookup_lanes(out + l, table, indices + l, true);
            continue;
        }
        lookup_lanes(out + l, table, indices + l, false);
        table.entries += LANES;
    }
}
