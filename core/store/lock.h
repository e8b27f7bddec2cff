/* The lock by which the writers of a store take turns. */
#pragma once

#include "store/folder.h"

#define PSI_LOCK_FILE "ledger.lock"

typedef struct psi_lock psi_lock;

/* Waits, by this thread's rules, until no other thread, process or host holds the lock. Holds it
 * until the arena is released or the process ends. A process that cannot write the folder only
 * keeps writers out, and only if the lock's file is there. */
PSI_MUST_USE psi_status psi_folder_lock(const psi_lock **out, psi_arena *arena,
                                        const psi_folder *folder, psi_error *err);
/* Whether this process is a forked child of the one that took it, and so does not hold it. */
bool psi_lock_is_parents(const psi_lock *lock);
