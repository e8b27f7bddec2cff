#include "base/meter.h"

#include <time.h>

__thread psi_meter *psi_thread_meter;

static uint64_t nanoseconds(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t psi_meter_begin(void) { return psi_thread_meter ? nanoseconds() : 0; }

void psi_meter_charge(psi_activity activity, uint64_t began, uint64_t units) {
    psi_meter *const meter = psi_thread_meter;
    if (!meter) return;
    __atomic_fetch_add(&meter->nanoseconds[activity], nanoseconds() - began, __ATOMIC_RELAXED);
    __atomic_fetch_add(&meter->units[activity], units, __ATOMIC_RELAXED);
}

void psi_meter_drain(psi_profile *profile) {
    psi_meter *const meter = psi_thread_meter;
    for (size_t i = 0; meter && i < PSI_ACTIVITIES; i++) {
        profile->nanoseconds[i] += __atomic_exchange_n(&meter->nanoseconds[i], 0, __ATOMIC_SEQ_CST);
        profile->units[i] += __atomic_exchange_n(&meter->units[i], 0, __ATOMIC_SEQ_CST);
    }
}

void psi_profile_add(psi_profile *sum, const psi_profile *more) {
    for (size_t i = 0; i < PSI_ACTIVITIES; i++) {
        sum->nanoseconds[i] += more->nanoseconds[i];
        sum->units[i] += more->units[i];
    }
}
