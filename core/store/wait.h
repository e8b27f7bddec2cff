/* Waiting for a lock: for how long, and who is told.
 *
 * Threads with different options share one store, so the rules belong to the thread. */
#pragma once

#include "store/folder.h"

enum { PSI_DEFAULT_TIMEOUT = 30 };

typedef struct psi_wait_rules {
    double timeout;
    psi_notice_fn *notify; /* NULL for standard error */
    void *context;
    bool yields; /* says nothing, and leaves a folder at once to whoever holds it */
} psi_wait_rules;

/* This thread follows them until the arena is released. */
PSI_MUST_USE psi_status psi_wait_by(psi_arena *arena, psi_wait_rules rules, psi_error *err);
/* This thread's rules. If it has none, they are the given ones, or with NULL the defaults. */
psi_wait_rules psi_wait_rules_or(const psi_wait_rules *otherwise);
void psi_notify(const psi_wait_rules *rules, const char *line);

typedef struct psi_wait {
    psi_wait_rules rules;
    const psi_folder *folder;
    double began; /* 0 until the lock is first found taken */
    bool announced;
} psi_wait;

/* For each time that the lock is found taken: whether to try again. */
bool psi_wait_goes_on(psi_wait *wait);
PSI_MUST_USE psi_status psi_wait_failed(const psi_wait *wait, psi_error *err);
