/* The record of a run, as docs/record.md describes it. */
#ifndef PSI_SESSION_RECORD_H
#define PSI_SESSION_RECORD_H

#include "session/handshake.h"

/* What one party knows after a run. Plain data, so that one process can hand it to another. None of
 * it goes to the peer: a client's CPU time, say, could tell on its result. */
typedef struct psi_report {
    psi_role role;
    psi_op op;
    char protocol[PSI_NAME_SIZE], backend[PSI_NAME_SIZE], variant[PSI_NAME_SIZE];
    unsigned threads;
    uint64_t sizes[2], bytes_sent[2]; /* by role */
    psi_link link;
    bool tls;
    psi_measures measures;
    uint64_t matches, peak_memory, planned_memory;
    double cpu_seconds;
} psi_report;

double psi_report_seconds(const psi_report *report);
static inline uint64_t psi_report_bytes(const psi_report *report) {
    return report->bytes_sent[PSI_SERVER] + report->bytes_sent[PSI_CLIENT];
}

static inline uint64_t psi_union_size(const psi_report *report) {
    return report->sizes[PSI_SERVER] + report->sizes[PSI_CLIENT] - report->matches;
}

typedef enum psi_verdict { PSI_UNCHECKED, PSI_CORRECT, PSI_WRONG } psi_verdict;

/* One line of JSON. reports is by role, and one may be NULL; both are of this machine. */
PSI_MUST_USE psi_status psi_record_format(char **out, psi_arena *arena,
                                          const psi_report *const reports[2], psi_verdict verdict,
                                          psi_error *err);

#endif
