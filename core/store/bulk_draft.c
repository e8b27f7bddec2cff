/* Writing a bulk file. A write through a mapping would meet a full disk with SIGBUS. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/random.h"
#include "sort/records.h"
#include "store/bulk_layout.h"
#include "store/bulk_queue.h"

/* The file is written in aligned chunks of this size. The kernel can then cache it in huge pages,
 * which are far cheaper to map. */
enum { CHUNK = 2 << 20, CACHED_TAIL = 32 * CHUNK, LEAST_DEPTH = 4 };

struct psi_draft {
    const psi_folder *folder;
    psi_bulk file;
    psi_bulk_name name;
    int descriptor;
    enum { WRITING, FAILED, FINISHED } state;
    uint64_t most;
    uint64_t start; /* of the chunk in the file, which begins with the header's page */
    uint8_t *chunk;
    size_t held; /* of the chunk */
    uint64_t *checksums;
    psi_pool *pool; /* NULL if the draft is not shared, and then so is the queue */
    psi_queue *queue;

    /* The queue's thread has these until it is drained. */
    uint64_t written;
    bool seldom_read, direct;
};

static void release_draft(void *context) {
    const psi_draft *draft = context;
    (void)close(draft->descriptor);
    if (draft->state != FINISHED) (void)unlinkat(draft->folder->descriptor, draft->name.text, 0);
}

static psi_status name_draft(psi_draft *draft, const char *kind, psi_error *err) {
    PSI_TRY(psi_random(&psi_os_random, &draft->file.id, sizeof draft->file.id, err));
    const int length = snprintf(draft->file.kind, sizeof draft->file.kind, "%s", kind);
    draft->name = psi_bulk_name_of(&draft->file);
    if ((size_t)length < sizeof draft->file.kind && psi_is_bulk_name(draft->name.text))
        return PSI_OK;
    return psi_fail(err, PSI_ERR_USAGE, "'%s' is not 1 to 15 lower-case letters", kind);
}

psi_status psi_draft_new(psi_draft **out, psi_arena *arena, const psi_folder *folder,
                         const char *kind, uint64_t most, psi_error *err) {
    *out = NULL;
    PSI_TRY(psi_folder_require_space(folder, most > INT64_MAX ? most : psi_bulk_length(most), err));
    psi_draft *draft = NULL;
    PSI_TRY(PSI_NEW(arena, draft, 1, err));
    /* The header's page stays blank until the size is known. */
    *draft = (psi_draft){.folder = folder, .most = most, .held = PSI_PAGE};
    PSI_TRY(PSI_NEW(arena, draft->chunk, psi_min(CHUNK, psi_bulk_table_start(most)), err));
    PSI_TRY(PSI_NEW(arena, draft->checksums, psi_bulk_pages(most), err));
    PSI_TRY(name_draft(draft, kind, err));
    PSI_TRY(psi_folder_create(folder, &draft->descriptor, draft->name.text, err));
    PSI_TRY(psi_defer(arena, release_draft, draft, err));
    *out = draft;
    return PSI_OK;
}

static psi_status write_failed(const psi_draft *draft, psi_error *err) {
    return psi_file_failed(err, "write", draft->folder, draft->name.text);
}

/* Whether that could be done. */
static bool set_direct(psi_draft *draft, bool direct) {
    if (fcntl(draft->descriptor, F_SETFL, direct ? O_DIRECT : 0) != 0) return false;
    draft->direct = direct;
    return true;
}

static psi_status write_at(psi_draft *draft, uint64_t offset, const void *bytes, size_t size,
                           psi_error *err) {
    for (size_t done = 0; done < size;) {
        const ssize_t count = pwrite(draft->descriptor, (const char *)bytes + done, size - done,
                                     (off_t)(offset + done));
        /* What is not aligned as the disk wants it goes through the cache after all. */
        if (count < 0 && errno == EINVAL && draft->direct && set_direct(draft, false)) continue;
        if (count < 0 && errno != EINTR) return write_failed(draft, err);
        if (count > 0) done += (size_t)count;
    }
    return PSI_OK;
}

/* The disk works while the caller computes. Waiting for a chunk uses up the kernel's one report of
 * a failure to write it, which the last fsync would then not give. */
static psi_status write_behind(const psi_draft *draft, psi_error *err) {
    const int descriptor = draft->descriptor;
    const off_t old = (off_t)draft->written - CACHED_TAIL;
    (void)sync_file_range(descriptor, (off_t)draft->written, CHUNK, SYNC_FILE_RANGE_WRITE);
    if (!draft->seldom_read || old < 0) return PSI_OK;
    if (sync_file_range(descriptor, old, CHUNK, SYNC_FILE_RANGE_WAIT_BEFORE) != 0 &&
        errno != ENOSYS)
        return write_failed(draft, err);
    (void)posix_fadvise(descriptor, old, CHUNK, POSIX_FADV_DONTNEED);
    return PSI_OK;
}

static psi_status write_pages(void *context, const void *pages, size_t size, psi_error *err) {
    psi_draft *draft = context;
    PSI_TRY(write_at(draft, draft->written, pages, size, err));
    if (size == CHUNK && !draft->direct) PSI_TRY(write_behind(draft, err));
    draft->written += size;
    return PSI_OK;
}

