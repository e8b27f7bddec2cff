/* Opening back ends by name. Under an emulator, the argument is the NAME/VARIANT that auto must
 * choose on that CPU. */
#include <pthread.h>

#include "accel/tests/variants.h"
#include "tests/check.h"

static void *open_all(void *unused) {
    for (size_t i = 0; psi_backend_name(i); i++) {
        psi_error err = {0};
        psi_backend be;
        if (psi_backend_open(&be, psi_backend_name(i), &err) != PSI_OK)
            CHECK(!strstr(err.message, "known-answer") || vaes_is_faulty());
    }
    return unused;
}

/* This runs first, so that the threads race for the known-answer checks. */
static void from_several_threads(void) {
    pthread_t threads[4];
    for (size_t i = 0; i < PSI_COUNT(threads); i++)
        CHECK(pthread_create(&threads[i], NULL, open_all, NULL) == 0);
    for (size_t i = 0; i < PSI_COUNT(threads); i++) CHECK(pthread_join(threads[i], NULL) == 0);
}

static void an_unknown_name_lists_the_known(void) {
    psi_error err = {0};
    psi_backend be;
    CHECK_FAILS(psi_backend_open(&be, "aes", &err), PSI_ERR_USAGE,
                "'aes'; choose from auto, portable, aesni, vaes, vaes512, armv8, openssl, ipp");
}

static void each_name_gives_its_best_variant_or_a_reason(void) {
    psi_error err = {0};
    psi_backend best, be;
    CHECK_OK(psi_backend_open(&best, "auto", &err));
    CHECK(strcmp(best.name, variants()->name) == 0 &&
          strcmp(best.variant, variants()->variant) == 0);

    for (size_t i = 0; psi_backend_name(i); i++) {
        const char *const name = psi_backend_name(i);
        CONTEXT("%s", name);
        const psi_backend *first = variants();
        while (first->name && strcmp(first->name, name) != 0) first++;
        err = (psi_error){0};
        if (!first->name) {
            CHECK_FAILS(psi_backend_open(&be, name, &err), PSI_ERR_USAGE, "is unavailable: ");
            continue;
        }
        CHECK_OK(psi_backend_open(&be, name, &err));
        CHECK(be.symmetric->encrypt == first->symmetric->encrypt);
        if (strcmp(name, "openssl") != 0 && strcmp(name, "ipp") != 0) {
            CHECK(!be.lender);
            continue;
        }
        CHECK(be.lender && strcmp(be.lender, best.name) == 0);
        CHECK(be.symmetric->transpose == best.symmetric->transpose &&
              be.symmetric->hash_rows == best.symmetric->hash_rows);
        CHECK(be.ntt == best.ntt);
        if (strcmp(name, "ipp") == 0) CHECK(psi_ipp_version());
    }
}

static void a_bare_cpu_gets_portable_alone(void) {
    psi_error err = {0};
    psi_backend be;
    CHECK_OK(psi_backend_choose(&be, psi_candidates, 0, "auto", &err));
    CHECK(be.symmetric == psi_backend_portable.symmetric && be.ntt == &psi_ntt_portable);
    CHECK_FAILS(psi_backend_choose(&be, psi_candidates, 0, "openssl", &err), PSI_ERR_USAGE,
                "this CPU has no AES instructions");
}

static void ipps_arithmetic_needs_ifma(void) {
    const uint32_t cpu = psi_cpu_features();
    for (size_t i = 0; psi_backend_name(i); i++) {
        const char *const name = psi_backend_name(i);
        const bool fast = psi_ipp_version() && (cpu & PSI_CPU_IFMA) &&
                          (strcmp(name, "ipp") == 0 || strcmp(name, "vaes512") == 0);
        CONTEXT("%s", name);
        psi_error err = {0};
        psi_backend be;
        if (psi_backend_open(&be, name, &err) != PSI_OK) continue;
        CHECK(strcmp(be.p256->name, fast ? "ipp" : "openssl") == 0);
        CHECK(strcmp(be.bignum->name, be.p256->name) == 0);
        CHECK_OK(psi_backend_choose(&be, psi_candidates, cpu & ~PSI_CPU_IFMA, name, &err));
        CHECK(be.p256 == &psi_p256_openssl && be.bignum == &psi_bignum_openssl);
    }
}

int main(int argc, char **argv) {
    RUN(from_several_threads);
    RUN(an_unknown_name_lists_the_known);
    RUN(each_name_gives_its_best_variant_or_a_reason);
    RUN(a_bare_cpu_gets_portable_alone);
    RUN(ipps_arithmetic_needs_ifma);
    if (argc > 1) {
        CONTEXT("%s/%s", variants()->name, variants()->variant);
        CHECK(strcmp(argv[1], check_context) == 0);
    }
}
