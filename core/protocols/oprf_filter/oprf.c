/* The flow of Kiss et al. 2017 with the OPRF of RFC 9497. See docs/oprf.md. */
#include "protocols/oprf_filter/oprf_filter.h"

const psi_protocol psi_protocol_oprf = {
    .name = "oprf",
    .summary = "a standard OPRF and a filter; the least traffic for a small client",
    .paper = "RFC 9497, in the flow of Kiss, Liu, Schneider, Asokan and Pinkas 2017",
    .options = {PSI_FLOW_OPTIONS(65536)},
    .oprfs = {&psi_oprf_rfc9497},
    PSI_FLOW_ROLES,
};
