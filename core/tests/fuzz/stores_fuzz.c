/* A database and a client's state, with any of their ledgers' rows and bulk files edited, and then
 * used. Every checksum is zero in this program, so the edits reach the code behind them. */
#include <sqlite3.h>

#include "session/config.h"
#include "store/bulk_layout.h"
#include "tests/folders.h"
#include "tests/fuzz/fuzz.h"
#include "tests/scenarios.h"

enum { QUERY, QUERY_AFRESH, ADD, REMOVE, CHECK_ALL, USES };

/* NOLINTBEGIN(*-reserved-identifier) */
__typeof__(psi_checksum) __wrap_psi_checksum;
uint64_t __wrap_psi_checksum(psi_block name, uint64_t number, const void *bytes, size_t size) {
    (void)name, (void)number;
    static _Thread_local volatile uint8_t last; /* so that a wrong size still shows */
    if (size > 0) last = ((const uint8_t *)bytes)[size - 1];
    return 0 * (uint64_t)last;
}
/* NOLINTEND(*-reserved-identifier) */

/* ---- A store's pieces: its rows, and then its bulk files ---- */

enum { MAX_PIECES = 32 };

typedef struct piece {
    char name[NAME_MAX + 1]; /* of a table, or of a file */
    int64_t row;             /* 0 for a file */
    span contents;
} piece;

static sqlite3_stmt *start(sqlite3 *db, const char *pattern, const char *table) {
    char text[2 * NAME_MAX];
    sqlite3_stmt *statement;
    (void)sqlite3_snprintf(sizeof text, text, pattern, table);
    CHECK(sqlite3_prepare_v2(db, text, -1, &statement, NULL) == SQLITE_OK);
    return statement;
}

static sqlite3 *open_ledger(const psi_folder *folder) {
    char path[PATH_MAX];
    sqlite3 *db;
    (void)snprintf(path, sizeof path, "%s/%s", folder->path, PSI_LEDGER_FILE);
    CHECK(sqlite3_open(path, &db) == SQLITE_OK);
    return db;
}

static void add_piece(piece *pieces, size_t *count, const char *name, int64_t row, span contents) {
    CHECK(*count < MAX_PIECES);
    piece *p = &pieces[(*count)++];
    *p = (piece){.row = row, .contents = contents};
    memcpy(p->name, name, strlen(name));
}

static void list_rows(psi_arena *arena, piece *pieces, size_t *count, const psi_folder *folder) {
    sqlite3 *db = open_ledger(folder);
    sqlite3_stmt *tables = start(db, "SELECT name FROM sqlite_master WHERE type = '%s'", "table");
    while (sqlite3_step(tables) == SQLITE_ROW) {
        const char *table = (const char *)sqlite3_column_text(tables, 0);
        sqlite3_stmt *rows = start(db, "SELECT put, bytes FROM \"%s\" ORDER BY put", table);
        while (sqlite3_step(rows) == SQLITE_ROW) {
            buffer *bytes = new_buffer(arena);
            append(bytes, sqlite3_column_blob(rows, 1), (size_t)sqlite3_column_bytes(rows, 1));
            add_piece(pieces, count, table, sqlite3_column_int64(rows, 0), span_of(bytes));
        }
        CHECK(sqlite3_finalize(rows) == SQLITE_OK);
    }
    CHECK(sqlite3_finalize(tables) == SQLITE_OK && sqlite3_close(db) == SQLITE_OK);
}

static size_t list_pieces(psi_arena *arena, piece pieces[MAX_PIECES], const psi_folder *folder) {
    size_t count = 0;
    struct dirent **entries;
    list_rows(arena, pieces, &count, folder);
    const int files = scandir(folder->path, &entries, NULL, alphasort);
    CHECK(files > 0);
    for (int i = 0; i < files; i++) {
        const char *name = entries[i]->d_name;
        if (psi_is_bulk_name(name))
            add_piece(pieces, &count, name, 0, read_file(arena, folder, name));
        free(entries[i]);
    }
    free(entries);
    return count;
}

static void rewrite(const psi_folder *folder, const piece *p, span contents) {
    if (!p->row) {
        write_into(folder, p->name, 0, contents);
        resize(folder, p->name, contents.size);
        return;
    }
    sqlite3 *db = open_ledger(folder);
    sqlite3_stmt *update = start(db, "UPDATE \"%s\" SET bytes = ? WHERE put = ?", p->name);
    CHECK(sqlite3_bind_blob64(update, 1, contents.bytes, contents.size, NULL) == SQLITE_OK);
    CHECK(sqlite3_bind_int64(update, 2, p->row) == SQLITE_OK);
    CHECK(sqlite3_step(update) == SQLITE_DONE);
    CHECK(sqlite3_finalize(update) == SQLITE_OK && sqlite3_close(db) == SQLITE_OK);
}

