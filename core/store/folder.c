#include "store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { AS_FOLDER = O_RDONLY | O_DIRECTORY | O_CLOEXEC };

static void close_descriptor(void *descriptor) { (void)close(*(int *)descriptor); }

/* A parent that may be written but not read cannot be synced, which is no reason to refuse it. */
static void sync_parent(const char *path) {
    const int folder = open(path, AS_FOLDER);
    if (folder < 0) return;
    const int parent = openat(folder, "..", AS_FOLDER);
    (void)close(folder);
    if (parent < 0) return;
    (void)fsync(parent);
    (void)close(parent);
}

static psi_status make_folder(const char *path, psi_error *err) {
    if (access(path, F_OK) == 0) return PSI_OK;
    /* The umask may have taken the owner's own rights away. */
    if (mkdir(path, S_IRWXU) == 0 ? chmod(path, S_IRWXU) != 0 : errno != EEXIST)
        return psi_fail(err, PSI_ERR_INPUT, "cannot make the folder %s: %s", path, strerror(errno));
    sync_parent(path);
    return PSI_OK;
}

static psi_status make_with_parents(char *path, psi_error *err) {
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        if (slash == path) continue;
        *slash = 0;
        PSI_TRY(make_folder(path, err));
        *slash = '/';
    }
    return make_folder(path, err);
}

psi_status psi_folder_open(psi_folder **out, psi_arena *arena, const char *path, bool create,
                           psi_error *err) {
    *out = NULL;
    psi_folder *folder = NULL;
    char *copy = NULL;
    const size_t size = strlen(path) + 1;
    PSI_TRY(PSI_NEW(arena, folder, 1, err));
    PSI_TRY(PSI_NEW(arena, copy, size, err));
    folder->path = memcpy(copy, path, size);
    if (create) PSI_TRY(make_with_parents(copy, err));

    folder->descriptor = open(path, AS_FOLDER);
    if (folder->descriptor < 0)
        return psi_fail(err, PSI_ERR_INPUT, "cannot open the folder %s: %s", path, strerror(errno));
    PSI_TRY(psi_defer(arena, close_descriptor, &folder->descriptor, err));
    *out = folder;
    return PSI_OK;
}

static psi_status folder_failed(psi_error *err, const char *verb, const psi_folder *folder) {
    return psi_fail(err, PSI_ERR_IO, "cannot %s %s: %s", verb, folder->path, strerror(errno));
}

psi_status psi_folder_require_space(const psi_folder *folder, uint64_t bytes, psi_error *err) {
    struct statvfs disk;
    if (fstatvfs(folder->descriptor, &disk) != 0)
        return folder_failed(err, "find the free space in", folder);
    const uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
    if (bytes <= available) return PSI_OK;
    return psi_fail(err, PSI_ERR_IO,
                    "not enough disk space in %s: %.1f MiB are needed, and %.1f MiB are free",
                    folder->path, (double)bytes / (1 << 20), (double)available / (1 << 20));
}

psi_status psi_folder_create(const psi_folder *folder, int *descriptor, const char *file,
                             psi_error *err) {
    const mode_t mode = S_IRUSR | S_IWUSR;
    *descriptor = openat(folder->descriptor, file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (*descriptor < 0) return psi_file_failed(err, "create", folder, file);
    /* This only gives back what the umask took, so a file system without modes may refuse it. */
    (void)fchmod(*descriptor, mode);
    return PSI_OK;
}

psi_status psi_folder_sync(const psi_folder *folder, psi_error *err) {
    return fsync(folder->descriptor) == 0 ? PSI_OK : folder_failed(err, "write", folder);
}

void psi_describe_file(psi_error *err, const char *verb, const psi_folder *folder,
                       const char *file) {
    psi_describe(err, PSI_ERR_IO, "cannot %s %s/%s: %s", verb, folder->path, file, strerror(errno));
}

void psi_describe_damage(psi_error *err, const psi_folder *folder, const char *file,
                         const char *how) {
    psi_describe(err, PSI_ERR_INPUT, "%s/%s is damaged: %s", folder->path, file, how);
}
