#include "accel/shared/known_answers.h"

enum { MAX_LANES = 16 };

typedef struct state {
    size_t n;
    struct {
        psi_uniform string;
        psi_scalar scalar;
    } in;
    psi_affine points[MAX_LANES];
} state;

static bool gave(const state *s, uint64_t answer) {
    return all_have_digest(s->points, sizeof *s->points, s->n, answer);
}

static bool check_map_to_curve(const psi_p256_kernels *k, state *s) {
    psi_uniform strings[MAX_LANES];
    for (size_t i = 0; i < s->n; i++) strings[i] = s->in.string;
    return k->map_to_curve(s->points, strings, s->n) && gave(s, 0xbb10e66938e5fd9b);
}

static bool check_decompress(const psi_p256_kernels *k, state *s) {
    psi_compressed encodings[MAX_LANES];
    for (size_t i = 0; i < s->n; i++) {
        encodings[i].bytes[0] = 3 - s->points[i].y[31] % 2; /* the opposite point */
        memcpy(encodings[i].bytes + 1, s->points[i].x, sizeof s->points[i].x);
    }
    return k->decompress(s->points, encodings, s->n) && gave(s, 0x89d83f35c9d4742f);
}

static bool check_multiply(const psi_p256_kernels *k, state *s) {
    return k->multiply(s->points, s->points, &s->in.scalar, 0, s->n) && gave(s, 0x208bec447025f730);
}

static bool check_multiply_generator(const psi_p256_kernels *k, state *s) {
    return k->multiply_generator(s->points, &s->in.scalar, 0, s->n) && gave(s, 0x3c99dd48a14dcc59);
}

const char *psi_wrong_p256_kernel(const psi_p256_kernels *k) {
    state s = {.n = psi_min(psi_max(k->lanes, 1), MAX_LANES)};
    fill_input(&s.in, sizeof s.in);
    s.in.scalar.bytes[0] = 0x7f;
    return FIRST_WRONG_KERNEL(p256);
}