/* ---- Editing and using ---- */

/* Gives whether anything changed. */
static bool edit_store(psi_arena *arena, const psi_folder *folder, input in) {
    piece *pieces = NEW(arena, piece, MAX_PIECES);
    const size_t count = list_pieces(arena, pieces, folder);
    bool changed = false;
    for (unsigned edits = 0; in.left > 0 && edits < 8; edits++) {
        CHECK(count > 0);
        piece *p = &pieces[take_number(&in, 1) % count];
        const size_t size = (size_t)psi_max(p->contents.size + take_number(&in, 1), 128) - 128;
        uint8_t *bytes = NEW(arena, uint8_t, size);
        apply_edit((edit){0, p->contents}, bytes, size);
        apply_edit(take_edit(&in), bytes, size);
        if (same_bytes(p->contents, (span){bytes, size})) continue;
        p->contents = (span){bytes, size};
        rewrite(folder, p, p->contents);
        changed = true;
    }
    return changed;
}

static psi_status query(two_party *d, psi_error *err) {
    run_parties(d);
    for (const side *s = d->sides; s < d->sides + 2; s++) check_outcome(s->status, &s->err);
    *err = client_of(d)->err;
    return client_of(d)->status;
}

static psi_status use(two_party *d, const scenario *s, uint64_t how, psi_error *err) {
    side *server = server_of(d);
    psi_config stored;
    uint64_t changed;
    PSI_TRY(open_store(d, s, PSI_SERVER, err));
    psi_db *db = server->part.db;
    stored = *client_of(d)->cfg;
    PSI_TRY(psi_config_use_db(&stored, db, err));
    stored.budget = server->cfg->budget;
    *server->cfg = stored;
    if (how == QUERY) PSI_TRY(open_store(d, s, PSI_CLIENT, err));
    switch (how) {
    case ADD: return psi_db_add(db, &changed, set_of_one(d->arena, 1), &stored, err);
    case REMOVE:
        return psi_db_remove(db, &changed, set_of_one(d->arena, server->items[0]), &stored, err);
    case CHECK_ALL: return psi_db_describe(db, &(psi_values){0}, err);
    default: return query(d, err);
    }
}

/* An input has a scenario's stores, the party whose store is edited, a use, and the edits. */
static const scenario *scenario_with_stores(uint64_t number) {
    while (scenario_at(number % scenario_count())->kind != UPDATING) number++;
    return scenario_at(number % scenario_count());
}

static void sow_piece(psi_arena *arena, const uint8_t head[4], span contents, size_t offset,
                      size_t size) {
    buffer *seed = new_buffer(arena);
    append(seed, head, 4);
    put_number(seed, 128, 1);
    put_edit(seed, contents, offset, size);
    keep_seed(seed);
}

/* The headers get a seed in every scenario: for their ends, as keys fill the middle. Other pieces
 * are the same under each protocol, and take turns. */
void sow(psi_arena *arena) {
    piece *pieces = NEW(arena, piece, MAX_PIECES);
    for (size_t number = 0, turn = 0; number < scenario_count(); number++) {
        if (scenario_at(number)->kind != UPDATING) continue;
        for (psi_role role = 0; role < 2; role++) {
            (void)set_up_scenario(arena, scenario_at(number));
            const size_t count = list_pieces(arena, pieces, store_of(role));
            CHECK(count > 1);
            size_t header = 0; /* a database's short rows come before it */
            while (pieces[header].contents.size < 480) CHECK(++header < count);
            for (size_t k = 0; k < 4; k++) {
                const size_t i =
                    k < 2 ? header : (header + 1 + (turn / 8 * 2 + k) % (count - 1)) % count;
                const span whole = pieces[i].contents;
                const size_t offset = k == 1                     ? whole.size - 480
                                      : !pieces[i].row && k == 3 ? PSI_PAGE
                                                                 : 0;
                const uint8_t head[4] = {(uint8_t)number, (uint8_t)role,
                                         role == PSI_SERVER ? turn % USES : QUERY, (uint8_t)i};
                sow_piece(arena, head, whole, offset, k == 1 ? 480 : k == 0 ? 352 : 96);
                turn++;
            }
        }
    }
}

void fuzz(psi_arena *arena, input in) {
    psi_error err;
    const scenario *s = scenario_with_stores(take_number(&in, 1));
    const psi_role role = take_number(&in, 1) % 2;
    const uint64_t how = take_number(&in, 1) % USES;
    two_party *d = set_up_scenario(arena, s);
    const bool changed = edit_store(arena, store_of(role), in);
    const psi_status status = use(d, s, role == PSI_SERVER ? how : QUERY, &err);
    check_outcome(status, &err);
    if (!changed) CHECK_OK(status);
}
