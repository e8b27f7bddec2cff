/* RSA-PSI: Figure 1 of Kiss et al. 2017. The PRF is a blind signature. See docs/rsa.md. */
#include "protocols/oprf_filter/oprf_filter.h"

static const psi_oprf *const prfs[] = {&psi_oprf_rsa};

const psi_protocol psi_protocol_rsa = {
    .name = "rsa",
    .summary = "RSA blind signatures and a filter; the least work for a prepared client",
    .paper = "Kiss, Liu, Schneider, Asokan and Pinkas 2017",
    .offerings = PSI_OFFERINGS({PSI_SEMI_HONEST_INTERSECTION, PSI_OPRF_FILTER_ROLES}),
    .test_sizes = {6, 20},
    .bench_sizes = {1 << 10, 128},
    .options = PSI_OPTIONS(PSI_OPRF_FILTER_OPTIONS(65536)),
    PSI_OPRF_FILTER_FAMILY(prfs),
};
