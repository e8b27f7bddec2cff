/* Folders for the tests of stores, and ways to damage and compare them. */
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/checksum.h"
#include "store/folder.h"
#include "tests/fixtures.h"

static inline int remove_entry(const char *path, const struct stat *facts, int type,
                               struct FTW *place) {
    (void)facts, (void)type, (void)place;
    return remove(path);
}

static inline void remove_tree(void *path) {
    CHECK(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

/* An empty folder, which the arena deletes. */
static inline psi_folder *new_folder(psi_arena *arena) {
    psi_error err;
    psi_folder *folder;
    char *path = NEW(arena, char, PATH_MAX);
    const char *parent = getenv("TMPDIR");
    (void)snprintf(path, PATH_MAX, "%s/psilab-XXXXXX", parent ? parent : "/tmp");
    CHECK(mkdtemp(path));
    CHECK_OK(psi_defer(arena, remove_tree, path, &err));
    CHECK_OK(psi_folder_open(&folder, arena, path, false, &err));
    return folder;
}

/* Makes the file if it is absent. */
static inline int open_in(const psi_folder *folder, const char *file) {
    const int descriptor = openat(folder->descriptor, file, O_RDWR | O_CREAT, 0600);
    CHECK(descriptor >= 0);
    return descriptor;
}

static inline struct stat facts_of(const psi_folder *folder, const char *file) {
    struct stat facts;
    CHECK(fstatat(folder->descriptor, file, &facts, 0) == 0);
    return facts;
}

static inline unsigned mode_of(const psi_folder *folder, const char *file) {
    return facts_of(folder, file).st_mode & 07777;
}

static inline span read_file(psi_arena *arena, const psi_folder *folder, const char *file) {
    const size_t size = (size_t)facts_of(folder, file).st_size;
    uint8_t *bytes = NEW(arena, uint8_t, size);
    const int descriptor = open_in(folder, file);
    CHECK(read(descriptor, bytes, size) == (ssize_t)size && close(descriptor) == 0);
    return (span){bytes, size};
}

static inline void write_into(const psi_folder *folder, const char *file, uint64_t offset,
                              span piece) {
    const int descriptor = open_in(folder, file);
    CHECK(pwrite(descriptor, piece.bytes, piece.size, (off_t)offset) == (ssize_t)piece.size);
    CHECK(close(descriptor) == 0);
}

static inline void flip_bits(const psi_folder *folder, const char *file, uint64_t offset,
                             uint8_t bits) {
    uint8_t byte = 0;
    const int descriptor = open_in(folder, file);
    CHECK(pread(descriptor, &byte, 1, (off_t)offset) == 1 && close(descriptor) == 0);
    byte ^= bits;
    write_into(folder, file, offset, (span){&byte, 1});
}

static inline void resize(const psi_folder *folder, const char *file, uint64_t size) {
    const int descriptor = open_in(folder, file);
    CHECK(ftruncate(descriptor, (off_t)size) == 0 && close(descriptor) == 0);
}

/* Stands for the names and bytes of all the files. It is 0 if there are none. */
static inline uint64_t fingerprint(const psi_folder *folder) {
    PSI_SCRATCH(arena);
    uint64_t sum = 0;
    DIR *listing = opendir(folder->path);
    CHECK(listing);
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (entry->d_name[0] == '.') continue;
        const span file = read_file(&arena, folder, entry->d_name);
        const uint64_t name = psi_checksum((psi_block){0}, 0, entry->d_name, strlen(entry->d_name));
        sum += psi_checksum((psi_block){0}, name, file.bytes, file.size);
    }
    CHECK(closedir(listing) == 0);
    return sum;
}

/* Writes past this size fail, as on a full disk. Returns the limit that it replaces. */
static inline rlim_t limit_files(rlim_t size) {
    struct rlimit old;
    CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &old) == 0);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, old.rlim_max}) == 0);
    return old.rlim_cur;
}
