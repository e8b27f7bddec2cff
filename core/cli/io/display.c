#include "cli/io/display.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/files/unpack.h"
#include "protocols/oprf_filter/oprf_filter.h"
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

void show_steps(FILE *file, const double seconds[PSI_STEPS]) {
    for (size_t i = 0; i < PSI_STEPS; i++)
        if (seconds[i] > 0 && (i != PSI_TRANSFER || seconds[i] >= 0.0005))
            (void)fprintf(file, "  %-10s %6.3f s\n", psi_step_names[i], seconds[i]);
}

void show_tally(const char *path, const psi_tally *t, uint64_t distinct) {
    psi_error name; /* as in an error, so that it cannot drive a terminal */
    psi_describe(&name, PSI_OK, "%s", psi_file_name(path));
    (void)fprintf(stderr, "%s: %" PRIu64 " rows, %" PRIu64 " distinct keys, %" PRIu64 " skipped",
                  name.message, t->rows, distinct, t->empty + t->invalid);
    if (t->invalid > 0)
        (void)fprintf(stderr, " (%" PRIu64 " invalid, the first on line %" PRIu64 ")", t->invalid,
                      t->first_invalid);
    else if (t->empty > 0)
        (void)fputs(" as empty", stderr);
    if (t->header > 1) (void)fprintf(stderr, "; the header is line %" PRIu64, t->header);
    if (t->encoding_overruled) (void)fputs("; it is Unicode, so --encoding did not apply", stderr);
    (void)fputs("\n", stderr);
}

static void show_outcome(FILE *file, const psi_report *r) {
    const psi_service *s = &r->measures.service;
    const uint64_t ours = r->sizes[r->role];
    const uint64_t theirs = r->sizes[!r->role];
    if (s->preparing && r->role == PSI_CLIENT)
        (void)fprintf(file, "ready to ask about %" PRIu64 " items among the server's %" PRIu64 "\n",
                      s->slots_left > 0 ? s->slots_left : ours, theirs);
    else if (s->preparing)
        (void)fprintf(file, "prepared a client for %" PRIu64 " items\n", theirs);
    else if (r->role == PSI_CLIENT && r->op != PSI_INTERSECT_OP)
        (void)fprintf(file,
                      "%" PRIu64 " of %" PRIu64 " distinct items are among the server's %" PRIu64
                      "; the union has %" PRIu64 "\n",
                      r->matches, ours, theirs, psi_union_size(r));
    else if (r->role == PSI_CLIENT)
        (void)fprintf(
            file, "%" PRIu64 " of %" PRIu64 " distinct items are among the server's %" PRIu64 "\n",
            r->matches, ours, theirs);
    else
        (void)fprintf(file, "served %" PRIu64 " distinct items to a client with %" PRIu64 "\n",
                      ours, theirs);
}

static void show_conditions(FILE *file, const psi_report *r) {
    (void)fprintf(file, "%s on %s, %u thread%s", r->protocol, r->backend, r->threads,
                  r->threads == 1 ? "" : "s");
    if (r->tls) (void)fputs(", TLS", file);
    if (psi_cpu_is_emulated()) (void)fputs(", emulated CPU", file);
    if (psi_link_shapes(&r->link))
        (void)fprintf(file, ", emulated link %s", psi_link_describe(&r->link).text);
    if (r->measures.security_bits > 0 && r->measures.security_bits < 128)
        (void)fprintf(file, ", about %u bits of security", r->measures.security_bits);
    if (!r->measures.service.preparing)
        (void)fprintf(file, "; chance of any false match at most %.2g",
                      r->measures.false_positive_bound);
    (void)fputs("\n", file);
}

