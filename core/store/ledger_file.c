#include "store/ledger_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/bulk.h"

#define NEW_FILE PSI_LEDGER_FILE ".new"
#define JOURNAL PSI_LEDGER_FILE "-journal"

enum { SMALLEST_PAGE = 512 };

/* Deleting the journal is what commits, and only EXTRA syncs the folder after that. A journal that
 * is kept for reuse would keep old keys, and so would a temporary file or a freed page. */
static const char settings[] = "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON;"
                               "PRAGMA temp_store = MEMORY; PRAGMA cell_size_check = ON";

/* The bytes come last, so that the other columns never lie in an overflow page. */
static const char table_pattern[] =
    "CREATE TABLE \"%s\" (put INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE,"
    " seal INTEGER NOT NULL, bytes BLOB NOT NULL)";

static psi_status damaged(const psi_sql *sql, const char *how, psi_error *err) {
    return psi_damaged(err, sql->folder, PSI_LEDGER_FILE, how);
}

static psi_status unusable(const psi_sql *sql, const char *cause, psi_error *err) {
    return psi_fail(err, PSI_ERR_IO, "cannot use %s/%s: %s", sql->folder->path, PSI_LEDGER_FILE,
                    cause);
}

/* SQLite does not note the system's error when a commit fails, so this reads errno itself. */
psi_status psi_sql_status(const psi_sql *sql, int code, psi_error *err) {
    const int cause = errno;
    switch (code) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE: return PSI_OK;
    case SQLITE_NOMEM: return psi_fail(err, PSI_ERR_MEMORY, "out of memory");
    case SQLITE_FULL: return unusable(sql, strerror(ENOSPC), err);
    case SQLITE_BUSY: return psi_wait_failed(&sql->wait, err);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN: return unusable(sql, cause ? strerror(cause) : sqlite3_errstr(code), err);
    /* Our statements suit a sound ledger, so one that is refused has met a changed schema. */
    case SQLITE_ERROR:
    case SQLITE_CONSTRAINT:
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB: return damaged(sql, sqlite3_errmsg(sql->db), err);
    default: return unusable(sql, sqlite3_errstr(code), err);
    }
}

psi_status psi_sql_run(const psi_sql *sql, const char *text, psi_error *err) {
    return psi_sql_status(sql, sqlite3_exec(sql->db, text, NULL, NULL, NULL), err);
}

static void finalize(void *statement) { (void)sqlite3_finalize(statement); }

psi_status psi_sql_prepare(const psi_sql *sql, sqlite3_stmt **out, psi_arena *arena,
                           const char *pattern, const char *table, psi_error *err) {
    char text[512];
    (void)sqlite3_snprintf(sizeof text, text, pattern, table, table);
    PSI_TRY(psi_sql_status(sql, sqlite3_prepare_v2(sql->db, text, -1, out, NULL), err));
    return psi_defer(arena, finalize, *out, err);
}

/* SQLite's own handler backs off to 100 ms, and so loses every turn to a busy writer. */
static int wait_for_turn(void *wait, int tries) {
    (void)tries;
    (void)usleep(1000);
    return psi_wait_goes_on(wait);
}

static void disconnect(void *db) { (void)sqlite3_close(db); }

static psi_status connect_to(psi_sql *sql, psi_arena *arena, const char *file, psi_error *err) {
    /* A path that starts with a dot or a slash is never taken for a URI. */
    const char *folder = sql->folder->path;
    char *path = sqlite3_mprintf("%s%s/%s", folder[0] == '/' ? "" : "./", folder, file);
    if (!path) return psi_sql_status(sql, SQLITE_NOMEM, err);
    PSI_TRY(psi_defer(arena, sqlite3_free, path, err));

    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_PRIVATECACHE;
    errno = 0;
    const int code = sqlite3_open_v2(path, &sql->db, flags, NULL);
    PSI_TRY(psi_defer(arena, disconnect, sql->db, err));
    PSI_TRY(psi_sql_status(sql, code, err));

    static const int switches[][2] = {{SQLITE_DBCONFIG_DEFENSIVE, 1},
                                      {SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0},
                                      {SQLITE_DBCONFIG_ENABLE_TRIGGER, 0},
                                      {SQLITE_DBCONFIG_ENABLE_VIEW, 0},
                                      {SQLITE_DBCONFIG_DQS_DML, 0}};
    for (size_t i = 0; i < PSI_COUNT(switches); i++)
        PSI_TRY(psi_sql_status(
            sql, sqlite3_db_config(sql->db, switches[i][0], switches[i][1], (int *)NULL), err));
    return psi_sql_status(sql, sqlite3_busy_handler(sql->db, wait_for_turn, &sql->wait), err);
}

/* Nothing reads the file before it is renamed, so it needs no journal on the disk. */
static psi_status write_schema(psi_sql sql, psi_error *err) {
    PSI_SCRATCH(scratch);
    PSI_TRY(connect_to(&sql, &scratch, NEW_FILE, err));
    char text[512];
    (void)snprintf(text, sizeof text,
                   "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = FULL; BEGIN;"
                   "PRAGMA application_id = %" PRId32 "; PRAGMA user_version = %" PRId32,
                   sql.format->application_id, sql.format->version);
    PSI_TRY(psi_sql_run(&sql, text, err));
    for (unsigned table = 0; table < psi_table_count(sql.format); table++) {
        (void)snprintf(text, sizeof text, table_pattern, sql.format->tables[table]);
        PSI_TRY(psi_sql_run(&sql, text, err));
    }
    return psi_sql_run(&sql, "COMMIT", err);
}

