#include "store/shared_file.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file beyond these keeps a descriptor for each reader. */
enum { MOST_FILES = 64 };

typedef struct shared_file {
    dev_t device;
    ino_t inode; /* which no other file is given while this one is open */
    int descriptor;
    unsigned readers;
} shared_file;

static shared_file files[MOST_FILES];
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;

static void lock(void) { (void)pthread_mutex_lock(&guard); }
static void unlock(void) { (void)pthread_mutex_unlock(&guard); }
static void guard_forks(void) { (void)pthread_atfork(lock, unlock, unlock); }

int psi_share_file(int descriptor) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct stat about;
    shared_file *same = NULL;
    shared_file *unused = NULL;
    if (fstat(descriptor, &about) != 0) return descriptor;
    (void)pthread_once(&once, guard_forks);
    lock();
    for (shared_file *f = files; f < files + MOST_FILES; f++) {
        if (f->readers == 0) unused = f;
        if (f->readers > 0 && f->device == about.st_dev && f->inode == about.st_ino) same = f;
    }
    if (same) {
        (void)close(descriptor);
        descriptor = same->descriptor;
        same->readers++;
    } else if (unused) {
        *unused = (shared_file){about.st_dev, about.st_ino, descriptor, 1};
    }
    unlock();
    return descriptor;
}

void psi_close_shared_file(int descriptor) {
    bool last = true;
    lock();
    for (shared_file *f = files; f < files + MOST_FILES; f++)
        if (f->readers > 0 && f->descriptor == descriptor) last = --f->readers == 0;
    unlock();
    if (last) (void)close(descriptor);
}
