/* RSA-PSI: Figure 1 of Kiss et al. 2017. The PRF is a blind signature. See docs/rsa.md. */
#include "protocols/oprf_filter/oprf_filter.h"

const psi_protocol psi_protocol_rsa = {
    .name = "rsa",
    .summary = "RSA blind signatures and a filter; the least work for a prepared client",
    .paper = "Kiss, Liu, Schneider, Asokan and Pinkas 2017",
    .options = {PSI_FLOW_OPTIONS(65536)},
    .oprfs = {&psi_oprf_rsa},
    PSI_FLOW_ROLES,
};
