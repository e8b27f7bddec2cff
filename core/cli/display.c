#include "cli/display.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "session/machine.h"

enum { BAR_WIDTH = 30, LINE_WIDTH = BAR_WIDTH + 16 };
static double last_drawn; /* 0 while no bar is on the screen */

static void draw_bar(void *context, const char *phase, double fraction) {
    (void)context;
    if (psi_now() < last_drawn + 0.05) return;
    last_drawn = psi_now();
    char bar[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i < fraction * BAR_WIDTH ? '#' : '-';
    (void)fprintf(stderr, "\r%-7s [%s] %3.0f%%", phase, bar, 100 * fraction);
}

void show_progress(psi_config *cfg) {
    if (isatty(STDERR_FILENO)) psi_config_on_progress(cfg, draw_bar, NULL);
}

void hide_progress(void) {
    if (last_drawn == 0) return;
    (void)fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
    last_drawn = 0;
}

static void show_cost(FILE *file, const char *name, double seconds, uint64_t bytes) {
    (void)fprintf(file, "  %-7s %9.3f s %12.3f MB\n", name, seconds, (double)bytes / 1e6);
}

void show_summary(FILE *file, const psi_report *r) {
    const uint64_t ours = r->sizes[r->role];
    const uint64_t theirs = r->sizes[!r->role];
    if (r->role == PSI_CLIENT)
        (void)fprintf(
            file, "%" PRIu64 " of %" PRIu64 " distinct items are among the server's %" PRIu64 "\n",
            r->matches, ours, theirs);
    else
        (void)fprintf(file, "served %" PRIu64 " distinct items to a client with %" PRIu64 "\n",
                      ours, theirs);

    (void)fprintf(file, "%s on %s, %u thread%s", r->protocol, r->backend, r->threads,
                  r->threads == 1 ? "" : "s");
    if (r->tls) (void)fputs(", TLS", file);
    if (psi_cpu_is_emulated()) (void)fputs(", emulated CPU", file);
    if (psi_link_shapes(&r->link))
        (void)fprintf(file, ", emulated link %s", psi_link_describe(&r->link).text);
    (void)fprintf(file, "; chance of any false match at most %.2g\n",
                  r->measures.false_positive_bound);

    for (size_t p = 0; p < PSI_PHASES; p++)
        show_cost(file, psi_phase_names[p], r->measures.phases[p].seconds,
                  r->measures.phases[p].bytes);
    show_cost(file, "total", psi_report_seconds(r), psi_report_bytes(r));
    if (r->role == PSI_CLIENT && r->measures.false_positive_bound > 0.01)
        (void)fprintf(
            file,
            "warning: at the server's fpr of %g, up to %.2g matches are expected to be false\n",
            r->measures.filter_rate, r->measures.filter_rate * (double)ours);
}

void show_error(const psi_error *err) {
    hide_progress();
    (void)fprintf(stderr, "psi: %s\n", err->message);
}
