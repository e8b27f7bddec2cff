/* What psi kernels times: each kernel alone, at the sizes that the protocols use, in the cache. */
#pragma once

#include "accel/kernels.h"

typedef struct bench bench;

typedef struct workload {
    size_t kernel; /* such as PSI_KERNEL_aes */
    const char *unit;
    unsigned bytes;
    size_t (*run)(bench *b); /* gives the units done, or 0 if the kernel failed */
} workload;

typedef struct workload_family {
    const workload *workloads; /* up to one without a unit */
    psi_status (*set_up)(bench *b, psi_arena *arena, psi_error *err);
    bool slow; /* it does thousands of units a second, and not millions */
} workload_family;

/* Up to one without workloads. */
extern const workload_family workload_families[];

PSI_MUST_USE psi_status new_bench(bench **out, psi_arena *arena, const workload_family *family,
                                  const psi_backend *be, psi_error *err);
