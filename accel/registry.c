#include "accel/registry.h"

#include <pthread.h>
#include <stdio.h>

static const char *const names[] = {"portable", "aesni",   "vaes", "vaes512",
                                    "armv8",    "openssl", "ipp"};

psi_candidate psi_candidates[] = {
#if defined(__x86_64__)
    {.table = &psi_backend_vaes512},
    {.table = &psi_backend_vaes},
    {.table = &psi_backend_aesni_avx512},
    {.table = &psi_backend_aesni_avx2},
    {.table = &psi_backend_aesni_sse},
#elif defined(__aarch64__)
    {.table = &psi_backend_armv8},
#elif defined(__arm__)
    {.table = &psi_backend_armv8},
    {.table = &psi_backend_portable_neon},
#endif
    {.table = &psi_backend_portable},
    {.table = &psi_backend_openssl},
#ifdef PSI_HAVE_IPP
    {.table = &psi_backend_ipp},
#endif
    {.table = NULL},
};

const psi_ring_kernels *const psi_ring_candidates[] = {
#if defined(__x86_64__)
    &psi_ring_ifma,
    &psi_ring_avx2,
#elif defined(__aarch64__)
    &psi_ring_neon,
#endif
    &psi_ring_portable,
    NULL,
};

#ifndef PSI_HAVE_IPP
const char *psi_ipp_version(void) { return NULL; }
#endif

const char *psi_backend_name(size_t i) { return i < PSI_COUNT(names) ? names[i] : NULL; }

static psi_status not_built(const char *name, psi_error *err) {
    char known[128] = "auto";
    for (size_t i = 0; i < PSI_COUNT(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return psi_fail(err, PSI_ERR_USAGE, "back end %s is unavailable: %s", name,
                            strcmp(name, "ipp") == 0 ? "this build has no Intel IPP Crypto"
                                                     : "it is for another architecture");
        const size_t used = strlen(known);
        (void)snprintf(known + used, sizeof known - used, ", %s", names[i]);
    }
    return psi_fail(err, PSI_ERR_USAGE, "unknown back end '%.40s'; choose from %s", name, known);
}

static bool passes(psi_candidate *candidate, const psi_backend *complete) {
    if (!candidate->checked) candidate->wrong_kernel = psi_wrong_kernel(complete);
    candidate->checked = true;
    return !candidate->wrong_kernel;
}

/* A table that names no arithmetic, or one that the CPU cannot run, takes OpenSSL's. */
static psi_backend with_arithmetic(const psi_backend *table, uint32_t cpu) {
    psi_backend be = *table;
    if (!be.arithmetic || (be.arithmetic->needs & ~cpu)) be.arithmetic = &psi_arithmetic_openssl;
    const psi_ring_kernels *const *ring = psi_ring_candidates;
    while (ring[1] && (((*ring)->needs & ~cpu) || ((*ring)->goes_with & ~be.needs))) ring++;
    be.ring = *ring;
    return be;
}

const char *psi_arithmetic_lender(const psi_backend *be) {
    return strcmp(be->arithmetic->name, be->name) != 0 ? be->arithmetic->name : NULL;
}

static psi_status choose_native(psi_backend *out, psi_candidate *list, uint32_t cpu,
                                psi_error *err) {
    for (psi_candidate *c = list; c->table; c++) {
        if (!c->table->transpose || (c->table->needs & ~cpu) || !passes(c, c->table)) continue;
        *out = with_arithmetic(c->table, cpu);
        return PSI_OK;
    }
    return psi_fail(err, PSI_ERR_USAGE, "no back end passes its known-answer check");
}

psi_status psi_backend_choose(psi_backend *out, psi_candidate *list, uint32_t cpu, const char *name,
                              psi_error *err) {
    if (strcmp(name, "auto") == 0) return choose_native(out, list, cpu, err);

    uint32_t lacking = 0;
    for (psi_candidate *c = list; c->table; c++) {
        if (strcmp(name, c->table->name) != 0) continue;
        lacking = c->table->needs & ~cpu;
        if (lacking) continue;

        psi_backend be = with_arithmetic(c->table, cpu);
        if (!be.transpose) {
            psi_backend lender;
            PSI_TRY(choose_native(&lender, list, cpu, err));
            be.lender = lender.name;
            be.transpose = lender.transpose;
            be.hash_rows = lender.hash_rows;
            be.ring = lender.ring;
        }
        if (!passes(c, &be))
            return psi_fail(
                err, PSI_ERR_USAGE,
                "back end %s is unavailable: its %s kernel fails the known-answer check", name,
                c->wrong_kernel);
        *out = be;
        return PSI_OK;
    }
    if (!lacking) return not_built(name, err);
    return psi_fail(err, PSI_ERR_USAGE, "back end %s is unavailable: this CPU has no %s", name,
                    psi_cpu_feature_name(lacking));
}

psi_status psi_backend_open(psi_backend *out, const char *name, psi_error *err) {
    static pthread_mutex_t verdicts = PTHREAD_MUTEX_INITIALIZER;
    (void)pthread_mutex_lock(&verdicts);
    const psi_status status =
        psi_backend_choose(out, psi_candidates, psi_cpu_features(), name, err);
    (void)pthread_mutex_unlock(&verdicts);
    return status;
}
