/* Time, in seconds. */
#pragma once

#include <time.h>

static inline double psi_clock(clockid_t clock) {
    struct timespec now;
    (void)clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline double psi_now(void) { return psi_clock(CLOCK_MONOTONIC); }

/* Since 1970. */
double psi_calendar(void);

/* A negative time counts as none. */
static inline struct timespec psi_timespec(double seconds) {
    if (seconds < 0) seconds = 0;
    const time_t whole = (time_t)seconds;
    return (struct timespec){.tv_sec = whole, .tv_nsec = (long)((seconds - (double)whole) * 1e9)};
}
