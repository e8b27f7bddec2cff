/* The set builder, results as arrays, a database's description and the server loop, through
 * psilab.h alone. */
#include <math.h>
#include <pthread.h>

#include "tests/folders.h"

#define CELL(text)                                                                                 \
    { text, sizeof(text) - 1 }

static psi_config *config_of(const char *const *settings) {
    psi_error err;
    psi_config *cfg;
    CHECK_OK(psi_config_new(&cfg, &err));
    for (; *settings; settings += 2) CHECK_OK(psi_config_set(cfg, settings[0], settings[1], &err));
    return cfg;
}
#define CONFIG(...) config_of((const char *const[]){__VA_ARGS__, NULL})

static bool is(psi_item item, const char *text) {
    return item.bytes && item.length == strlen(text) && memcmp(item.bytes, text, item.length) == 0;
}

static void add(psi_set_builder *builder, const psi_item *cells, bool skipped) {
    psi_error err;
    psi_row_status row;
    CHECK_OK(psi_set_builder_add(builder, &row, cells, &err));
    CHECK(row.skipped == skipped);
}

static void rows_of_two_builders_make_one_set(void) {
    psi_error err;
    psi_config *cfg = CONFIG("kind", "hex", "op", "union");
    psi_set_builder *builders[3];
    psi_row_status row;
    psi_set *set;
    for (size_t i = 0; i < 3; i++)
        CHECK_OK(psi_set_builder_new(&builders[i], i < 2 ? 2 : 1, false, cfg, &err));
    add(builders[0], (psi_item[]){CELL("0xAB"), CELL("1")}, false);
    CHECK_FAILS(psi_set_builder_add(builders[0], &row, (psi_item[]){CELL("1"), CELL("z")}, &err),
                PSI_ERR_INPUT, "position 1 is not hexadecimal");
    CHECK(row.flaw && row.column == 1);
    add(builders[1], (psi_item[]){CELL(""), CELL(" ")}, true);
    add(builders[1], (psi_item[]){CELL("ab"), CELL("1")}, false);
    add(builders[1], (psi_item[]){CELL("a"), CELL("b1")}, false);
    CHECK_FAILS(psi_set_builder_move(builders[0], builders[2], &err), PSI_ERR_USAGE, "alike");
    CHECK_OK(psi_set_builder_move(builders[0], builders[1], &err));
    CHECK_OK(psi_set_builder_finish(builders[0], &set, &err));

    CHECK(psi_set_size(set) == 2 && psi_set_skipped(set) == 1 && !psi_set_item(set, 2).bytes);
    CHECK(is(psi_item_column(psi_set_item(set, 0), 2, 0), "ab"));
    CHECK(is(psi_item_column(psi_set_item(set, 1), 2, 1), "b1"));
    psi_set_free(set);
    for (size_t i = 0; i < 3; i++) psi_set_builder_free(builders[i]);
    psi_config_free(cfg);
}

static psi_status feed(void *conflicting, psi_set_builder *builder, psi_error *err) {
    (void)err;
    add(builder, (psi_item[]){CELL("fig"), CELL("purple")}, false);
    add(builder, (psi_item[]){CELL(""), CELL("none")}, true);
    add(builder, (psi_item[]){CELL("pear"), CELL("")}, false);
    if (conflicting) add(builder, (psi_item[]){CELL("fig"), CELL("green")}, false);
    return PSI_OK;
}

static psi_status build(const char *folder, size_t *conflict, const psi_config *cfg,
                        psi_error *err) {
    psi_set_builder *builder;
    psi_values seconds;
    uint64_t size;
    PSI_TRY(psi_set_builder_new(&builder, 1, true, cfg, err));
    const psi_status status =
        psi_db_build_from(folder, &size, &seconds, builder, feed, conflict, cfg, err);
    CHECK(status == PSI_OK ? size == 2 && seconds.count > 0
                           : psi_set_builder_conflict(builder, conflict));
    psi_set_builder_free(builder);
    return status;
}

typedef struct server {
    psi_listener *listener;
    psi_db *db;
    psi_config *cfg;
    size_t served, failed;
} server;

