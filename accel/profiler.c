#include "accel/profiler.h"

/* A kernel takes no context, so it finds the real one through its thread's meter. */
#define TABLE(family) psi_##family##_kernels family;
typedef struct profiler {
    psi_meter meter; /* first */
    psi_meter *outer;
    psi_backend real, timed;
    PSI_FAMILIES(TABLE)
} profiler;

static const psi_backend *real(void) { return &((const profiler *)psi_thread_meter)->real; }

#define KEEP_bool const bool ok =
#define RETURN_bool return ok
#define KEEP_void
#define RETURN_void
#define TIMED_KERNEL(family, result, member, parameters, arguments, name, ...)                     \
    static result timed_##family##_##member parameters {                                           \
        const uint64_t units = PSI_FIRST(__VA_ARGS__, );                                           \
        const uint64_t began = psi_meter_begin();                                                  \
        KEEP_##result real()->family->member arguments;                                            \
        psi_meter_charge(PSI_KERNEL_##name, began, units);                                         \
        RETURN_##result;                                                                           \
    }
PSI_ALL_KERNELS(TIMED_KERNEL, TIMED_KERNEL, PSI_SKIP)

#define COPY_TABLE(family)                                                                         \
    p->family = *p->real.family;                                                                   \
    p->timed.family = &p->family;
#define REPLACE_KERNEL(family, result, member, ...) p->family.member = timed_##family##_##member;

static void stop(void *object) { psi_thread_meter = ((const profiler *)object)->outer; }

psi_status psi_profile_kernels(const psi_backend **be, psi_arena *arena, psi_error *err) {
    profiler *p;
    PSI_TRY(PSI_NEW(arena, p, 1, err));
    p->outer = psi_thread_meter;
    p->timed = p->real = **be;
    p->timed.untimed = &p->real;
    PSI_FAMILIES(COPY_TABLE)
    PSI_ALL_KERNELS(REPLACE_KERNEL, REPLACE_KERNEL, PSI_SKIP)
    PSI_TRY(psi_defer(arena, stop, p, err));
    psi_thread_meter = &p->meter;
    *be = &p->timed;
    return PSI_OK;
}
