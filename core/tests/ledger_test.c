#include "store/ledger.h"

#include <sqlite3.h>
#include <sys/wait.h>

#include "tests/folders.h"

#define JOURNAL PSI_LEDGER_FILE "-journal"

enum { KEYS, LOG, PAGE = 4096, PAST_THE_CACHE = 3 << 20 };
static const psi_ledger_format format = {"database", 0x54455354, 1, {"keys", "log"}};
static const char secret[] = "a key that must not linger";

static psi_block key(uint64_t n) { return (psi_block){n, ~n}; }

static psi_ledger *open_ledger(psi_arena *arena, const psi_folder *folder) {
    psi_error err;
    psi_ledger *ledger;
    CHECK_OK(psi_ledger_open(&ledger, arena, folder, &format, true, &err));
    return ledger;
}

static psi_status put_row(psi_ledger *ledger, void *context, psi_error *err) {
    const span *row = context;
    return psi_ledger_put(ledger, KEYS, key(0), row->bytes, row->size, err);
}

static psi_status check_row(psi_ledger *ledger, void *context, psi_error *err) {
    psi_item row;
    PSI_TRY(psi_ledger_show(ledger, &row, KEYS, key(0), err));
    CHECK(row.bytes && same_bytes((span){row.bytes, row.length}, *(const span *)context));
    return PSI_OK;
}

static span secret_row = {secret, sizeof secret};

/* A closed ledger that holds secret_row. */
static psi_folder *new_store(psi_arena *arena) {
    PSI_SCRATCH(scratch);
    psi_error err;
    psi_folder *folder = new_folder(arena);
    CHECK_OK(psi_ledger_write(open_ledger(&scratch, folder), put_row, &secret_row, &err));
    return folder;
}

static span long_row(psi_arena *arena) {
    return (span){seeded_blocks(arena, PAST_THE_CACHE / sizeof(psi_block), 1), PAST_THE_CACHE};
}

/* Bit n says whether the log has row n. */
static unsigned rows_of_log(psi_ledger *ledger) {
    psi_error err;
    unsigned rows = 0;
    for (uint64_t n = 1; n < 8; n++) {
        uint64_t value = UINT64_MAX;
        CHECK_OK(psi_ledger_get(ledger, &value, sizeof value, LOG, key(n), &err));
        CHECK(value == n || value == 0);
        rows |= (unsigned)(value == n) << n;
    }
    return rows;
}

static psi_status use_log(psi_ledger *ledger, void *context, psi_error *err) {
    (void)context;
    static const uint64_t order[] = {1, 2, 3, 4, 2, 5};
    for (size_t i = 0; i < PSI_COUNT(order); i++)
        PSI_TRY(psi_ledger_put(ledger, LOG, key(order[i]), &order[i], sizeof *order, err));
    PSI_TRY(psi_ledger_forget(ledger, LOG, UINT64_MAX, err));
    PSI_TRY(psi_ledger_delete(ledger, LOG, key(5), err));
    CHECK(rows_of_log(ledger) == (1 << 1 | 1 << 2 | 1 << 3 | 1 << 4));
    PSI_TRY(psi_ledger_forget(ledger, LOG, 2, err));
    CHECK(rows_of_log(ledger) == (1 << 2 | 1 << 4));
    uint8_t byte;
    CHECK(psi_ledger_get(ledger, &byte, 1, LOG, key(2), err) == PSI_ERR_INPUT);
    PSI_TRY(psi_ledger_forget(ledger, LOG, 0, err));
    CHECK(rows_of_log(ledger) == 0);
    return PSI_OK;
}

