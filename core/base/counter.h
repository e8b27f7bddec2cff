/* One of Linux's performance counters, for the calling thread in user mode. */
#pragma once

#include "base/memory.h"

typedef struct psi_counter psi_counter;

/* Cycles are the core's own, not ticks of a fixed clock. Page faults need no hardware. */
typedef enum psi_event { PSI_CYCLES, PSI_PAGE_FAULTS } psi_event;

/* The error says why this machine gives no such count. */
PSI_MUST_USE psi_status psi_counter_new(psi_counter **out, psi_arena *arena, psi_event event,
                                        psi_error *err);
/* The events since the last lap. NAN if the counter missed any of that time, as it does when it
 * shares its hardware, or the thread moves to a core of another kind. */
double psi_counter_lap(psi_counter *counter);
