/* GC-PSI: Figure 4 of Kiss et al. 2017. The PRF is AES, by garbled circuits. See docs/gc.md. */
#include "protocols/oprf_filter/oprf_filter.h"

static const char *const label_counts[] = {"one", "two", NULL};

const psi_protocol psi_protocol_gc = {
    .name = "gc",
    .summary = "garbled AES and a filter; for a small client and a large server",
    .paper = "Kiss, Liu, Schneider, Asokan and Pinkas 2017",
    .options = {PSI_FLOW_OPTIONS(1024),
                PSI_ADVERSARY_OPTION,
                {.name = "labels",
                 .help = "labels sent for each input bit; two is the paper's way",
                 .choices = label_counts,
                 .fixed = true}},
    .oprfs = {&psi_oprf_garbled, &psi_oprf_garbled_two_labels},
    PSI_FLOW_ROLES,
};
