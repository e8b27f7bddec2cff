/* A draft has no name, so that the kernel deletes it however the process ends. It needs a hidden
 * one for the instant in which it replaces another file, and throughout on a file system without
 * O_TMPFILE. Any signal that can be caught then deletes it before it ends the process. */
#include "cli/io/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OWNER_ALONE = S_IRUSR | S_IWUSR };

/* ---- The hidden name ---- */

static char hidden[PATH_MAX + 32];
static bool has_hidden_name;

static void delete_and_end(int number) {
    (void)unlink(hidden);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static bool ends_a_process(int number) {
    static const int others[] = {SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (number == others[i]) return false;
    return true;
}

static void replace_handlers(sighandler_t old, sighandler_t new) {
    struct sigaction present;
    for (int number = 1; number < NSIG; number++)
        if (ends_a_process(number) && sigaction(number, NULL, &present) == 0 &&
            present.sa_handler == old)
            (void)signal(number, new);
}

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

static bool choose_hidden_name(const char *target) {
    uint64_t id;
    if (getentropy(&id, sizeof id) != 0) return false;
    (void)snprintf(hidden, sizeof hidden, "%.*s.psi-%016" PRIx64, folder_length(target), target,
                   id);
    has_hidden_name = true;
    replace_handlers(SIG_DFL, delete_and_end);
    return true;
}

static void drop_hidden_name(void) {
    if (!has_hidden_name) return;
    (void)unlink(hidden);
    replace_handlers(delete_and_end, SIG_DFL);
    has_hidden_name = false;
}

/* ---- Drafts ---- */

typedef struct descriptor_path {
    char text[32];
} descriptor_path;

static descriptor_path path_of(int fd) {
    descriptor_path path;
    (void)snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

/* Without /proc, a file that has no name could never be given one. */
static int create_beside(const char *target) {
    char folder[PATH_MAX + 1];
    (void)snprintf(folder, sizeof folder, "%.*s.", folder_length(target), target);
    const int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, OWNER_ALONE);
    if (fd >= 0 && access(path_of(fd).text, F_OK) == 0) return fd;
    if (fd >= 0) (void)close(fd);
    if (!choose_hidden_name(target)) return -1;
    return open(hidden, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, OWNER_ALONE);
}

/* Rights for everyone come from a umask, where those for a group alone were somebody's choice. */
static void set_rights(int fd, const struct stat *replaced) {
    const bool shared = replaced && replaced->st_mode & S_IRWXG && !(replaced->st_mode & S_IRWXO) &&
                        fchown(fd, (uid_t)-1, replaced->st_gid) == 0;
    (void)fchmod(fd, shared ? replaced->st_mode & (S_IRWXU | S_IRWXG) : OWNER_ALONE);
}

int open_draft(draft *d, const char *path) {
    struct stat about;
    d->file = NULL;
    if (!realpath(path, d->target)) (void)snprintf(d->target, sizeof d->target, "%s", path);
    const bool exists = stat(d->target, &about) == 0;
    if (exists && S_ISDIR(about.st_mode)) return EISDIR;
    if (exists && access(d->target, W_OK) != 0) return errno;

    const int fd = create_beside(d->target);
    if (fd >= 0) set_rights(fd, exists ? &about : NULL);
    if (fd >= 0) d->file = fdopen(fd, "w");
    if (d->file) return 0;
    const int cause = errno;
    if (fd >= 0) (void)close(fd);
    drop_hidden_name();
    return cause;
}

static bool link_as(int fd, const char *name) {
    return linkat(AT_FDCWD, path_of(fd).text, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool take_name(int fd, const char *target) {
    if (!has_hidden_name) {
        if (link_as(fd, target)) return true;
        if (errno != EEXIST || !choose_hidden_name(target) || !link_as(fd, hidden)) return false;
    }
    return rename(hidden, target) == 0;
}

int publish_draft(draft *d) {
    const int fd = fileno(d->file);
    const int cause =
        fflush(d->file) == 0 && fsync(fd) == 0 && take_name(fd, d->target) ? 0 : errno;
    discard_draft(d);
    return cause;
}

void discard_draft(draft *d) {
    (void)fclose(d->file);
    d->file = NULL;
    drop_hidden_name();
}
