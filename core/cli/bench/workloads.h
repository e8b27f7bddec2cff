/* What psi kernels times: each kernel alone, at the sizes that the protocols use, in the cache. */
#ifndef PSI_CLI_BENCH_WORKLOADS_H
#define PSI_CLI_BENCH_WORKLOADS_H

#include "accel/kernels.h"
#include "base/meter.h"

typedef struct bench bench;

typedef struct kernel {
    psi_activity activity;
    const char *unit;
    unsigned units; /* in one call */
    unsigned bytes; /* that a unit reads, or writes if it reads none; of a gate, its table */
    const char *(*lender)(const psi_backend *be);
    psi_status (*run)(bench *b, psi_error *err);
} kernel;

/* The kinds of kernel differ so much in speed that each has a table of its own. */
typedef struct workload {
    const char *heading;
    double scale;
    unsigned calls; /* between looks at the clock */
    const kernel *kernels;
    size_t count;
    psi_status (*set_up)(bench *b, psi_arena *arena, psi_error *err);
} workload;

enum { WORKLOADS = 4 };
extern const workload workloads[WORKLOADS];

PSI_MUST_USE psi_status new_bench(bench **out, psi_arena *arena, const workload *w,
                                  const psi_backend *be, psi_error *err);

#endif
