#include "cli/bench/workloads.h"

#include "base/random.h"
#include "gc/aes_circuit.h"
#include "ot/matrix.h"

enum { KEYS = 128, BLOCKS = 1024, POINTS = 64, NUMBERS = 8, DEGREE = 4096 };

struct bench {
    psi_backend be;
    psi_aes *keys;
    psi_aes_circuit *circuit;
    psi_garbled_key key;
    psi_labels labels;
    psi_garbling *garbling;
    psi_block *in, *out;
    const psi_arithmetic *arithmetic;
    struct {
        psi_uniform strings[POINTS];
        psi_scalar scalar;
        psi_big numbers[NUMBERS], modulus;
        psi_rsa_primes key; /* any odd numbers take as long as primes */
    } random;
    psi_affine points[POINTS];
    psi_compressed encodings[POINTS];
    psi_scalar scalars[POINTS];
    psi_big results[NUMBERS];
    const psi_ring_kernels *ring;
    psi_prime prime;
    uint64_t *residues;
};

static psi_status run_aes_key(bench *b, psi_error *err) {
    for (size_t i = 0; i < KEYS; i++) PSI_TRY(psi_aes_rekey(b->keys, i, &b->in[i], err));
    return PSI_OK;
}

static psi_status run_aes(bench *b, psi_error *err) {
    return psi_aes_encrypt(b->keys, 0, b->out, b->out, BLOCKS, err);
}

static psi_status run_prg(bench *b, psi_error *err) {
    return psi_aes_prg(b->keys, 0, KEYS, b->out, 0, PSI_CHUNK / KEYS, err);
}

static psi_status run_transpose(bench *b, psi_error *err) {
    (void)err;
    b->be.transpose(b->out, b->in, PSI_CHUNK / 128);
    return PSI_OK;
}

static psi_status run_row_hash(bench *b, psi_error *err) {
    (void)err;
    b->be.hash_rows(&(psi_hash_key){0}, b->out, b->in, BLOCKS, BLOCKS);
    return PSI_OK;
}

static psi_status run_garble(bench *b, psi_error *err) {
    return psi_aes_circuit_garble(b->circuit, b->garbling, &b->labels, &b->key, err);
}

static psi_status run_evaluate(bench *b, psi_error *err) {
    return psi_aes_circuit_evaluate(b->circuit, b->out, b->garbling, &b->labels, err);
}

static psi_status outcome(const bench *b, bool ok, psi_error *err) {
    return ok ? PSI_OK
              : psi_fail(err, PSI_ERR_CRYPTO, "%s's arithmetic failed", b->arithmetic->name);
}

static psi_status run_map(bench *b, psi_error *err) {
    return outcome(b, b->arithmetic->map_to_curve(b->points, b->random.strings, POINTS), err);
}

static psi_status run_decompress(bench *b, psi_error *err) {
    return outcome(b, b->arithmetic->decompress(b->points, b->encodings, POINTS), err);
}

static psi_status run_multiply(bench *b, psi_error *err) {
    const bool ok = b->arithmetic->multiply(b->points, b->points, &b->random.scalar, 0, POINTS);
    return outcome(b, ok, err);
}

static psi_status run_generator(bench *b, psi_error *err) {
    return outcome(b, b->arithmetic->multiply(b->points, NULL, b->scalars, 1, POINTS), err);
}

static psi_status run_power(bench *b, psi_error *err) {
    const bool ok = b->arithmetic->power(b->results, b->random.numbers, &b->random.scalar, 0,
                                         &b->random.modulus, NUMBERS);
    return outcome(b, ok, err);
}

static psi_status run_rsa(bench *b, psi_error *err) {
    const bool ok =
        b->arithmetic->rsa_private(b->results, b->random.numbers, &b->random.key, NUMBERS);
    return outcome(b, ok, err);
}

static psi_status run_rsa_public(bench *b, psi_error *err) {
    const bool ok =
        b->arithmetic->rsa_public(b->results, b->random.numbers, &b->random.modulus, NUMBERS);
    return outcome(b, ok, err);
}

static psi_status run_ntt(bench *b, psi_error *err) {
    (void)err;
    b->ring->forward(&b->prime, b->residues);
    return PSI_OK;
}

static psi_status run_multiply_add(bench *b, psi_error *err) {
    (void)err;
    const psi_prime *p = &b->prime;
    b->ring->multiply_add(p, b->residues, b->residues, p->roots.values, p->inverse_roots.values,
                          DEGREE, DEGREE);
    return PSI_OK;
}

static psi_status run_montgomery(bench *b, psi_error *err) {
    (void)err;
    b->ring->montgomery(&(psi_wide_modulus){.limbs = 41}, b->residues, b->prime.roots.values,
                        b->prime.inverse_roots.values, PSI_WIDE_LANES);
    return PSI_OK;
}

static const char *rows_lender(const psi_backend *be) { return be->lender; }

