/* psi kernels: times the workloads on each back end, and the machine's floors. */
#include <math.h>

#include "base/clock.h"
#include "base/counter.h"
#include "base/json.h"
#include "cli/bench/floor.h"
#include "cli/bench/workloads.h"
#include "cli/command.h"
#include "session/machine.h"

enum { SAMPLES = 15 };
static const double sample_seconds = 0.004;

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

static psi_status measure_backend(const survey *s, const workload *t, const psi_backend *be,
                                  psi_error *err) {
    bench *b;
    PSI_SCRATCH(arena);
    PSI_TRY(new_bench(&b, &arena, t, be, err));
    if (!s->json) (void)printf("%-9s", be->name);
    for (const kernel *k = t->kernels; k < t->kernels + t->count; k++) {
        speed best;
        PSI_TRY(measure(&best, s, b, k, t->calls, err));
        if (s->json)
            write_speed(s, be, name_of(k), k, best);
        else
            (void)printf(" %*.1f%c", width_of(k), best.per_second / t->scale,
                         lender_of(be, k) ? '*' : ' ');
    }
    if (!s->json) (void)puts("");
    return PSI_OK;
}

static void print_heading(const workload *t) {
    const kernel *const end = t->kernels + t->count;
    (void)printf("%s a second on one thread%s; * is borrowed from another back end.\n\n%-9s",
                 t->heading, psi_cpu_is_emulated() ? " of an emulated CPU" : "", "");
    for (const kernel *k = t->kernels; k < end; k++) (void)printf(" %*s ", width_of(k), name_of(k));
    (void)printf("\n%-9s", "");
    for (const kernel *k = t->kernels; k < end; k++) (void)printf(" %*s ", width_of(k), k->unit);
    (void)puts("");
}

static psi_status measure_table(const survey *s, const workload *t, const arguments *args,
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
    for (size_t t = 0; t < WORKLOADS; t++) PSI_TRY(measure_table(&s, &workloads[t], args, err));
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
