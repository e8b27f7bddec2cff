#include "store/wait.h"

#include <math.h>

#include "base/clock.h"

/* A shorter wait is the ordinary taking of turns. */
static const double WORTH_A_NOTICE = 1;

typedef struct scope {
    psi_wait_rules rules;
    const struct scope *outer;
} scope;

static _Thread_local const scope *innermost;

static void leave(void *s) { innermost = ((const scope *)s)->outer; }

psi_status psi_wait_by(psi_arena *arena, psi_wait_rules rules, psi_error *err) {
    scope *s;
    PSI_TRY(PSI_NEW(arena, s, 1, err));
    *s = (scope){rules, innermost};
    innermost = s;
    return psi_defer(arena, leave, s, err);
}

psi_wait_rules psi_wait_rules_or(const psi_wait_rules *otherwise) {
    if (innermost) return innermost->rules;
    return otherwise ? *otherwise : (psi_wait_rules){.timeout = PSI_DEFAULT_TIMEOUT};
}

void psi_notify(const psi_wait_rules *rules, const char *line) {
    if (rules->notify)
        rules->notify(rules->context, line);
    else
        (void)fprintf(stderr, "%s\n", line);
}

bool psi_wait_goes_on(psi_wait *wait) {
    const psi_wait_rules *rules = &wait->rules;
    if (wait->began == 0) wait->began = psi_now();
    const double waited = psi_now() - wait->began;
    if (!wait->announced && !rules->yields && waited >= fmin(WORTH_A_NOTICE, rules->timeout / 2)) {
        psi_error line;
        psi_describe(&line, PSI_OK,
                     "waiting up to %g s for the lock on %s, which another run holds",
                     rules->timeout, wait->folder->path);
        psi_notify(rules, line.message);
        wait->announced = true;
    }
    return waited < rules->timeout;
}

psi_status psi_wait_failed(const psi_wait *wait, psi_error *err) {
    return psi_fail(err, PSI_ERR_TIMEOUT,
                    "%s is still locked by another run after %g s; raise --timeout to wait longer",
                    wait->folder->path, wait->rules.timeout);
}
