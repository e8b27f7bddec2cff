/* NR-PSI: Figure 3 of Kiss et al. 2017. The PRF is Naor and Reingold's, by OT. See docs/nr.md. */
#include "protocols/oprf_filter/oprf_filter.h"

const psi_protocol psi_protocol_nr = {
    .name = "nr",
    .summary = "the Naor-Reingold PRF by oblivious transfer, and a filter",
    .paper = "Kiss, Liu, Schneider, Asokan and Pinkas 2017",
    .options = {PSI_FLOW_OPTIONS(1024), PSI_GROUP_OPTION, PSI_ADVERSARY_OPTION},
    .oprfs = {&psi_oprf_nr_p256, &psi_oprf_nr_modp},
    PSI_FLOW_ROLES,
};
