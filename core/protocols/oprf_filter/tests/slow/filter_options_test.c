/* The size of the filter that a run sends, for each kind and rate. */
#include <math.h>

#include "tests/two_party.h"

static void the_filter_that_is_sent_follows_the_options(void) {
    static const struct {
        const char *filter, *fpr;
        double bits; /* an item */
    } cases[] = {{"cuckoo", "0", 47},
                 {"cuckoo", "1e-9", 36},
                 {"bloom", "1e-9", 43.2},
                 {"bloom", "1e-3", 14.4},
                 {"counting", "1e-3", 57.6}};
    for (size_t i = 0; i < PSI_COUNT(cases); i++) {
        PSI_SCRATCH(arena);
        two_party *d = new_two_party(&arena, "gc", (sizes){4096, 2, 2}, 910 + i);
        configure(server_of(d), "filter", cases[i].filter);
        configure_both(d, "fpr", cases[i].fpr);
        run_and_check(d);
        const uint64_t bytes = client_of(d)->result->report.measures.phases[PSI_SETUP].bytes;
        CHECK(fabs(8 * (double)bytes / 4096 / cases[i].bits - 1) < 0.05);
    }
}

int main(void) { RUN(the_filter_that_is_sent_follows_the_options); }
