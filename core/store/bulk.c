/* Reading a bulk file. */
#include "store/bulk.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "store/bulk_layout.h"
#include "store/shared_file.h"

/* Windows are small, as each counts towards its process's memory, and a server has one for each
 * client. They overlap by half, so that reads on both sides of an edge come to share one. */
enum { WINDOW_STEP = 1 << 20, WINDOW_SIZE = 2 * WINDOW_STEP, CHECK_STEP = WINDOW_SIZE };

typedef struct window {
    uint8_t *bytes;
    uint64_t start, end; /* in the file */
} window;

typedef struct reader {
    const psi_folder *folder;
    psi_bulk file;
    psi_bulk_name name;
    int descriptor;
    window contents, table;
    uint8_t *checked; /* a bit for each page */
} reader;

static void unmap(window *w) {
    if (w->bytes) (void)munmap(w->bytes, (size_t)(w->end - w->start));
    *w = (window){0};
}

static void release_reader(void *context) {
    reader *r = context;
    unmap(&r->contents);
    unmap(&r->table);
    psi_close_shared_file(r->descriptor);
}

static psi_status damaged(const reader *r, const char *how, psi_error *err) {
    return psi_damaged(err, r->folder, r->name.text, how);
}

static psi_status move_window(const reader *r, window *w, uint64_t start, uint64_t end,
                              psi_error *err) {
    unmap(w);
    start -= start % WINDOW_STEP;
    end = psi_max(end, psi_min(start + WINDOW_SIZE, psi_bulk_length(r->file.size)));
    void *bytes = mmap(NULL, (size_t)psi_min(end - start, SIZE_MAX), PROT_READ, MAP_SHARED,
                       r->descriptor, (off_t)start);
    if (bytes != MAP_FAILED) {
        *w = (window){bytes, start, end};
        return PSI_OK;
    }
    if (errno != ENOMEM) return psi_file_failed(err, "map", r->folder, r->name.text);
    return psi_fail(err, PSI_ERR_MEMORY, "out of memory: cannot map %.1f MiB of %s/%s",
                    (double)(end - start) / (1 << 20), r->folder->path, r->name.text);
}

static psi_status reach(const reader *r, window *w, const uint8_t **out, uint64_t start,
                        uint64_t size, psi_error *err) {
    if (!w->bytes || start < w->start || start + size > w->end)
        PSI_TRY(move_window(r, w, start, start + size, err));
    *out = w->bytes + (start - w->start);
    return PSI_OK;
}

/* Reading a mapping past the end of its file would raise SIGBUS. */
static psi_status check_length(const reader *r, psi_error *err) {
    const off_t length = lseek(r->descriptor, 0, SEEK_END);
    if (length < 0) return psi_file_failed(err, "read", r->folder, r->name.text);
    const uint64_t expected = psi_bulk_length(r->file.size);
    if ((uint64_t)length < psi_max(expected, r->file.size))
        return damaged(r, "it is cut short", err);
    if ((uint64_t)length > expected) return damaged(r, "it is too long", err);
    return PSI_OK;
}

static psi_status check_page(reader *r, uint64_t page, const uint8_t *bytes, psi_error *err) {
    const uint8_t *checksum = NULL;
    PSI_TRY(reach(r, &r->table, &checksum, psi_bulk_table_start(r->file.size) + 8 * page, 8, err));
    if (psi_checksum(r->file.id, page, bytes, PSI_PAGE) != psi_load64(checksum)) {
        char how[64];
        (void)snprintf(how, sizeof how, "page %" PRIu64 " fails its checksum", page);
        return damaged(r, how, err);
    }
    r->checked[page / 8] |= (uint8_t)(1U << page % 8);
    return PSI_OK;
}

static psi_status at(void *context, const uint8_t **out, uint64_t offset, size_t size,
                     psi_error *err) {
    reader *r = context;
    *out = NULL;
    if (offset > r->file.size || size > r->file.size - offset) {
        if (r->file.kind[0]) return damaged(r, "it holds less than the store expects", err);
        return psi_fail(err, PSI_ERR_INPUT, "%s is damaged: it lacks a file", r->folder->path);
    }
    if (size == 0) {
        *out = (const uint8_t *)"";
        return PSI_OK;
    }
    const uint64_t first = offset / PSI_PAGE;
    const uint64_t count = psi_bulk_pages(offset + size) - first;
    const uint8_t *pages = NULL;
    PSI_TRY(reach(r, &r->contents, &pages, PSI_PAGE * (1 + first), PSI_PAGE * count, err));
    for (size_t i = 0, fresh = 0; i < count; i++) {
        if (psi_bit(r->checked, (size_t)first + i)) continue;
        if (fresh++ == 0) PSI_TRY(check_length(r, err)); /* it may have shrunk since the opening */
        PSI_TRY(check_page(r, first + i, pages + PSI_PAGE * i, err));
    }
    *out = pages + offset % PSI_PAGE;
    return PSI_OK;
}

static psi_status check_header(const reader *r, psi_error *err) {
    psi_bulk_header found;
    const ssize_t count = pread(r->descriptor, &found, sizeof found, 0);
    if (count < 0) return psi_file_failed(err, "read", r->folder, r->name.text);
    if (count < PSI_PAGE) return damaged(r, "it is cut short", err);

    const psi_bulk_header sound = psi_bulk_header_of(&found.file);
    if (memcmp(found.magic, sound.magic, sizeof found.magic) == 0 && found.version > sound.version)
        return psi_fail(err, PSI_ERR_INPUT,
                        "%s/%s is of format version %" PRIu64 ", and this program reads up to %d",
                        r->folder->path, r->name.text, found.version, PSI_BULK_VERSION);
    if (memcmp(&found, &sound, sizeof found) != 0)
        return damaged(r, "its header fails its checksum", err);
    if (memcmp(&found.file, &r->file, sizeof r->file) != 0)
        return damaged(r, "another file has taken its place", err);
    return PSI_OK;
}

static psi_status open_file(reader *r, psi_arena *arena, psi_error *err) {
    r->name = psi_bulk_name_of(&r->file);
    r->descriptor = openat(r->folder->descriptor, r->name.text, O_RDONLY | O_CLOEXEC);
    if (r->descriptor < 0 && errno == ENOENT) return damaged(r, "it is missing", err);
    if (r->descriptor < 0) return psi_file_failed(err, "open", r->folder, r->name.text);
    r->descriptor = psi_share_file(r->descriptor);
    PSI_TRY(psi_defer(arena, release_reader, r, err));
    PSI_TRY(check_header(r, err));
    PSI_TRY(check_length(r, err));
    return PSI_NEW(arena, r->checked, psi_ceil_div(psi_bulk_pages(r->file.size), 8), err);
}

psi_status psi_bulk_open(psi_view *out, psi_arena *arena, const psi_folder *folder,
                         const psi_bulk *file, psi_error *err) {
    *out = (psi_view){0};
    reader *r = NULL;
    PSI_TRY(PSI_NEW(arena, r, 1, err));
    r->folder = folder;
    if (file->kind[0]) {
        r->file = *file;
        PSI_TRY(open_file(r, arena, err));
    }
    *out = (psi_view){at, r};
    return PSI_OK;
}

psi_status psi_bulk_check(psi_view view, uint64_t offset, uint64_t size, psi_error *err) {
    for (uint64_t done = 0; done < size; done += CHECK_STEP) {
        const uint8_t *bytes = NULL;
        const size_t step = (size_t)psi_min(size - done, CHECK_STEP);
        PSI_TRY(psi_view_at(view, &bytes, offset + done, step, err));
    }
    return PSI_OK;
}
