/* When each removal must have left a database's folder.
 *
 * A removed item's digest goes at the next rewrite of the base. Its PRF value stays in the log for
 * the clients that have yet to hear of the removal. But whoever has the folder has the key, and can
 * test a guess against that value, so at the removal's deadline the log is cut off after it. */
#pragma once

#include "base/bits.h"

/* Of all the removals up to a version. Times are by the calendar. */
typedef struct psi_deadline {
    uint64_t version; /* 0 if there is no such deadline */
    double set, due;
} psi_deadline;

enum { PSI_MAX_DEADLINES = 32 };

typedef struct psi_erasure_schedule {
    uint64_t version;     /* it covers the log up to this */
    uint64_t has_digests; /* whether the log may still have a removed item's digest */
    psi_deadline deadlines[PSI_MAX_DEADLINES]; /* the earliest first */
} psi_erasure_schedule;

/* Notes that what was removed up to this version must be gone within so many seconds. */
void psi_schedule_erasure(psi_erasure_schedule *s, uint64_t version, double now, double seconds);
/* Drops the deadlines that have come, and gives the last of their versions, or 0. */
uint64_t psi_take_due_erasures(psi_erasure_schedule *s, double now);
/* Until a deadline comes: 0 if one has, and infinite if there is none. */
double psi_seconds_to_erasure(const psi_erasure_schedule *s, double now);
/* The version of the last removal, or 0. */
uint64_t psi_last_removal(const psi_erasure_schedule *s);
