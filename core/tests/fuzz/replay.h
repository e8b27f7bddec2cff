/* One party of a scenario, alone with a recording of its peer. */
#pragma once

#include "tests/fuzz/fuzz.h"
#include "tests/scenarios.h"

/* What the peer of this role sends when the scenario is run in full. */
static inline const tap *recording_for(size_t number, psi_role role) {
    static psi_arena lasting;
    static tap taps[UINT8_MAX + 1][2];
    if (!taps[number][0].log) {
        PSI_SCRATCH(arena);
        two_party *d = open_scenario(&arena, scenario_at(number));
        for (size_t i = 0; i < 2; i++)
            d->sides[i].tap.log = taps[number][i].log = new_buffer(&lasting);
        run_parties(d);
        check_scenario(d, scenario_at(number));
    }
    return &taps[number][!role];
}

static inline ssize_t write_nowhere(void *context, const struct iovec *parts, int count) {
    (void)context;
    size_t size = 0;
    for (int i = 0; i < count; i++) size += parts[i].iov_len;
    return (ssize_t)size;
}

static inline void never_wait(void *context, short events, double seconds) {
    (void)context, (void)events, (void)seconds;
}

static inline void never_finish(void *context) { (void)context; }

/* Gives the party's status. A stream that never stalls leaves no excuse for a timeout. */
static inline psi_status replay(psi_arena *arena, size_t number, psi_role role, psi_stream stream) {
    psi_error err;
    two_party *d = set_up_scenario(arena, scenario_at(number));
    side *s = &d->sides[role];
    CHECK_OK(open_store(d, scenario_at(number), role, &err));
    run_one_party(d, role, stream);
    check_outcome(s->status, &s->err);
    CHECK(s->status != PSI_ERR_TIMEOUT);
    return s->status;
}