static void rows_come_back_until_they_are_forgotten(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    const psi_folder *folder = new_folder(&arena);
    psi_ledger *writer = open_ledger(&arena, folder);
    psi_ledger *reader = open_ledger(&arena, folder);
    span rows[] = {{"", 0}, long_row(&arena)};
    for (size_t i = 0; i < PSI_COUNT(rows); i++) {
        CHECK_OK(psi_ledger_write(writer, put_row, &rows[i], &err));
        CHECK_OK(psi_ledger_read(reader, check_row, &rows[i], &err));
    }
    CHECK_OK(psi_ledger_write(writer, use_log, NULL, &err));
    CHECK_OK(psi_ledger_read(reader, check_row, &rows[1], &err));
    CHECK_OK(psi_ledger_check(reader, &err));
}

static void a_ledger_that_was_replaced_is_not_used(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    psi_ledger *stale;
    psi_ledger *fresh;
    const psi_folder *folder = new_folder(&arena);
    CHECK_OK(psi_ledger_open(&stale, &arena, folder, &format, true, &err));
    CHECK(unlinkat(folder->descriptor, PSI_LEDGER_FILE, 0) == 0);
    CHECK_OK(psi_ledger_open(&fresh, &arena, folder, &format, true, &err));
    CHECK_FAILS(psi_ledger_check(stale, &err), PSI_ERR_INPUT, "replaced or deleted");
    CHECK_OK(psi_ledger_check(fresh, &err));
}

static psi_status change_nothing(psi_ledger *ledger, void *folder, psi_error *err) {
    PSI_TRY(psi_ledger_delete(ledger, KEYS, key(9), err));
    PSI_TRY(psi_ledger_forget(ledger, KEYS, 1, err));
    PSI_TRY(psi_ledger_forget(ledger, LOG, 1, err));
    CHECK(faccessat(((psi_folder *)folder)->descriptor, JOURNAL, F_OK, 0) != 0);
    return PSI_OK;
}

static psi_status put_and_fail(psi_ledger *ledger, void *row, psi_error *err) {
    PSI_TRY(put_row(ledger, row, err));
    return psi_fail(err, PSI_ERR_PEER, "second thoughts");
}

static void an_idle_or_failed_write_changes_nothing(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    psi_folder *folder = new_store(&arena);
    const uint64_t before = fingerprint(folder);
    psi_ledger *ledger = open_ledger(&arena, folder);
    span row = long_row(&arena);
    CHECK_OK(psi_ledger_write(ledger, change_nothing, folder, &err));
    CHECK_FAILS(psi_ledger_write(ledger, put_and_fail, &row, &err), PSI_ERR_PEER, "thoughts");

    /* The limit falls in the journal, in the commit, and in a put that overflows the cache. */
    static const size_t cases[][2] = {
        {100, 1}, {10 * PAGE, 20 * PAGE}, {10 * PAGE, PAST_THE_CACHE}};
    for (size_t i = 0; i < PSI_COUNT(cases); i++) {
        CONTEXT("case %zu", i);
        row.size = cases[i][1];
        const rlim_t old = limit_files(cases[i][0]);
        const psi_status status = psi_ledger_write(ledger, put_row, &row, &err);
        (void)limit_files(old);
        CHECK_FAILS(status, PSI_ERR_IO, "File too large");
        CHECK_OK(psi_ledger_read(ledger, check_row, &secret_row, &err));
    }
    CHECK(fingerprint(folder) == before);
}

static void a_failed_creation_leaves_nothing(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    psi_ledger *ledger;
    const psi_folder *folder = new_folder(&arena);
    CHECK_FAILS(psi_ledger_open(&ledger, &arena, folder, &format, false, &err), PSI_ERR_INPUT,
                "holds no database");
    resize(folder, PSI_LEDGER_FILE ".new", 5); /* as a killed creator leaves it */
    const rlim_t old = limit_files(PAGE);
    const psi_status status = psi_ledger_open(&ledger, &arena, folder, &format, true, &err);
    (void)limit_files(old);
    CHECK_FAILS(status, PSI_ERR_IO, "File too large");
    CHECK(fingerprint(folder) == 0);
}

