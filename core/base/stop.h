/* Stopping a computation that nobody waits for any more. */
#pragma once

#include "psilab.h"

/* Both flags are read and written atomically. */
typedef struct psi_stop {
    const bool *cancelled;  /* the caller's, or NULL */
    bool failed;            /* the peer has gone, or given up */
    const psi_error *cause; /* of that, which does not change once the flag is set */
} psi_stop;

/* What stops this thread's work, or NULL. A pool's workers take on their caller's. */
extern __thread const psi_stop *psi_thread_stop;

/* Fails if this thread's work should stop. A long loop calls it every few milliseconds, at points
 * that depend on no secret. It makes no system call. */
PSI_MUST_USE psi_status psi_check_stop(psi_error *err);