static const kernel symmetric[] = {
    {PSI_IN_AES_KEY, "keys", KEYS, 16, NULL, run_aes_key},
    {PSI_IN_AES, "blocks", BLOCKS, 16, NULL, run_aes},
    {PSI_IN_PRG, "blocks", PSI_CHUNK, 16, NULL, run_prg},
    {PSI_IN_TRANSPOSE, "blocks", PSI_CHUNK, 16, rows_lender, run_transpose},
    {PSI_IN_ROW_HASH, "rows", BLOCKS, 16 * PSI_ROW_BLOCKS, rows_lender, run_row_hash},
    {PSI_IN_GARBLE, "ANDs", PSI_CIRCUIT_ANDS, 32, NULL, run_garble},
    {PSI_IN_EVALUATE, "ANDs", PSI_CIRCUIT_ANDS, 32, NULL, run_evaluate},
};

static const kernel curve[] = {
    {PSI_IN_MAP_TO_CURVE, "points", POINTS, sizeof(psi_uniform), psi_arithmetic_lender, run_map},
    {PSI_IN_DECOMPRESS, "points", POINTS, sizeof(psi_compressed), psi_arithmetic_lender,
     run_decompress},
    {PSI_IN_MULTIPLY, "points", POINTS, sizeof(psi_affine), psi_arithmetic_lender, run_multiply},
    {PSI_IN_GENERATOR, "points", POINTS, sizeof(psi_scalar), psi_arithmetic_lender, run_generator},
};

static const kernel modular[] = {
    {PSI_IN_POWER, "powers", NUMBERS, sizeof(psi_big), psi_arithmetic_lender, run_power},
    {PSI_IN_RSA, "signatures", NUMBERS, sizeof(psi_big), psi_arithmetic_lender, run_rsa},
    {PSI_IN_RSA_PUBLIC, "checks", NUMBERS, sizeof(psi_big), psi_arithmetic_lender, run_rsa_public},
};

static const kernel ring[] = {
    {PSI_IN_NTT, "residues", DEGREE, 8, rows_lender, run_ntt},
    {PSI_IN_MULTIPLY_ADD, "residues", DEGREE, 8, rows_lender, run_multiply_add},
    {PSI_IN_MONTGOMERY, "products", PSI_WIDE_LANES, sizeof(psi_big), rows_lender, run_montgomery},
};

static psi_status set_up_ring(bench *b, psi_arena *arena, psi_error *err) {
    const uint64_t q = psi_prime_below(UINT64_C(1) << PSI_PRIME_BITS, DEGREE);
    PSI_TRY(psi_ring_kernels_of(&b->ring, &b->be, err));
    PSI_TRY(psi_prime_init(&b->prime, arena, q, DEGREE, err));
    return PSI_NEW(arena, b->residues, DEGREE, err);
}

static psi_status set_up_arithmetic(bench *b, psi_arena *arena, psi_error *err) {
    (void)arena;
    PSI_TRY(psi_arithmetic_of(&b->arithmetic, &b->be, err));
    PSI_TRY(psi_random(&psi_os_random, &b->random, sizeof b->random, err));
    psi_rsa_primes *const key = &b->random.key;
    uint8_t *const modulus = b->random.modulus.bytes;
    for (size_t i = 0; i < NUMBERS; i++) b->random.numbers[i].bytes[0] = 0x7f;
    b->random.scalar.bytes[0] = key->q_inverse[0] = 0x7f;
    modulus[0] = key->p[0] = key->q[0] = 0xff;
    modulus[PSI_MODULUS_SIZE - 1] = key->p[sizeof key->p - 1] = key->q[sizeof key->q - 1] = 0xff;
    PSI_TRY(run_map(b, err));
    for (size_t i = 0; i < POINTS; i++) {
        b->scalars[i] = b->random.scalar;
        b->encodings[i].bytes[0] = 2;
        memcpy(b->encodings[i].bytes + 1, b->points[i].x, sizeof b->points[i].x);
    }
    return PSI_OK;
}

static psi_status set_up_symmetric(bench *b, psi_arena *arena, psi_error *err) {
    PSI_TRY(PSI_NEW(arena, b->in, PSI_CHUNK, err));
    PSI_TRY(PSI_NEW(arena, b->out, PSI_CHUNK, err));
    PSI_TRY(psi_random(&psi_os_random, b->in, PSI_CHUNK * sizeof *b->in, err));
    PSI_TRY(psi_aes_new(&b->keys, arena, &b->be, b->in, KEYS, err));
    PSI_TRY(psi_aes_circuit_new(&b->circuit, arena, &b->be, err));
    b->in[1].lo |= 1;
    psi_garbled_key_init(&b->key, &b->in[0], &b->in[1]);
    memcpy(&b->labels, b->in, sizeof b->labels);
    return PSI_NEW(arena, b->garbling, 1, err);
}

const workload workloads[WORKLOADS] = {
    {"Millions", 1e6, 4, symmetric, PSI_COUNT(symmetric), set_up_symmetric},
    {"\nThousands", 1e3, 1, curve, PSI_COUNT(curve), set_up_arithmetic},
    {"\nThousands", 1e3, 1, modular, PSI_COUNT(modular), set_up_arithmetic},
    {"\nMillions", 1e6, 4, ring, PSI_COUNT(ring), set_up_ring},
};

psi_status new_bench(bench **out, psi_arena *arena, const workload *w, const psi_backend *be,
                     psi_error *err) {
    PSI_TRY(PSI_NEW(arena, *out, 1, err));
    (*out)->be = *be;
    return w->set_up(*out, arena, err);
}
