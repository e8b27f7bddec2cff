#include "protocols/oprf_filter/erasure.h"

#include <math.h>

/* The time allowed is cut into steps, which are hours by default. Removals within one step share a
 * deadline, and the last step is left for the work. */
enum { STEPS = 24, CLOCK_SKEW = 3600 };

static size_t count_of(const psi_erasure_schedule *s) {
    size_t count = 0;
    while (count < PSI_MAX_DEADLINES && s->deadlines[count].version) count++;
    return count;
}

void psi_schedule_erasure(psi_erasure_schedule *s, uint64_t version, double now, double seconds) {
    const double step = seconds / STEPS;
    const double due = seconds > 0 ? now + seconds - step : 0;
    size_t count = count_of(s);
    /* Cutting the log off after one removal takes all earlier ones with it. */
    while (count > 0 && s->deadlines[count - 1].due >= due)
        s->deadlines[--count] = (psi_deadline){0};
    if (count == PSI_MAX_DEADLINES || (count > 0 && s->deadlines[count - 1].due > due - step))
        s->deadlines[count - 1].version = version;
    else
        s->deadlines[count] = (psi_deadline){version, now, due};
    s->has_digests = true;
}

/* One that was set in the future was set by a wrong clock, and might never come. */
static double seconds_to(const psi_deadline *d, double now) {
    return d->set - CLOCK_SKEW <= now && now < d->due ? d->due - now : 0;
}

uint64_t psi_take_due_erasures(psi_erasure_schedule *s, double now) {
    psi_deadline *all = s->deadlines;
    size_t due = count_of(s);
    while (due > 0 && seconds_to(&all[due - 1], now) > 0) due--;
    if (due == 0) return 0;
    const uint64_t version = all[due - 1].version;
    memmove(all, all + due, (PSI_MAX_DEADLINES - due) * sizeof *all);
    memset(all + PSI_MAX_DEADLINES - due, 0, due * sizeof *all);
    return version;
}

double psi_seconds_to_erasure(const psi_erasure_schedule *s, double now) {
    double least = INFINITY;
    for (size_t i = 0, count = count_of(s); i < count; i++)
        least = fmin(least, seconds_to(&s->deadlines[i], now));
    return least;
}

uint64_t psi_last_removal(const psi_erasure_schedule *s) {
    const size_t count = count_of(s);
    return count > 0 ? s->deadlines[count - 1].version : 0;
}
