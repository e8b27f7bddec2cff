/* A ledger's transactions and rows. */
#include "store/ledger.h"

#include <pthread.h>

#include "base/clock.h"
#include "store/checksum.h"
#include "store/ledger_file.h"

enum { SHOW, BELOW, ABOVE, PUT, DELETE, FORGET, CLEAR, STATEMENTS };

/* Whether an entry of the index agrees with its row. */
#define ENTRY_AGREES "SELECT e.key IS r.key FROM \"%s\" e LEFT JOIN \"%s\" r ON r.put = e.put"

/* A row that is put gets a greater number than any other in its table. */
static const char *const patterns[STATEMENTS] = {
    [SHOW] = "SELECT seal, bytes FROM \"%s\" WHERE key = ?",
    [BELOW] = ENTRY_AGREES " WHERE e.key < ? ORDER BY e.key DESC LIMIT 1",
    [ABOVE] = ENTRY_AGREES " WHERE e.key > ? ORDER BY e.key LIMIT 1",
    [PUT] = "REPLACE INTO \"%s\" (key, seal, bytes) VALUES (?, ?, ?)",
    [DELETE] = "DELETE FROM \"%s\" WHERE key = ?",
    [FORGET] = ("DELETE FROM \"%s\""
                " WHERE put <= (SELECT put FROM \"%s\" ORDER BY put DESC LIMIT 1 OFFSET ?)"),
    [CLEAR] = "DELETE FROM \"%s\"",
};

struct psi_ledger {
    psi_sql sql;
    psi_wait_rules rules;                    /* its opener's, for a thread that has none */
    pthread_mutex_t turn;                    /* held for the whole of a transaction */
    sqlite3_stmt *(*statements)[STATEMENTS]; /* by table */
    sqlite3_stmt *current;                   /* which may still be showing a row */
    psi_block key;                           /* that it is bound to */
};

psi_status psi_ledger_open(psi_ledger **out, psi_arena *arena, const psi_folder *folder,
                           const psi_ledger_format *format, bool create, psi_error *err) {
    *out = NULL;
    psi_ledger *ledger = NULL;
    PSI_TRY(PSI_NEW(arena, ledger, 1, err));
    *ledger = (psi_ledger){.sql = {.folder = folder, .format = format},
                           .rules = psi_wait_rules_or(NULL),
                           .turn = PTHREAD_MUTEX_INITIALIZER};
    PSI_TRY(PSI_NEW(arena, ledger->statements, psi_table_count(format), err));
    PSI_TRY(psi_sql_open(&ledger->sql, arena, create, err));
    for (unsigned table = 0; table < psi_table_count(format); table++)
        for (unsigned i = 0; i < STATEMENTS; i++)
            PSI_TRY(psi_sql_prepare(&ledger->sql, &ledger->statements[table][i], arena, patterns[i],
                                    format->tables[table], err));
    *out = ledger;
    return PSI_OK;
}

/* ---- Transactions ---- */

static sqlite3_stmt *switch_to(psi_ledger *ledger, sqlite3_stmt *statement) {
    (void)sqlite3_reset(ledger->current);
    return ledger->current = statement;
}

