#include "cli/io/cpus.h"

#include <ctype.h>
#include <sched.h>
#include <stdlib.h>

/* Returns what follows the number, or NULL. */
static const char *scan_cpu(unsigned long *out, const char *text) {
    char *end;
    *out = strtoul(text, &end, 10);
    return isdigit((unsigned char)*text) && *out < CPU_SETSIZE ? end : NULL;
}

static bool parse_list(cpu_set_t *set, const char *text) {
    CPU_ZERO(set);
    for (;; text++) {
        unsigned long first;
        text = scan_cpu(&first, text);
        unsigned long last = first;
        if (text && *text == '-') text = scan_cpu(&last, text + 1);
        if (!text || last < first) return false;
        for (unsigned long cpu = first; cpu <= last; cpu++) CPU_SET(cpu, set);
        if (*text != ',') return *text == 0;
    }
}

psi_status pin_to_cpus(const char *list, psi_error *err) {
    cpu_set_t wanted;
    cpu_set_t granted;
    if (!parse_list(&wanted, list))
        return psi_fail(err, PSI_ERR_USAGE, "cpus must be a list such as 4 or 0,4-7, not '%s'",
                        list);
    if (sched_setaffinity(0, sizeof wanted, &wanted) != 0 ||
        sched_getaffinity(0, sizeof granted, &granted) != 0 || !CPU_EQUAL(&wanted, &granted))
        return psi_fail(err, PSI_ERR_USAGE,
                        "cannot run on cpus %s: some are absent, offline or withheld", list);
    return PSI_OK;
}