static psi_status put_and_die(psi_ledger *ledger, void *row, psi_error *err) {
    PSI_TRY(put_row(ledger, row, err));
    _Exit(0);
}

static void await_success(pid_t child) {
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void a_dead_writer_is_rolled_back(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    const psi_folder *folder = new_store(&arena);
    const uint64_t before = fingerprint(folder);
    span row = long_row(&arena);
    const pid_t child = fork();
    if (child == 0) {
        (void)umask(0);
        _Exit((int)psi_ledger_write(open_ledger(&arena, folder), put_and_die, &row, &err));
    }
    await_success(child);
    CHECK(facts_of(folder, PSI_LEDGER_FILE).st_size > 100 * PAGE);
    CHECK(mode_of(folder, PSI_LEDGER_FILE) == 0600 && mode_of(folder, JOURNAL) == 0600);
    CHECK_OK(psi_ledger_read(open_ledger(&arena, folder), check_row, &secret_row, &err));
    CHECK(fingerprint(folder) == before);
}

static psi_status increment(psi_ledger *ledger, void *context, psi_error *err) {
    uint64_t *count = context;
    PSI_TRY(psi_ledger_get(ledger, count, sizeof *count, LOG, key(0), err));
    ++*count;
    (void)usleep(200); /* for another writer to slip in, if it can */
    return psi_ledger_put(ledger, LOG, key(0), count, sizeof *count, err);
}

static void *increment_thrice(void *ledger) {
    psi_error err;
    uint64_t count;
    for (int i = 0; i < 3; i++) CHECK_OK(psi_ledger_write(ledger, increment, &count, &err));
    return NULL;
}

/* The child's threads have a connection each, and the parent's share one. */
static void writers_lose_nothing(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    const psi_folder *folder = new_store(&arena);
    const pid_t child = fork();
    psi_ledger *ledger = open_ledger(&arena, folder);
    on_two_threads(increment_thrice, ledger, child ? ledger : open_ledger(&arena, folder));
    if (child == 0) _Exit(0);
    await_success(child);
    uint64_t count = 0;
    CHECK_OK(psi_ledger_write(ledger, increment, &count, &err));
    CHECK(count == 13);
}

/* Where the ledger's file next holds these bytes, or -1. */
static ptrdiff_t find_from(const psi_folder *folder, size_t start, span needle) {
    PSI_SCRATCH(arena);
    const span file = read_file(&arena, folder, PSI_LEDGER_FILE);
    const char *place =
        memmem((const char *)file.bytes + start, file.size - start, needle.bytes, needle.size);
    return place ? place - (const char *)file.bytes : -1;
}

static ptrdiff_t find(const psi_folder *folder, span needle) {
    return find_from(folder, 0, needle);
}

static void an_old_row_is_erased(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    const psi_folder *folder = new_store(&arena);
    CHECK(find(folder, secret_row) >= 0);
    CHECK_OK(psi_ledger_write(open_ledger(&arena, folder), put_row, &(span){"x", 1}, &err));
    CHECK(find(folder, (span){secret, 10}) < 0);
    CHECK(faccessat(folder->descriptor, JOURNAL, F_OK, 0) != 0);
}

static psi_status open_and_read(const psi_folder *folder, bool check, psi_error *err) {
    PSI_SCRATCH(arena);
    psi_ledger *ledger;
    PSI_TRY(psi_ledger_open(&ledger, &arena, folder, &format, true, err));
    return check ? psi_ledger_check(ledger, err)
                 : psi_ledger_read(ledger, check_row, &secret_row, err);
}

static void check_refused(const psi_folder *folder, const char *words) {
    psi_error err;
    const uint64_t before = fingerprint(folder);
    for (int check = 0; check < 2; check++) {
        CHECK_FAILS(open_and_read(folder, check, &err), PSI_ERR_INPUT, words);
        CHECK(strstr(err.message, folder->path));
    }
    CHECK(fingerprint(folder) == before);
}

static void damage_is_refused(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    const psi_folder *folder = new_store(&arena);
    const psi_block row_key = key(0);
    const ptrdiff_t in_index = find_from(folder, 2 * PAGE, (span){&row_key, sizeof row_key});
    const struct {
        ptrdiff_t at;
        uint8_t bits;
        const char *words;
    } flips[] = {
        {0, 1, "not a database"},
        {63, 3, "is of format version 2, and this program reads up to 1"},
        {63, 1, "version is unknown"},
        {71, 1, "is not a database: its ledger.sqlite is of another kind"},
        {PAGE, 0xff, "damaged"},
        {in_index, 1, "damaged"},     /* the key rises */
        {in_index + 8, 1, "damaged"}, /* it falls */
        {find(folder, (span){"seal", 4}), 1, "damaged"},
        {find(folder, secret_row), 1, "a row fails its checksum"},
        {find(folder, secret_row) - 1, 1, "a row fails its checksum"},
    };
    for (size_t i = 0; i < PSI_COUNT(flips); i++) {
        CONTEXT("flip %zu", i);
        flip_bits(folder, PSI_LEDGER_FILE, (uint64_t)flips[i].at, flips[i].bits);
        check_refused(folder, flips[i].words);
        flip_bits(folder, PSI_LEDGER_FILE, (uint64_t)flips[i].at, flips[i].bits);
    }
    CHECK_OK(open_and_read(folder, true, &err));

    const uint64_t size = (uint64_t)facts_of(folder, PSI_LEDGER_FILE).st_size;
    const uint64_t lengths[] = {size + 1, size - 1, size - PAGE, 50, 1, 0};
    for (size_t i = 0; i < PSI_COUNT(lengths); i++) {
        CONTEXT("%" PRIu64 " bytes", lengths[i]);
        resize(folder, PSI_LEDGER_FILE, lengths[i]);
        check_refused(folder, "damaged");
    }
    const char *bulk = "filter-01000000000000000200000000000000";
    CHECK(renameat(folder->descriptor, PSI_LEDGER_FILE, folder->descriptor, bulk) == 0);
    check_refused(folder, "it is missing");
    CHECK(renameat(folder->descriptor, bulk, folder->descriptor, JOURNAL) == 0);
    check_refused(folder, "it is missing");
}

static void a_lack_of_memory_is_not_damage(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    const psi_folder *folder = new_store(&arena);
    psi_status status = PSI_ERR_MEMORY;
    int64_t limit = 0;
    while (status == PSI_ERR_MEMORY) {
        (void)sqlite3_hard_heap_limit64(limit += 3000);
        status = open_and_read(folder, false, &err);
    }
    (void)sqlite3_hard_heap_limit64(0);
    CHECK_OK(status);
    CHECK(limit > 3000 && sqlite3_memory_used() == 0);
}

static void a_path_is_never_a_uri(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    psi_folder *start, *folder;
    CHECK_OK(psi_folder_open(&start, &arena, ".", false, &err));
    CHECK(fchdir(new_folder(&arena)->descriptor) == 0);
    CHECK_OK(psi_folder_open(&folder, &arena, "file:x?mode=memory&%41=", true, &err));
    CHECK_OK(psi_ledger_write(open_ledger(&arena, folder), put_row, &secret_row, &err));
    CHECK(find(folder, secret_row) >= 0);
    CHECK(fchdir(start->descriptor) == 0);
}

int main(void) {
    RUN(rows_come_back_until_they_are_forgotten);
    RUN(a_ledger_that_was_replaced_is_not_used);
    RUN(an_idle_or_failed_write_changes_nothing);
    RUN(a_failed_creation_leaves_nothing);
    RUN(a_dead_writer_is_rolled_back);
    RUN(writers_lose_nothing);
    RUN(an_old_row_is_erased);
    RUN(damage_is_refused);
    RUN(a_lack_of_memory_is_not_damage);
    RUN(a_path_is_never_a_uri);
    return 0;
}