static void count_outcome(void *context, const char *peer, const psi_result *result,
                          const psi_error *failure) {
    server *s = context;
    CHECK(strncmp(peer, "127.0.0.1:", 10) == 0);
    CHECK(!result != !failure && (failure || psi_result_outputs(result) == 0));
    ++*(result ? &s->served : &s->failed);
}

static void *serve(void *argument) {
    psi_error err;
    server *s = argument;
    CHECK_OK(psi_serve_clients(s->listener, NULL, s->db, count_outcome, s, s->cfg, &err));
    return NULL;
}

static void query(const char *address, const psi_config *cfg) {
    const psi_item items[] = {CELL("pear"), CELL(""), CELL("plum"), CELL("fig"), CELL("pear")};
    psi_error err;
    psi_set *set;
    psi_connection *connection;
    psi_result *result;
    size_t count;
    CHECK_OK(psi_set_new_as(&set, items, 5, cfg, &err));
    CHECK_OK(psi_connect(&connection, address, 30, &err));
    CHECK_OK(psi_query(connection, &result, set, cfg, &err));
    psi_connection_free(connection);
    psi_set_free(set);

    CHECK(psi_result_outputs(result) == (PSI_OUTPUT_FLAGS | PSI_OUTPUT_LABELS));
    CHECK(memcmp(psi_result_flags(result, &count), "\1\0\0\1\1", 5) == 0 && count == 5);
    const psi_item *labels = psi_result_labels(result, &count);
    CHECK(count == 5 && is(labels[0], "") && !labels[2].bytes && is(labels[3], "purple"));
    CHECK(!psi_result_items(result, &count) && count == 0);
    psi_result_free(result);
}

static void a_fed_database_is_described_and_served(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    const char *folder = new_folder(&arena)->path;
    server s = {.cfg = CONFIG("protocol", "he", "max-clients", "2")};
    size_t conflict[2] = {0};
    psi_values facts;
    CHECK_FAILS(build(folder, conflict, s.cfg, &err), PSI_ERR_INPUT, "labels differ");
    CHECK(conflict[0] == 0 && conflict[1] == 3);
    CHECK_OK(build(folder, NULL, s.cfg, &err));
    CHECK_OK(psi_db_open(&s.db, folder, &err));
    CHECK_OK(psi_db_describe(s.db, &facts, &err));
    CHECK(strcmp(facts.at[0].text, "he") == 0 && isnan(facts.at[0].number));
    CHECK(strcmp(facts.at[2].name, "items") == 0 && facts.at[2].number == 2);

    pthread_t thread;
    psi_connection *idle;
    CHECK_OK(psi_listen(&s.listener, "127.0.0.1:0", &err));
    CHECK(pthread_create(&thread, NULL, serve, &s) == 0);
    CHECK_OK(psi_connect(&idle, psi_listener_address(s.listener), 30, &err));
    query(psi_listener_address(s.listener), s.cfg);
    psi_listener_cancel(s.listener);
    psi_connection_free(idle);
    CHECK(pthread_join(thread, NULL) == 0 && s.served == 1 && s.failed == 1);
    psi_listener_free(s.listener);
    psi_db_free(s.db);
    psi_config_free(s.cfg);
}

static void options_are_listed_once_and_read_back(void) {
    psi_config *cfg = CONFIG("kind", "email", "timeout", "2^3", "insecure", "yes");
    CHECK(strcmp(psi_config_get(cfg, "kind").text, "email") == 0);
    CHECK(psi_config_get(cfg, "timeout").number == 8 &&
          psi_config_get(cfg, "insecure").number == 1);
    CHECK(!psi_config_get(cfg, "link").text[0] && !psi_config_get(cfg, "absent").text[0]);
    psi_option_info a;
    psi_option_info b;
    for (size_t i = 0; psi_option_at(&a, i); i++) {
        psi_error err;
        for (size_t k = 0; k < i; k++) CHECK(psi_option_at(&b, k) && strcmp(a.name, b.name) != 0);
        CHECK(psi_config_set(cfg, a.name, "1", &err) == PSI_OK ||
              !strstr(err.message, "unknown option"));
    }
    psi_config_free(cfg);
}

int main(void) {
    RUN(rows_of_two_builders_make_one_set);
    RUN(a_fed_database_is_described_and_served);
    RUN(options_are_listed_once_and_read_back);
}