/* The report holds a run's options among its parameters. */
static void show_weakness(FILE *file, const psi_report *r) {
    const psi_protocol *protocol = psi_protocol_named(r->protocol);
    const psi_measures *m = &r->measures;
    psi_setting settings[PSI_MAX_OPTIONS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < m->parameter_count && count < PSI_MAX_OPTIONS; i++) {
        const psi_option *option = psi_option_named(protocol, m->parameters[i].name);
        if (!option) continue;
        psi_setting *s = &settings[count++];
        psi_write_name(s->name, option->name);
        s->value = m->parameters[i].value;
        for (size_t c = 0; option->choices && option->choices[c]; c++)
            if (strcmp(option->choices[c], m->parameters[i].word) == 0) s->value = (double)c;
    }
    const char *weakness =
        psi_weakness(protocol, settings, r->sizes[PSI_SERVER], r->sizes[PSI_CLIENT]);
    if (weakness) (void)fprintf(file, "warning: this run was insecure: %s\n", weakness);
}

static void show_service(FILE *file, const psi_report *r) {
    const psi_service *s = &r->measures.service;
    if (r->measures.precomputed)
        (void)fputs("sent the encrypted filter that the state had\n", file);
    if (s->new_key)
        (void)fputs("the server has a new key, so the old filter and slots were dropped\n", file);
    if (s->added + s->removed > 0)
        (void)fprintf(file, "updated the filter: %" PRIu64 " added, %" PRIu64 " removed\n",
                      s->added, s->removed);
    if (s->stateful && !s->preparing && s->slots_taken < r->sizes[PSI_CLIENT] && s->slots_made > 0)
        (void)fprintf(file,
                      "the prepared slots ran out, so %" PRIu64
                      " more were prepared now; psi prepare does that ahead of time\n",
                      r->sizes[PSI_CLIENT] - s->slots_taken);
    else if (s->stateful && s->slots_made + s->slots_taken + s->slots_left > 0)
        (void)fprintf(file, "%" PRIu64 " prepared slots are left\n", s->slots_left);
    if (s->stored && s->budget_left < UINT64_MAX)
        (void)fprintf(file, "%" PRIu64 " items are left of the query budget\n", s->budget_left);
}

/* A run of a few kilobytes is not worth a word, whatever the ratio. */
static void suggest_oprf(FILE *file, const psi_report *r) {
    const double sent = (double)psi_report_bytes(r);
    uint64_t setup;
    uint64_t rest;
    if (strcmp(r->protocol, "bark") != 0 || sent < 1e5) return;
    psi_flow_estimate(psi_protocol_named("oprf"), &setup, &rest, r->sizes[PSI_SERVER],
                      r->sizes[PSI_CLIENT]);
    if (sent > 10 * (double)rest)
        (void)fprintf(file,
                      "note: for sets this unequal, --protocol oprf would send %.2g MB once and "
                      "%.2g MB a query\n",
                      (double)setup / 1e6, (double)rest / 1e6);
}

void show_summary(FILE *file, const psi_report *r) {
    const psi_measures *m = &r->measures;
    show_outcome(file, r);
    show_conditions(file, r);
    for (size_t p = 0; p < PSI_PHASES; p++)
        if (p != PSI_UPDATE || m->phases[p].bytes > 0)
            show_cost(file, psi_phase_names[p], m->phases[p].seconds, m->phases[p].bytes);
    show_cost(file, "total", psi_report_seconds(r), psi_report_bytes(r));
    suggest_oprf(file, r);
    show_weakness(file, r);
    if (r->role == PSI_SERVER) return;

    show_service(file, r);
    if (m->false_positive_bound <= 0.01) return;
    const bool of_server = psi_protocol_named(r->protocol)->client_stores; /* the tested items */
    (void)fprintf(file, "warning: at the server's fpr of %g, up to %.2g %s\n", m->filter_rate,
                  m->filter_rate * (double)r->sizes[of_server ? PSI_SERVER : PSI_CLIENT],
                  of_server ? "of its other items are expected to pass for shared ones"
                            : "matches are expected to be false");
}

void show_error(const psi_error *err) {
    hide_progress();
    (void)fprintf(stderr, "psi: %s\n", err->message);
}
