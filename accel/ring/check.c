/* The check that a table of ring kernels passes before its first use. The tests hold the tables to
 * exact arithmetic, and so to the same answers. */
#include <stdatomic.h>

#include "accel/fold.h"
#include "accel/kernels.h"

enum { N = 64 };

static const char *wrong_kernel(const psi_ring_kernels *k, const psi_prime *p) {
    int32_t small[N];
    uint64_t x[N];
    uint64_t y[N];
    for (uint64_t i = 0; i < N; i++) small[i] = (int32_t)(uint32_t)mix(mix(i + 1));
#define GIVES(call, out, answer) (call, fold(out, N / 2) == UINT64_C(answer))
    if (!GIVES(k->lift(p, x, small), x, 0xd4b8e5a9f99053c6)) return "lift";
    if (!GIVES(k->forward(p, x), x, 0x98482a5389eb288a)) return "forward";
    if (!GIVES(k->scale_add(p, y, x, x, p->n_inverse), y, 0x80970b68e6a1b12a)) return "scale_add";
    if (!GIVES(k->multiply_add(p, y, x, y, x, N / 2, N), y, 0x67d2e901652ccdf2))
        return "multiply_add";
    if (!GIVES(k->inverse(p, y), y, 0x6df3675ea76adda7)) return "inverse";

    psi_wide_modulus m = {.limbs = N / PSI_WIDE_LANES};
    for (size_t i = 0; i < m.limbs; i++) m.value[i] = y[i] >> 4 | 1;
    m.factor = psi_montgomery_factor(m.value[0]);
    if (!GIVES(k->montgomery(&m, y, x, y, PSI_WIDE_LANES), y, 0xb9d3672142289404))
        return "montgomery";
    const uint64_t places[PSI_WIDE_LANES] = {3, 1, 4, 0, 5, 7, 2, 6};
    const psi_wide_table table = {y, PSI_WIDE_LANES, m.limbs, true};
    if (!GIVES(k->choose(x, table, places, PSI_WIDE_LANES), x, 0x3dbb7dc3b6b05d2d)) return "choose";
    return NULL;
}

psi_status psi_ring_kernels_of(const psi_ring_kernels **out, const psi_backend *be,
                               psi_error *err) {
    static const psi_ring_kernels *_Atomic passed;
    const psi_ring_kernels *table = be->ring->stands_for ? be->ring->stands_for : be->ring;
    uint64_t room[4 * N];
    psi_prime p;
    *out = be->ring;
    if (table == passed) return PSI_OK;
    psi_prime_init_in(&p, room, psi_prime_below(UINT64_C(1) << PSI_PRIME_BITS, N), N);
    const char *wrong = wrong_kernel(table, &p);
    if (wrong)
        return psi_fail(err, PSI_ERR_CRYPTO, "the %s kernel for %s fails the known-answer check",
                        wrong, table->name);
    passed = table;
    return PSI_OK;
}
