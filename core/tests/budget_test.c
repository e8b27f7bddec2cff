/* The default budgets, and their periods by a calendar that the test sets. */
#include "base/clock.h"
#include "net/connection.h"
#include "session/access.h"
#include "tests/folders.h"

enum { DAY = 24 * 60 * 60 };
static double calendar = 1000000000;

/* NOLINTBEGIN(*-reserved-identifier) */
__typeof__(psi_calendar) __wrap_psi_calendar;
double __wrap_psi_calendar(void) { return calendar; }
/* NOLINTEND(*-reserved-identifier) */

typedef struct server {
    psi_config *cfg;
    psi_party_input input;
    psi_charge charge;
} server;

static void free_config(void *cfg) { psi_config_free(cfg); }

/* Its client has a name. */
static server with_set(psi_arena *arena, size_t size) {
    psi_error err;
    psi_set *set;
    server s = {.input = {PSI_SERVER, .peer.name = {1, 2}}};
    CHECK_OK(psi_config_new(&s.cfg, &err));
    CHECK_OK(psi_defer(arena, free_config, s.cfg, &err));
    CHECK_OK(psi_set_reserve(&set, size, &err));
    CHECK_OK(psi_defer(arena, psi_release_set, set, &err));
    s.input.set = set;
    return s;
}

static server with_database(psi_arena *arena) {
    psi_error err;
    server s = with_set(arena, 1);
    const char *path = new_folder(arena)->path;
    CHECK_OK(psi_db_build(path, s.input.set, s.cfg, &err));
    CHECK_OK(psi_db_open(&s.input.db, path, &err));
    CHECK_OK(psi_defer(arena, psi_release_db, s.input.db, &err));
    s.input.set = NULL;
    return s;
}

static psi_status ask(server *s, size_t items, psi_error *err) {
    return psi_charge_run(&s->charge, &(psi_run){.client_size = items}, &s->input, s->cfg, err);
}

static void a_set_allows_each_client_one_run_of_a_bounded_size(void) {
    static const size_t sizes[][2] = {{1000, 65536}, {5000, 80000}};
    PSI_SCRATCH(arena);
    psi_error err;
    for (size_t i = 0; i < PSI_COUNT(sizes); i++) {
        server s = with_set(&arena, sizes[i][0]);
        for (s.input.peer.name.lo = 1; s.input.peer.name.lo < 20; s.input.peer.name.lo++) {
            CHECK_FAILS(ask(&s, sizes[i][1] + 1, &err), PSI_ERR_PEER, "--budget");
            CHECK_OK(ask(&s, sizes[i][1], &err));
            calendar += DAY;
            CHECK_FAILS(ask(&s, 0, &err), PSI_ERR_PEER, "--runs 1");
        }
    }
}

static void a_database_allows_ten_thousand_items_a_day(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    server s = with_database(&arena);
    CHECK_OK(ask(&s, 9999, &err));
    calendar += DAY - 1;
    CHECK_OK(ask(&s, 1, &err));
    CHECK_FAILS(ask(&s, 1, &err), PSI_ERR_PEER, "0 of 10000 left");
    calendar += 1;
    CHECK_OK(ask(&s, 10000, &err));
}

static void a_budget_that_was_given_renews_only_with_a_period(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    server s = with_database(&arena);
    CHECK_OK(psi_config_set(s.cfg, "budget", "5", &err));
    CHECK_OK(ask(&s, 5, &err));
    calendar += DAY;
    CHECK_FAILS(ask(&s, 1, &err), PSI_ERR_PEER, "--budget");
    calendar -= 2 * DAY;
    CHECK_FAILS(ask(&s, 1, &err), PSI_ERR_PEER, "--budget");
}

static void a_period_that_began_in_the_future_renews(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    server s = with_database(&arena);
    CHECK_OK(ask(&s, 10000, &err));
    calendar -= 5;
    CHECK_FAILS(ask(&s, 1, &err), PSI_ERR_PEER, "--budget");
    calendar -= 365 * DAY;
    CHECK_OK(ask(&s, 10000, &err));
    CHECK_FAILS(ask(&s, 1, &err), PSI_ERR_PEER, "--budget");
}

static void a_refund_stays_within_its_period(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    server s = with_database(&arena);
    CHECK_OK(ask(&s, 10000, &err));
    CHECK_OK(psi_refund_client(&s.charge, &err));
    CHECK_OK(ask(&s, 10000, &err));
    psi_charge yesterdays = s.charge;
    calendar += DAY;
    CHECK_OK(ask(&s, 10000, &err));
    CHECK_OK(psi_refund_client(&yesterdays, &err));
    CHECK_FAILS(ask(&s, 1, &err), PSI_ERR_PEER, "--budget");
}

static void anonymous_clients_have_only_the_limits_that_were_given(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    server servers[] = {with_set(&arena, 1), with_database(&arena)};
    for (server *s = servers; s < servers + PSI_COUNT(servers); s++) {
        s->input.peer = (psi_identity){0};
        for (int i = 0; i < 3; i++) CHECK_OK(ask(s, PSI_MAX_ITEMS, &err));
        CHECK_OK(psi_config_set(s->cfg, "runs", "2", &err));
        for (int i = 0; i < 2; i++) CHECK_OK(ask(s, PSI_MAX_ITEMS, &err));
        CHECK_FAILS(ask(s, 1, &err), PSI_ERR_PEER, "--runs 2");
    }
}

static void a_run_past_any_budget_is_refused_before_it_queues(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    server s = with_set(&arena, 1);
    CHECK_FAILS(psi_admit_run(&(psi_run){.client_size = 65537}, &s.input, s.cfg, &err),
                PSI_ERR_PEER, "--budget");
    CHECK_OK(psi_admit_run(&(psi_run){.client_size = 65536}, &s.input, s.cfg, &err));
    CHECK_OK(ask(&s, 65536, &err));
}

static void a_child_forked_for_one_connection_cannot_keep_a_sets_budget(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    psi_connection parents = {.owner = getppid()};
    const psi_run run = {.client_size = 1};
    server set = with_set(&arena, 1);
    server db = with_database(&arena);
    set.input.connection = db.input.connection = &parents;
    CHECK_OK(psi_admit_run(&run, &db.input, db.cfg, &err));
    CHECK_FAILS(psi_admit_run(&run, &set.input, set.cfg, &err), PSI_ERR_USAGE, "forked");
    set.input.peer = (psi_identity){0};
    CHECK_OK(psi_admit_run(&run, &set.input, set.cfg, &err));
}

int main(void) {
    RUN(a_set_allows_each_client_one_run_of_a_bounded_size);
    RUN(a_database_allows_ten_thousand_items_a_day);
    RUN(a_budget_that_was_given_renews_only_with_a_period);
    RUN(a_period_that_began_in_the_future_renews);
    RUN(a_refund_stays_within_its_period);
    RUN(anonymous_clients_have_only_the_limits_that_were_given);
    RUN(a_run_past_any_budget_is_refused_before_it_queues);
    RUN(a_child_forked_for_one_connection_cannot_keep_a_sets_budget);
}