psi_status psi_draft_share(psi_draft *draft, psi_arena *arena, psi_pool *pool, bool seldom_read,
                           psi_error *err) {
    const unsigned threads = psi_pool_size(pool);
    if (draft->most < 2 * CHUNK || (threads == 1 && !seldom_read)) return PSI_OK;
    draft->seldom_read = seldom_read;
    if (seldom_read) (void)set_direct(draft, true);
    /* The threads bring about a chunk each at a time. */
    const size_t depth = (size_t)psi_min(LEAST_DEPTH + threads, draft->most / CHUNK);
    PSI_TRY(psi_queue_new(&draft->queue, arena, depth, CHUNK, (psi_sink){write_pages, draft}, err));
    draft->pool = pool;
    draft->chunk = psi_queue_chunk(draft->queue);
    return PSI_OK;
}

typedef struct summing {
    const psi_draft *draft;
    const uint8_t *pages;
} summing;

static psi_status sum_pages(void *context, psi_slice slice, psi_error *err) {
    (void)err;
    const summing *s = context;
    const psi_draft *draft = s->draft;
    for (size_t i = (size_t)psi_max(slice.begin, draft->start == 0); i < slice.end; i++) {
        const uint64_t page = draft->start / PSI_PAGE + i - 1;
        draft->checksums[page] =
            psi_checksum(draft->file.id, page, s->pages + i * PSI_PAGE, PSI_PAGE);
    }
    return PSI_OK;
}

static psi_status write_now(psi_draft *draft, const uint8_t *pages, size_t size, psi_error *err) {
    PSI_TRY(sum_pages(&(summing){draft, pages}, (psi_slice){.end = size / PSI_PAGE}, err));
    return write_pages(draft, pages, size, err);
}

/* Each of these adds to the chunk, and sends it on its way if that fills it. */
static psi_status fill_alone(psi_draft *draft, const uint8_t *bytes, size_t size, psi_error *err) {
    if (size == CHUNK) return write_now(draft, bytes, CHUNK, err);
    memcpy(draft->chunk + draft->held, bytes, size);
    return draft->held + size == CHUNK ? write_now(draft, draft->chunk, CHUNK, err) : PSI_OK;
}

static psi_status fill_shared(psi_draft *draft, const uint8_t *bytes, size_t size, psi_error *err) {
    PSI_TRY(psi_copy_in_parallel(draft->pool, draft->chunk + draft->held, bytes, size, err));
    if (draft->held + size < CHUNK) return PSI_OK;
    summing all = {draft, draft->chunk};
    PSI_TRY(psi_parallel(draft->pool, CHUNK / PSI_PAGE, sum_pages, &all, err));
    PSI_TRY(psi_queue_push(draft->queue, err));
    draft->chunk = psi_queue_chunk(draft->queue);
    return PSI_OK;
}

static psi_status require_writing(const psi_draft *draft, psi_error *err) {
    if (draft->state == WRITING) return PSI_OK;
    return psi_fail(err, PSI_ERR_USAGE, "%s/%s can no longer be written", draft->folder->path,
                    draft->name.text);
}

static psi_status put(void *context, const void *bytes, size_t size, psi_error *err) {
    psi_draft *draft = context;
    PSI_TRY(require_writing(draft, err));
    draft->state = FAILED;
    if (size > draft->most - draft->file.size)
        return psi_fail(err, PSI_ERR_USAGE, "%s/%s is longer than was planned", draft->folder->path,
                        draft->name.text);
    draft->file.size += size;
    for (const uint8_t *next = bytes; size > 0;) {
        const size_t part = (size_t)psi_min(size, CHUNK - draft->held);
        PSI_TRY((draft->pool ? fill_shared : fill_alone)(draft, next, part, err));
        draft->held = (draft->held + part) % CHUNK;
        if (draft->held == 0) draft->start += CHUNK;
        next += part;
        size -= part;
    }
    draft->state = WRITING;
    return PSI_OK;
}

psi_sink psi_draft_sink(psi_draft *draft) { return (psi_sink){put, draft}; }

psi_status psi_draft_finish(psi_draft *draft, psi_bulk *out, psi_error *err) {
    PSI_TRY(require_writing(draft, err));
    draft->state = FAILED;
    if (draft->queue) PSI_TRY(psi_queue_drain(draft->queue, err));
    if (draft->direct) (void)set_direct(draft, false);
    const size_t padding = -draft->held % PSI_PAGE;
    memset(draft->chunk + draft->held, 0, padding);
    PSI_TRY(write_now(draft, draft->chunk, draft->held + padding, err));

    const size_t table_size = (size_t)psi_bulk_pages(draft->file.size) * sizeof *draft->checksums;
    const psi_bulk_header header = psi_bulk_header_of(&draft->file);
    PSI_TRY(write_at(draft, draft->written, draft->checksums, table_size, err));
    PSI_TRY(write_at(draft, 0, &header, sizeof header, err));
    if (fsync(draft->descriptor) != 0) return write_failed(draft, err);
    PSI_TRY(psi_folder_sync(draft->folder, err));
    draft->state = FINISHED;
    *out = draft->file;
    return PSI_OK;
}
