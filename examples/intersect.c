/* One party of an intersection, whose items are its arguments.
 *
 *     cc intersect.c $(pkg-config --cflags --libs psilab) -o intersect
 *     ./intersect serve 127.0.0.1:7700 fig plum &
 *     ./intersect query 127.0.0.1:7700 pear plum */
#include <psilab.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc < 4) return 2;
    const bool serving = strcmp(argv[1], "serve") == 0;
    const size_t count = (size_t)argc - 3;
    char **words = argv + 3;
    psi_item *items = calloc(count, sizeof *items);
    if (!items) return 1;
    for (size_t i = 0; i < count; i++) items[i] = (psi_item){words[i], strlen(words[i])};

    psi_error err;
    psi_config *cfg = NULL;
    psi_set *set = NULL;
    psi_listener *listener = NULL;
    psi_connection *connection = NULL;
    psi_result *result = NULL;
    bool failed = psi_config_new(&cfg, &err) || psi_set_new_as(&set, items, count, cfg, &err);
    if (serving)
        failed = failed || psi_listen(&listener, argv[2], &err) ||
                 psi_accept(listener, &connection, 30, &err) ||
                 psi_serve(connection, &result, set, cfg, &err);
    else
        failed = failed || psi_connect(&connection, argv[2], 30, &err) ||
                 psi_query(connection, &result, set, cfg, &err);
    psi_connection_free(connection);

    if (failed) (void)fprintf(stderr, "%s\n", err.message);
    for (size_t i = 0; !failed && i < count; i++)
        if (psi_result_has(result, i)) (void)puts(words[i]);
    psi_result_free(result);
    psi_listener_free(listener);
    psi_set_free(set);
    psi_config_free(cfg);
    free(items);
    return failed;
}
