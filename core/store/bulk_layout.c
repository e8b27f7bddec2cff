/* The names and headers of bulk files, and finding them in a folder. */
#include "store/bulk_layout.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "store/ledger.h"
#include "store/lock.h"

psi_bulk_header psi_bulk_header_of(const psi_bulk *file) {
    psi_bulk_header header = {.magic = "PSIBULK", .version = PSI_BULK_VERSION, .file = *file};
    header.checksum =
        psi_checksum(file->id, UINT64_MAX, &header, offsetof(psi_bulk_header, checksum));
    return header;
}

psi_bulk_name psi_bulk_name_of(const psi_bulk *file) {
    psi_bulk_name name;
    (void)snprintf(name.text, sizeof name.text, "%.15s-%016" PRIx64 "%016" PRIx64, file->kind,
                   __builtin_bswap64(file->id.lo), __builtin_bswap64(file->id.hi));
    return name;
}

bool psi_is_bulk_name(const char *name) {
    const size_t letters = strspn(name, "abcdefghijklmnopqrstuvwxyz");
    if (letters < 1 || letters > 15 || name[letters] != '-') return false;
    const char *id = name + letters + 1;
    return strspn(id, "0123456789abcdef") == 32 && id[32] == 0;
}

/* A listing has a position, so it cannot share the folder's descriptor. */
static DIR *open_listing(const psi_folder *folder) {
    const int descriptor = openat(folder->descriptor, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return NULL;
    DIR *listing = fdopendir(descriptor);
    if (!listing) (void)close(descriptor);
    return listing;
}

static const char *next_bulk_name(DIR *listing) {
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        if (psi_is_bulk_name(entry->d_name)) return entry->d_name;
    return NULL;
}

psi_status psi_bulk_any(bool *out, const psi_folder *folder, psi_error *err) {
    DIR *listing = open_listing(folder);
    if (!listing)
        return psi_fail(err, PSI_ERR_IO, "cannot list %s: %s", folder->path, strerror(errno));
    *out = next_bulk_name(listing) != NULL;
    (void)closedir(listing);
    return PSI_OK;
}

static bool is_among(const char *name, const psi_bulk *files, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, psi_bulk_name_of(&files[i]).text) == 0) return true;
    return false;
}

/* What cannot be deleted now costs only space, and the next sweep tries again. */
void psi_bulk_sweep(const psi_folder *folder, const psi_bulk *keep, size_t count) {
    DIR *listing = open_listing(folder);
    if (!listing) return;
    for (const char *name = next_bulk_name(listing); name; name = next_bulk_name(listing))
        if (!is_among(name, keep, count)) (void)unlinkat(folder->descriptor, name, 0);
    (void)closedir(listing);
}

bool psi_bulk_any_other(const psi_folder *folder, const psi_bulk *files, size_t count) {
    DIR *listing = open_listing(folder);
    if (!listing) return false;
    const char *name = next_bulk_name(listing);
    while (name && is_among(name, files, count)) name = next_bulk_name(listing);
    const bool found = name;
    (void)closedir(listing);
    return found;
}

bool psi_bulk_any_missing(const psi_folder *folder, const psi_bulk *files, size_t count) {
    for (const psi_bulk *file = files; file < files + count; file++)
        if (file->kind[0] &&
            faccessat(folder->descriptor, psi_bulk_name_of(file).text, F_OK, AT_EACCESS) != 0 &&
            errno == ENOENT)
            return true;
    return false;
}

bool psi_is_store_file(const char *name) {
    return strstr(name, PSI_LEDGER_FILE) == name || strcmp(name, PSI_LOCK_FILE) == 0 ||
           psi_is_bulk_name(name);
}