static psi_status create_file(const psi_sql *sql, psi_error *err) {
    const int folder = sql->folder->descriptor;
    int descriptor = -1;
    (void)unlinkat(folder, NEW_FILE, 0);
    /* SQLite keeps the mode that it finds, and gives it to the journal too. */
    PSI_TRY(psi_folder_create(sql->folder, &descriptor, NEW_FILE, err));
    (void)close(descriptor);

    psi_status status = write_schema(*sql, err);
    if (status == PSI_OK && renameat(folder, NEW_FILE, folder, PSI_LEDGER_FILE) != 0)
        status = psi_file_failed(err, "create", sql->folder, PSI_LEDGER_FILE);
    if (status == PSI_OK) return psi_folder_sync(sql->folder, err);
    (void)unlinkat(folder, NEW_FILE, 0);
    return status;
}

/* Opening the file to ask would be a mistake: closing it drops the locks of the whole process. */
static off_t length_of(const psi_sql *sql, const char *file) {
    struct stat facts;
    return fstatat(sql->folder->descriptor, file, &facts, 0) == 0 ? facts.st_size : -1;
}

static psi_status find_file(const psi_sql *sql, bool create, psi_error *err) {
    /* A new ledger comes before the other files, so they are looked for first. */
    bool remains = false;
    PSI_TRY(psi_bulk_any(&remains, sql->folder, err));
    remains = remains || length_of(sql, JOURNAL) >= 0;

    const off_t length = length_of(sql, PSI_LEDGER_FILE);
    /* SQLite would take a stump for a new file, and delete the journal beside it. */
    if (length >= SMALLEST_PAGE) return PSI_OK;
    if (length >= 0) return damaged(sql, "it is cut short", err);
    if (errno != ENOENT) return psi_file_failed(err, "open", sql->folder, PSI_LEDGER_FILE);
    if (remains) return damaged(sql, "it is missing", err);
    if (create) return create_file(sql, err);
    return psi_fail(err, PSI_ERR_INPUT, "%s holds no %s", sql->folder->path, sql->format->name);
}

psi_status psi_sql_pragma(const psi_sql *sql, int64_t *out, const char *name, psi_error *err) {
    PSI_SCRATCH(scratch);
    sqlite3_stmt *statement = NULL;
    PSI_TRY(psi_sql_prepare(sql, &statement, &scratch, "PRAGMA %s", name, err));
    PSI_TRY(psi_sql_status(sql, sqlite3_step(statement), err));
    *out = sqlite3_column_int64(statement, 0);
    return PSI_OK;
}

static psi_status check_format(const psi_sql *sql, psi_error *err) {
    const psi_ledger_format *format = sql->format;
    int64_t id = 0, version = 0;
    PSI_TRY(psi_sql_pragma(sql, &id, "application_id", err));
    PSI_TRY(psi_sql_pragma(sql, &version, "user_version", err));
    if (id != format->application_id)
        return psi_fail(err, PSI_ERR_INPUT, "%s is not a %s: its %s is of another kind",
                        sql->folder->path, format->name, PSI_LEDGER_FILE);
    if (version > format->version)
        return psi_fail(err, PSI_ERR_INPUT,
                        "%s/%s is of format version %" PRId64
                        ", and this program reads up to %" PRId32,
                        sql->folder->path, PSI_LEDGER_FILE, version, format->version);
    return version >= 1 ? PSI_OK : damaged(sql, "its format version is unknown", err);
}

/* SQLite would read the missing end of a page as zeros. */
static psi_status check_length(const psi_sql *sql, psi_error *err) {
    int64_t pages = 0, page_size = 0;
    PSI_TRY(psi_sql_pragma(sql, &pages, "page_count", err));
    PSI_TRY(psi_sql_pragma(sql, &page_size, "page_size", err));
    const off_t length = length_of(sql, PSI_LEDGER_FILE);
    if (length == pages * page_size) return PSI_OK;
    return damaged(sql, length < pages * page_size ? "it is cut short" : "it is too long", err);
}

psi_status psi_sql_open(psi_sql *sql, psi_arena *arena, bool create, psi_error *err) {
    sql->wait = (psi_wait){psi_wait_rules_or(NULL), .folder = sql->folder};
    PSI_TRY(find_file(sql, create, err));
    PSI_SCRATCH(opening); /* so that a refused ledger is unlocked at once */
    PSI_TRY(connect_to(sql, &opening, PSI_LEDGER_FILE, err));
    PSI_TRY(psi_sql_run(sql, "BEGIN", err));
    PSI_TRY(check_format(sql, err));
    PSI_TRY(check_length(sql, err));
    PSI_TRY(psi_sql_run(sql, "COMMIT", err));
    PSI_TRY(psi_sql_run(sql, settings, err));
    psi_arena_adopt(arena, &opening);
    return PSI_OK;
}
