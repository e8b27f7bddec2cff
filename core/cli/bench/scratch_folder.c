#include "cli/bench/scratch_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct folder {
    char path[PATH_MAX];
    pid_t cleaner;
    int leash; /* the cleaner starts work when every copy of this is closed */
} folder;

static int delete_entry(const char *path, const struct stat *about, int kind, struct FTW *at) {
    (void)about;
    (void)kind;
    (void)at;
    (void)remove(path);
    return 0;
}

/* With every signal blocked and in a session of its own, so that what ends psi does not end it. */
_Noreturn static void clean_up_after(const char *path, const int leash[2]) {
    (void)setsid();
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) close(fd);
    close(leash[1]);
    while (read(leash[0], &(char){0}, 1) < 0 && errno == EINTR) {
    }
    (void)nftw(path, delete_entry, 8, FTW_DEPTH | FTW_PHYS);
    _exit(0);
}

static void release(void *object) {
    const folder *f = object;
    close(f->leash);
    (void)waitpid(f->cleaner, NULL, 0);
}

static psi_status make_with_cleaner(const char **out, psi_arena *arena, const char *parent,
                                    psi_error *err) {
    folder *f;
    PSI_TRY(PSI_NEW(arena, f, 1, err));
    if (!parent) parent = getenv("TMPDIR");
    if (!parent || !*parent) parent = "/tmp";
    (void)snprintf(f->path, sizeof f->path, "%s/psi-bench-XXXXXX", parent);
    if (!mkdtemp(f->path))
        return psi_fail(err, errno == ENOSPC ? PSI_ERR_IO : PSI_ERR_USAGE,
                        "cannot make a folder in %s: %s; --scratch names another place", parent,
                        strerror(errno));

    int leash[2] = {-1, -1};
    f->cleaner = pipe2(leash, O_CLOEXEC) == 0 ? fork() : -1;
    if (f->cleaner == 0) clean_up_after(f->path, leash);
    close(leash[0]);
    f->leash = leash[1];
    *out = f->path;
    if (f->cleaner > 0) return psi_defer(arena, release, f, err);
    close(leash[1]);
    (void)rmdir(f->path);
    return psi_fail(err, PSI_ERR_MEMORY, "cannot start a process");
}

psi_status make_scratch_folder(const char **out, psi_arena *arena, const char *parent,
                               psi_error *err) {
    sigset_t all;
    sigset_t before;
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_BLOCK, &all, &before);
    const psi_status status = make_with_cleaner(out, arena, parent, err);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}
