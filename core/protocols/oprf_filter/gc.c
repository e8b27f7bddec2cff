/* GC-PSI: Figure 4 of Kiss et al. 2017. The PRF is AES, by garbled circuits. See docs/gc.md. */
#include "protocols/oprf_filter/oprf_filter.h"

static const char *const label_counts[] = {"one", "two", NULL};
static const psi_oprf *const prfs[] = {&psi_oprf_garbled, &psi_oprf_garbled_two_labels};

const psi_protocol psi_protocol_gc = {
    .name = "gc",
    .summary =
        "garbled AES, at about 117 bits, and a filter; for a small client and a large server",
    .paper = "Kiss, Liu, Schneider, Asokan and Pinkas 2017",
    .offerings = PSI_OFFERINGS(
        {"intersect", PSI_GUARDED_ADVERSARY, PSI_INTERSECTION_LEAKAGE, PSI_OPRF_FILTER_ROLES}),
    .test_sizes = {3000, 20},
    .bench_sizes = {1 << 18, 256},
    .options = PSI_OPTIONS(PSI_OPRF_FILTER_OPTIONS(1024), PSI_ADVERSARY_OPTION,
                           {.name = "labels",
                            .help = "labels sent for each input bit; two is the paper's way",
                            .choices = label_counts,
                            .fixed = true}),
    PSI_OPRF_FILTER_FAMILY(prfs),
};
