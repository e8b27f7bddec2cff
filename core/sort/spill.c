#include "sort/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static psi_status fail(const psi_spill *spill, const char *doing, int code, psi_error *err) {
    return psi_fail(err, PSI_ERR_IO, "cannot %s a temporary file in %s: %s", doing, spill->folder,
                    strerror(code));
}

/* Where the file system lacks O_TMPFILE, the file has a name for a moment, while it is empty. */
static int open_unnamed(const char *folder) {
    int fd = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    char path[PATH_MAX];
    if (fd >= 0 || snprintf(path, sizeof path, "%s/.spill-XXXXXX", folder) >= PATH_MAX) return fd;
    fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0) (void)unlink(path);
    return fd;
}

static void close_spill(void *spill) { close(((psi_spill *)spill)->fd); }

psi_status psi_spill_new(psi_spill **out, psi_arena *arena, const char *folder, psi_error *err) {
    psi_spill *spill;
    PSI_TRY(PSI_NEW(arena, spill, 1, err));
    *spill = (psi_spill){.folder = folder, .fd = open_unnamed(folder)};
    if (spill->fd < 0) return fail(spill, "create", errno, err);
    PSI_TRY(psi_defer(arena, close_spill, spill, err));
    *out = spill;
    return PSI_OK;
}

psi_status psi_spill_append(psi_spill *spill, const void *bytes, size_t size, psi_error *err) {
    for (size_t done = 0; done < size;) {
        const ssize_t put =
            pwrite(spill->fd, (const char *)bytes + done, size - done, (off_t)(spill->size + done));
        if (put > 0)
            done += (size_t)put;
        else if (put == 0 || errno != EINTR)
            return fail(spill, "write", put == 0 ? ENOSPC : errno, err);
    }
    spill->size += size;
    return PSI_OK;
}

psi_status psi_spill_read(const psi_spill *spill, void *out, uint64_t offset, size_t size,
                          psi_error *err) {
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            pread(spill->fd, (char *)out + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return fail(spill, "read", got == 0 ? EIO : errno, err);
    }
    return PSI_OK;
}

void psi_spill_discard(const psi_spill *spill, uint64_t offset, uint64_t size) {
    (void)fallocate(spill->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                    (off_t)size);
}
