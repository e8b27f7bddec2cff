#include "tests/spy.h"

#include <pthread.h>

/* ---- Flaws ---- */

static psi_symmetric_kernels sound, flawed;

static bool zero_prg(void *schedules, size_t keys, psi_block *out, psi_block start, size_t blocks) {
    const bool ok = sound.prg(schedules, keys, out, start, blocks);
    memset(out, 0, keys * blocks * sizeof *out);
    return ok;
}

static bool rewinding_prg(void *schedules, size_t keys, psi_block *out, psi_block start,
                          size_t blocks) {
    return sound.prg(schedules, keys, out, (psi_block){.hi = start.hi}, blocks);
}

static void untagged_hash(const psi_hash_key *key, psi_block *out, const psi_block *planes,
                          size_t stride, size_t n) {
    for (size_t i = 0; i < n; i++) {
        psi_block row[PSI_ROW_BLOCKS];
        for (size_t p = 0; p < PSI_ROW_BLOCKS; p++) row[p] = planes[p * stride + i];
        row[PSI_ROW_BLOCKS - 1].hi &= UINT32_MAX;
        sound.hash_rows(key, out + i, row, 1, 1);
    }
}

void inject_flaws(two_party *d, unsigned flaws) {
    flawed = sound = *server_of(d)->cfg->backend.symmetric;
    if (flaws & ZERO_PRG) flawed.prg = zero_prg;
    if (flaws & REWINDING_PRG) flawed.prg = rewinding_prg;
    if (flaws & UNTAGGED_HASH) flawed.hash_rows = untagged_hash;
    server_of(d)->cfg->backend.symmetric = client_of(d)->cfg->backend.symmetric = &flawed;
}

/* ---- Watching ---- */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static psi_symmetric_kernels watched, watching;
static observations *seen;

static void note(buffer *b, const psi_block *blocks, size_t n) {
    pthread_mutex_lock(&lock);
    append(b, blocks, n * sizeof *blocks);
    pthread_mutex_unlock(&lock);
}

static bool set_key(void *schedule, const psi_block *key) {
    note(seen->keys, key, 1);
    return watched.set_key(schedule, key);
}

static bool encrypt(void *schedule, psi_block *out, const psi_block *in, size_t n) {
    const bool ok = watched.encrypt(schedule, out, in, n);
    note(seen->ciphertexts, out, n);
    return ok;
}

static bool prg(void *schedules, size_t keys, psi_block *out, psi_block start, size_t blocks) {
    const bool ok = watched.prg(schedules, keys, out, start, blocks);
    note(seen->streams, out, keys * blocks);
    for (size_t k = 0; keys > 1 && k < keys; k++)
        note(seen->column_inputs, &(psi_block){start.lo, start.hi + k}, 1);
    return ok;
}

static void hash_rows(const psi_hash_key *key, psi_block *out, const psi_block *planes,
                      size_t stride, size_t n) {
    note(seen->hashed, planes, n);
    for (const psi_block *row = planes; row < planes + n; row++) {
        const psi_block tweak = psi_xor(row[stride], psi_xor(row[2 * stride], row[3 * stride]));
        note(seen->tweaks, &tweak, 1);
    }
    watched.hash_rows(key, out, planes, stride, n);
}

static bool garble(void *pi, const psi_circuits *c, psi_block *tables, const psi_block *delta) {
    psi_block tweak = {0};
    CHECK(watched.encrypt(pi, &tweak, &tweak, 1));
    size_t ands = 0;
    for (size_t g = 0; g < c->gate_count; g++) ands += c->gates[g].op == PSI_GATE_AND;

    pthread_mutex_lock(&lock);
    seen->delta = *delta;
    for (size_t i = 0; i < 2 * ands * c->lanes; i++) {
        tweak.lo = c->first_tweak + i;
        append(seen->tweaks, &tweak, sizeof tweak);
    }
    pthread_mutex_unlock(&lock);
    return watched.garble(pi, c, tables, delta);
}

const observations *spy_on(psi_arena *arena, side *s) {
    seen = NEW(arena, observations, 1);
    *seen = (observations){.keys = new_buffer(arena),
                           .ciphertexts = new_buffer(arena),
                           .streams = new_buffer(arena),
                           .column_inputs = new_buffer(arena),
                           .hashed = new_buffer(arena),
                           .tweaks = new_buffer(arena)};
    watching = watched = *s->cfg->backend.symmetric;
    s->cfg->backend.symmetric = &watching;
    watching.set_key = set_key;
    watching.encrypt = encrypt;
    watching.prg = prg;
    watching.hash_rows = hash_rows;
    watching.garble = garble;
    return seen;
}
