/* psi kernels: each kernel alone, at the sizes that the protocols use, on data in the cache. */
#include <math.h>

#include "base/clock.h"
#include "base/counter.h"
#include "base/json.h"
#include "cli/command.h"
#include "cli/floor.h"
#include "gc/aes_circuit.h"
#include "ot/matrix.h"
#include "session/machine.h"

enum { KEYS = 128, BLOCKS = 1024, POINTS = 64, NUMBERS = 8, DEGREE = 4096, SAMPLES = 15 };
static const double sample_seconds = 0.004;

typedef struct bench {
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
} bench;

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

static const char *rows_lender(const psi_backend *be) { return be->lender; }

typedef struct kernel {
    psi_activity activity;
    const char *unit;
    unsigned units; /* in one call */
    unsigned bytes; /* that a unit reads, or writes if it reads none; of a gate, its table */
    const char *(*lender)(const psi_backend *be);
    psi_status (*run)(bench *b, psi_error *err);
} kernel;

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

static const kernel polynomial[] = {
    {PSI_IN_NTT, "residues", DEGREE, 8, rows_lender, run_ntt},
    {PSI_IN_MULTIPLY_ADD, "residues", DEGREE, 8, rows_lender, run_multiply_add},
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

/* The kinds differ so much in speed that each has a table of its own. */
static const struct table {
    const char *heading;
    double scale;
    unsigned calls; /* between looks at the clock */
    const kernel *kernels;
    size_t count;
    psi_status (*set_up)(bench *b, psi_arena *arena, psi_error *err);
} tables[] = {
    {"Millions", 1e6, 4, symmetric, PSI_COUNT(symmetric), set_up_symmetric},
    {"\nThousands", 1e3, 1, curve, PSI_COUNT(curve), set_up_arithmetic},
    {"\nThousands", 1e3, 1, modular, PSI_COUNT(modular), set_up_arithmetic},
    {"\nMillions", 1e6, 4, polynomial, PSI_COUNT(polynomial), set_up_ring},
};

typedef struct survey {
    psi_json *json;      /* NULL for text */
    psi_counter *cycles; /* or NULL, and then why_not says why */
    psi_error why_not;
} survey;

typedef struct speed {
    double per_second, cycles_per_byte;
} speed;

static double cycles_since_last(const survey *s) {
    const double cycles = s->cycles ? psi_counter_lap(s->cycles) : NAN;
    return cycles > 0 ? cycles : NAN; /* a hypervisor's counter may open and never move */
}

/* Noise only ever slows a sample, so the fastest is the best estimate. Where one call outlasts a
 * sample, fewer are taken. */
static psi_status measure(speed *best, const survey *s, bench *b, const kernel *k, unsigned calls,
                          psi_error *err) {
    *best = (speed){0, NAN};
    for (double spent = 0; spent < SAMPLES * sample_seconds;) {
        (void)cycles_since_last(s);
        const double began = psi_now();
        double units = 0;
        double elapsed = 0;
        while (elapsed < sample_seconds) {
            for (unsigned i = 0; i < calls; i++) PSI_TRY(k->run(b, err));
            units += calls * k->units;
            elapsed = psi_now() - began;
        }
        best->cycles_per_byte =
            fmin(best->cycles_per_byte, cycles_since_last(s) / units / k->bytes);
        best->per_second = fmax(best->per_second, units / elapsed);
        spent += elapsed;
    }
    return PSI_OK;
}

static const char *lender_of(const psi_backend *be, const kernel *k) {
    return k->lender ? k->lender(be) : NULL;
}

static const char *name_of(const kernel *k) { return psi_kernel_names[k->activity]; }
static int width_of(const kernel *k) {
    return (int)psi_max(psi_max(strlen(name_of(k)), strlen(k->unit)), 7);
}

static const char *why_no_cycles(const survey *s, const psi_backend *be) {
    if (!be) return "it is no kernel";
    return s->cycles ? "the counter did not run for the whole of any sample" : s->why_not.message;
}

/* A floor belongs to no back end. */
static void write_speed(const survey *s, const psi_backend *be, const char *name, const kernel *k,
                        speed best) {
    psi_json *json = s->json;
    psi_json_open(json, NULL, '{');
    psi_json_text(json, "backend", be ? be->name : NULL);
    psi_json_text(json, "variant", be ? be->variant : NULL);
    psi_json_text(json, "kernel", name);
    psi_json_text(json, "unit", k->unit);
    psi_json_number(json, "per_second", round(best.per_second * 100) / 100);
    psi_json_number(json, "bytes_per_unit", k->bytes);
    psi_json_number(json, "cycles_per_byte", round(best.cycles_per_byte * 1e4) / 1e4);
    psi_json_text(json, "why_no_cycles", isnan(best.cycles_per_byte) ? why_no_cycles(s, be) : NULL);
    psi_json_text(json, "borrowed_from", lender_of(be, k));
    psi_json_bool(json, "emulated", psi_cpu_is_emulated());
    psi_json_close(json, '}');
}

static psi_status measure_backend(const survey *s, const struct table *t, const psi_backend *be,
                                  psi_error *err) {
    bench b = {.be = *be};
    PSI_SCRATCH(arena);
    PSI_TRY(t->set_up(&b, &arena, err));
    if (!s->json) (void)printf("%-9s", be->name);
    for (const kernel *k = t->kernels; k < t->kernels + t->count; k++) {
        speed best;
        PSI_TRY(measure(&best, s, &b, k, t->calls, err));
        if (s->json)
            write_speed(s, be, name_of(k), k, best);
        else
            (void)printf(" %*.1f%c", width_of(k), best.per_second / t->scale,
                         lender_of(be, k) ? '*' : ' ');
    }
    if (!s->json) (void)puts("");
    return PSI_OK;
}

static void print_heading(const struct table *t) {
    const kernel *const end = t->kernels + t->count;
    (void)printf("%s a second on one thread%s; * is borrowed from another back end.\n\n%-9s",
                 t->heading, psi_cpu_is_emulated() ? " of an emulated CPU" : "", "");
    for (const kernel *k = t->kernels; k < end; k++) (void)printf(" %*s ", width_of(k), name_of(k));
    (void)printf("\n%-9s", "");
    for (const kernel *k = t->kernels; k < end; k++) (void)printf(" %*s ", width_of(k), k->unit);
    (void)puts("");
}

static psi_status measure_table(const survey *s, const struct table *t, const arguments *args,
                                psi_error *err) {
    if (!s->json) print_heading(t);
    for (size_t i = 0; psi_backend_name(i); i++) {
        const char *name = psi_backend_name(i);
        psi_backend be;
        if (args->values[FLAG_BACKEND] && strcmp(name, args->cfg->backend.name) != 0) continue;
        if (psi_backend_open(&be, name, &(psi_error){0}) == PSI_OK)
            PSI_TRY(measure_backend(s, t, &be, err));
    }
    return PSI_OK;
}

static const struct floor_row {
    const char *name, *unit;
    unsigned bytes;
    const char *words;
} floor_rows[FLOORS] = {
    [FLOOR_LOOPBACK] = {"loopback", "bytes", 1, "bare loopback TCP"},
    [FLOOR_SEND] = {"send", "bytes", 1, "  by the sender's CPU time"},
    [FLOOR_RECEIVE] = {"receive", "bytes", 1, "  by the receiver's"},
    [FLOOR_FIRST_TOUCH] = {"first_touch", "bytes", 1, "first touch of memory"},
    [FLOOR_STREAM] = {"stream", "bytes", 1, "reading memory in order"},
    [FLOOR_RANDOM_READ] = {"random_read", "reads", 64, "reading 64 bytes at random"},
    [FLOOR_SHA256] = {"sha256", "bytes", 1, "OpenSSL's SHA-256"},
};

static psi_status report_floors(const survey *s, psi_error *err) {
    double per_second[FLOORS];
    PSI_TRY(measure_floors(per_second, err));
    if (!s->json) (void)puts("\nMillions a second on this machine, whatever the back end.\n");
    for (size_t i = 0; i < FLOORS; i++) {
        const struct floor_row *row = &floor_rows[i];
        if (s->json)
            write_speed(s, NULL, row->name, &(kernel){.unit = row->unit, .bytes = row->bytes},
                        (speed){per_second[i], NAN});
        else
            (void)printf("%-27s %8.0f %s\n", row->words, per_second[i] / 1e6, row->unit);
    }
    return PSI_OK;
}

static void open_counter(survey *s, psi_arena *arena) {
    if (psi_cpu_is_emulated())
        psi_describe(&s->why_not, PSI_ERR_USAGE, "the CPU is emulated");
    else if (psi_counter_new(&s->cycles, arena, PSI_CYCLES, &s->why_not) != PSI_OK)
        s->cycles = NULL;
}

static psi_status run(const arguments *args, psi_error *err) {
    PSI_SCRATCH(arena);
    survey s = {.json = args->values[FLAG_JSON] ? &(psi_json){.file = stdout} : NULL};
    if (s.json) open_counter(&s, &arena);
    if (s.json) psi_json_open(s.json, NULL, '[');
    for (size_t t = 0; t < PSI_COUNT(tables); t++)
        PSI_TRY(measure_table(&s, &tables[t], args, err));
    PSI_TRY(report_floors(&s, err));
    if (s.json) (void)puts("]");
    return PSI_OK;
}

const command kernels_command = {
    .name = "kernels",
    .summary = "measure each kernel on each back end",
    .details =
        "Times each kernel on one thread and reports its best sample. Garbling and evaluation\n"
        "are of whole AES circuits, XOR gates included. Points are on P-256, powers have\n"
        "256-bit exponents, and moduli have 2,048 bits. An NTT is of 4,096 residues of 50 bits.\n"
        "Loopback, memory and SHA-256 follow: with the kernels, they are this machine's floors.\n"
        "--json adds cycles a byte, where the CPU's counter can be read.\n",
    .optional = FLAG(BACKEND) | FLAG(CPUS) | FLAG(JSON),
    .run = run,
};
