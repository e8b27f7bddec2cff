/* The flow of Kiss et al. 2017 with the OPRF of RFC 9497. See docs/oprf.md. */
#include "protocols/oprf_filter/oprf_filter.h"

static psi_oprf_side choose(const double *options) {
    (void)options;
    return (psi_oprf_side){.oprf = &psi_oprf_rfc9497};
}

const psi_protocol psi_protocol_oprf = {
    .name = "oprf",
    .summary = "a standard OPRF and a filter; the least traffic for a small client",
    .paper = "RFC 9497, in the flow of Kiss, Liu, Schneider, Asokan and Pinkas 2017",
    .offerings = PSI_OFFERINGS({PSI_SEMI_HONEST_INTERSECTION, PSI_FLOW_ROLES}),
    .test_sizes = {30, 20},
    .bench_sizes = {1 << 10, 128},
    .options = PSI_OPTIONS(PSI_FLOW_OPTIONS(65536)),
    PSI_FLOW_FAMILY(choose),
};
