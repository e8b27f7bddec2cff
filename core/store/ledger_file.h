/* A ledger's file: making one, opening one with suspicion, and putting SQLite's failures in words.
 */
#pragma once

#include <sqlite3.h>

#include "store/ledger.h"
#include "store/wait.h"

typedef struct psi_sql {
    sqlite3 *db;
    const psi_folder *folder;
    const psi_ledger_format *format;
    psi_wait wait; /* for the lock that SQLite now wants */
} psi_sql;

/* Sets sql->db, which the arena closes, to a ledger of the right kind and version. */
PSI_MUST_USE psi_status psi_sql_open(psi_sql *sql, psi_arena *arena, bool create, psi_error *err);

/* Takes what SQLite has just returned. A row, and the end of the rows, are both success. */
PSI_MUST_USE psi_status psi_sql_status(const psi_sql *sql, int code, psi_error *err);
PSI_MUST_USE psi_status psi_sql_run(const psi_sql *sql, const char *text, psi_error *err);
PSI_MUST_USE psi_status psi_sql_pragma(const psi_sql *sql, int64_t *out, const char *name,
                                       psi_error *err);
/* Each %s of the pattern, at most two, stands for the table's name. The arena owns the result. */
PSI_MUST_USE psi_status psi_sql_prepare(const psi_sql *sql, sqlite3_stmt **out, psi_arena *arena,
                                        const char *pattern, const char *table, psi_error *err);

static inline unsigned psi_table_count(const psi_ledger_format *format) {
    unsigned count = 0;
    while (count < PSI_COUNT(format->tables) && format->tables[count]) count++;
    return count;
}
