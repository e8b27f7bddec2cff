#include "accel/kernels.h"

#include <errno.h>
#include <stdatomic.h>

#include "accel/shared/known_answers.h"

#define NAME(family, result, member, parameters, arguments, name, ...) #name,
const char *const psi_kernel_names[PSI_KERNELS] = {PSI_ALL_KERNELS(NAME, PSI_SKIP, PSI_SKIP)};

psi_status psi_kernel_failed(const char *table, const char *task, psi_error *err) {
    if (errno == ENOMEM)
        return psi_fail(err, PSI_ERR_MEMORY, "out of memory: %s could not %s", table, task);
    return psi_fail(err, PSI_ERR_CRYPTO, "%s could not %s", table, task);
}

/* The last tables to pass. A failure is not remembered, as it may have been for want of memory. */
static const void *_Atomic passed[32];
static atomic_uint passes;

static bool has_passed(const void *table) {
    for (size_t i = 0; i < PSI_COUNT(passed); i++)
        if (passed[i] == table) return true;
    return false;
}

static psi_status note_check(const void *table, const char *name, const char *wrong,
                             psi_error *err) {
    if (wrong && errno == ENOMEM) return psi_kernel_failed(name, "check its kernels", err);
    if (wrong)
        return psi_fail(err, PSI_ERR_CRYPTO, "the %s kernel of %s fails the known-answer check",
                        wrong, name);
    passed[passes++ % PSI_COUNT(passed)] = table;
    return PSI_OK;
}

#define KERNELS_OF(family)                                                                         \
    psi_status psi_##family##_kernels_of(const psi_##family##_kernels **out,                       \
                                         const psi_backend *be, psi_error *err) {                  \
        const psi_##family##_kernels *k = (be->untimed ? be->untimed : be)->family;                \
        *out = NULL;                                                                               \
        if (!has_passed(k)) {                                                                      \
            errno = 0;                                                                             \
            PSI_TRY(note_check(k, k->name, psi_wrong_##family##_kernel(k), err));                  \
        }                                                                                          \
        *out = be->family;                                                                         \
        return PSI_OK;                                                                             \
    }
PSI_FAMILIES(KERNELS_OF)