/* SQLite finds a journal by its path, and would roll the new ledger's back into the old file. */
static psi_status require_in_place(const psi_ledger *ledger, psi_error *err) {
    int moved = 0;
    (void)sqlite3_file_control(ledger->sql.db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (!moved) return PSI_OK;
    return psi_fail(err, PSI_ERR_INPUT, "the %s in %s was replaced or deleted while open; restart",
                    ledger->sql.format->name, ledger->sql.folder->path);
}

static psi_status take_turn(psi_ledger *ledger, psi_error *err) {
    psi_wait wait = {psi_wait_rules_or(&ledger->rules), .folder = ledger->sql.folder};
    for (bool taken = pthread_mutex_trylock(&ledger->turn) == 0; !taken;) {
        if (!psi_wait_goes_on(&wait)) return psi_wait_failed(&wait, err);
        const struct timespec soon = psi_timespec(psi_calendar() + 0.1);
        taken = pthread_mutex_timedlock(&ledger->turn, &soon) == 0;
    }
    ledger->sql.wait = wait;
    return PSI_OK;
}

static psi_status transact(psi_ledger *ledger, const char *begin, psi_transaction *body,
                           void *context, psi_error *err) {
    PSI_TRY(take_turn(ledger, err));
    psi_status status = require_in_place(ledger, err);
    if (status == PSI_OK) status = psi_sql_run(&ledger->sql, begin, err);
    if (status == PSI_OK) status = body(ledger, context, err);
    (void)switch_to(ledger, NULL);
    ledger->sql.wait.began = 0; /* the body's work was no waiting */
    if (status == PSI_OK) status = psi_sql_run(&ledger->sql, "COMMIT", err);
    /* If this fails too, the journal stays, and whoever reads next rolls it back. */
    if (!sqlite3_get_autocommit(ledger->sql.db))
        (void)sqlite3_exec(ledger->sql.db, "ROLLBACK", NULL, NULL, NULL);
    (void)pthread_mutex_unlock(&ledger->turn);
    return status;
}

psi_status psi_ledger_read(psi_ledger *ledger, psi_transaction *body, void *context,
                           psi_error *err) {
    return transact(ledger, "BEGIN", body, context, err);
}

psi_status psi_ledger_write(psi_ledger *ledger, psi_transaction *body, void *context,
                            psi_error *err) {
    return transact(ledger, "BEGIN IMMEDIATE", body, context, err);
}

psi_status psi_ledger_version(psi_ledger *ledger, int64_t *out, psi_error *err) {
    return psi_sql_pragma(&ledger->sql, out, "user_version", err);
}

psi_status psi_ledger_raise_version(psi_ledger *ledger, psi_error *err) {
    char text[48];
    (void)switch_to(ledger, NULL);
    (void)snprintf(text, sizeof text, "PRAGMA user_version = %d", (int)ledger->sql.format->version);
    return psi_sql_run(&ledger->sql, text, err);
}

/* ---- Rows ---- */

static psi_status damaged(const psi_ledger *ledger, const char *how, psi_error *err) {
    return psi_damaged(err, ledger->sql.folder, PSI_LEDGER_FILE, how);
}

static psi_status require(const psi_ledger *ledger, int code, psi_error *err) {
    return psi_sql_status(&ledger->sql, code, err);
}

static psi_status next_row(const psi_ledger *ledger, bool *found, sqlite3_stmt *statement,
                           psi_error *err) {
    const int code = sqlite3_step(statement);
    *found = code == SQLITE_ROW;
    return require(ledger, code, err);
}

static psi_status start_with_key(psi_ledger *ledger, sqlite3_stmt *statement, psi_block key,
                                 psi_error *err) {
    (void)switch_to(ledger, statement);
    ledger->key = key;
    return require(ledger, sqlite3_bind_blob(statement, 1, &ledger->key, sizeof key, SQLITE_STATIC),
                   err);
}

static int64_t seal_of(unsigned table, psi_block key, psi_item row) {
    return (int64_t)psi_checksum(key, table, row.bytes, row.length);
}

/* SQLite gives NULL for no bytes, as well as for no memory. */
static psi_status read_blob(const psi_ledger *ledger, psi_item *out, sqlite3_stmt *statement,
                            int column, psi_error *err) {
    const void *bytes = sqlite3_column_blob(statement, column);
    if (!bytes && sqlite3_errcode(ledger->sql.db) == SQLITE_NOMEM)
        return require(ledger, SQLITE_NOMEM, err);
    *out = bytes ? (psi_item){bytes, (size_t)sqlite3_column_bytes(statement, column)}
                 : (psi_item){"", 0};
    return PSI_OK;
}

/* The statement's first columns are the seal and the bytes. */
static psi_status unseal(const psi_ledger *ledger, psi_item *out, sqlite3_stmt *statement,
                         unsigned table, psi_block key, psi_error *err) {
    psi_item row = {0};
    PSI_TRY(read_blob(ledger, &row, statement, 1, err));
    if (sqlite3_column_int64(statement, 0) != seal_of(table, key, row))
        return damaged(ledger, "a row fails its checksum", err);
    *out = row;
    return PSI_OK;
}

/* An absent row has no seal. But a damaged key in the index that hides a row also draws the search
 * to itself, and so lies on one side of the place where the search ends. Damage to SQLite's
 * own page structure can still hide a row, and only a full check finds that. */
static psi_status check_absence(psi_ledger *ledger, unsigned table, psi_block key, psi_error *err) {
    for (unsigned side = BELOW; side <= ABOVE; side++) {
        sqlite3_stmt *statement = ledger->statements[table][side];
        bool found = false;
        PSI_TRY(start_with_key(ledger, statement, key, err));
        PSI_TRY(next_row(ledger, &found, statement, err));
        if (found && !sqlite3_column_int(statement, 0))
            return damaged(ledger, "its index disagrees with a row", err);
    }
    return PSI_OK;
}

psi_status psi_ledger_show(psi_ledger *ledger, psi_item *out, unsigned table, psi_block key,
                           psi_error *err) {
    *out = (psi_item){0};
    sqlite3_stmt *statement = ledger->statements[table][SHOW];
    bool found = false;
    PSI_TRY(start_with_key(ledger, statement, key, err));
    PSI_TRY(next_row(ledger, &found, statement, err));
    return found ? unseal(ledger, out, statement, table, key, err)
                 : check_absence(ledger, table, key, err);
}

psi_status psi_ledger_get(psi_ledger *ledger, void *out, size_t size, unsigned table, psi_block key,
                          psi_error *err) {
    psi_item row = {0};
    memset(out, 0, size);
    PSI_TRY(psi_ledger_show(ledger, &row, table, key, err));
    if (!row.bytes) return PSI_OK;
    if (row.length != size) return damaged(ledger, "a row is of the wrong size", err);
    memcpy(out, row.bytes, size);
    return PSI_OK;
}

psi_status psi_ledger_put(psi_ledger *ledger, unsigned table, psi_block key, const void *bytes,
                          size_t size, psi_error *err) {
    sqlite3_stmt *statement = ledger->statements[table][PUT];
    const psi_item row = {size ? bytes : "", size};
    PSI_TRY(start_with_key(ledger, statement, key, err));
    PSI_TRY(require(ledger, sqlite3_bind_int64(statement, 2, seal_of(table, key, row)), err));
    PSI_TRY(
        require(ledger, sqlite3_bind_blob64(statement, 3, row.bytes, size, SQLITE_STATIC), err));
    return require(ledger, sqlite3_step(statement), err);
}

psi_status psi_ledger_delete(psi_ledger *ledger, unsigned table, psi_block key, psi_error *err) {
    sqlite3_stmt *statement = ledger->statements[table][DELETE];
    PSI_TRY(start_with_key(ledger, statement, key, err));
    return require(ledger, sqlite3_step(statement), err);
}

psi_status psi_ledger_forget(psi_ledger *ledger, unsigned table, uint64_t rows, psi_error *err) {
    if (rows == 0)
        return require(ledger, sqlite3_step(switch_to(ledger, ledger->statements[table][CLEAR])),
                       err);
    sqlite3_stmt *statement = switch_to(ledger, ledger->statements[table][FORGET]);
    const int64_t kept = (int64_t)psi_min(rows, INT64_MAX);
    PSI_TRY(require(ledger, sqlite3_bind_int64(statement, 1, kept), err));
    return require(ledger, sqlite3_step(statement), err);
}

/* ---- Checking everything ---- */

static psi_status check_structure(const psi_ledger *ledger, psi_error *err) {
    PSI_SCRATCH(scratch);
    sqlite3_stmt *statement = NULL;
    psi_item verdict = {0};
    PSI_TRY(
        psi_sql_prepare(&ledger->sql, &statement, &scratch, "PRAGMA integrity_check(1)", "", err));
    PSI_TRY(require(ledger, sqlite3_step(statement), err));
    PSI_TRY(read_blob(ledger, &verdict, statement, 0, err));
    if (verdict.length == 2 && memcmp(verdict.bytes, "ok", 2) == 0) return PSI_OK;
    return damaged(ledger, "it fails SQLite's integrity check", err);
}

static psi_status check_seals(const psi_ledger *ledger, unsigned table, psi_error *err) {
    PSI_SCRATCH(scratch);
    sqlite3_stmt *statement = NULL;
    PSI_TRY(psi_sql_prepare(&ledger->sql, &statement, &scratch,
                            "SELECT seal, bytes, key FROM \"%s\"",
                            ledger->sql.format->tables[table], err));
    for (;;) {
        bool found = false;
        psi_item key = {0}, row = {0};
        PSI_TRY(next_row(ledger, &found, statement, err));
        if (!found) return PSI_OK;
        const bool is_blob = sqlite3_column_type(statement, 2) == SQLITE_BLOB;
        PSI_TRY(read_blob(ledger, &key, statement, 2, err));
        if (!is_blob || key.length != sizeof(psi_block))
            return damaged(ledger, "a row's key is malformed", err);
        PSI_TRY(unseal(ledger, &row, statement, table, psi_load_block(key.bytes), err));
    }
}

static psi_status check_all(psi_ledger *ledger, void *context, psi_error *err) {
    (void)context;
    PSI_TRY(check_structure(ledger, err));
    for (unsigned table = 0; table < psi_table_count(ledger->sql.format); table++)
        PSI_TRY(check_seals(ledger, table, err));
    return PSI_OK;
}

psi_status psi_ledger_check(psi_ledger *ledger, psi_error *err) {
    return psi_ledger_read(ledger, check_all, NULL, err);
}
