/* Preloaded into psi, this makes the system as odd as the environment says:
 *
 *   ODD_SIGNAL=N     the signal comes at the first fsync
 *   ODD_LOCKS=off    every lock is granted, as by NFS to two hosts that lock locally
 *   ODD_LOCKS=none   every lock fails
 *   ODD_NO_TMPFILE=1 no file can be made without a name
 *   ODD_CLOCK=N      the calendar is so many seconds ahead */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long number(const char *name) {
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : 0;
}

int fsync(int fd) {
    static atomic_int calls;
    if (calls++ == 0) (void)raise((int)number("ODD_SIGNAL"));
    return (int)syscall(SYS_fsync, fd);
}

int fcntl64(int fd, int cmd, ...) {
    va_list rest;
    va_start(rest, cmd);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    const char *locks = getenv("ODD_LOCKS");
    if (!locks || (cmd != F_SETLK && cmd != F_OFD_SETLK))
        return (int)syscall(SYS_fcntl, fd, cmd, argument);
    errno = ENOLCK;
    return strcmp(locks, "off") == 0 ? 0 : -1;
}

int flock(int fd, int operation) {
    return getenv("ODD_LOCKS") ? 0 : (int)syscall(SYS_flock, fd, operation);
}

int open64(const char *file, int oflag, ...) {
    va_list rest;
    va_start(rest, oflag);
    const mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    if ((oflag & O_TMPFILE) != O_TMPFILE || !number("ODD_NO_TMPFILE"))
        return openat(AT_FDCWD, file, oflag, mode);
    errno = EOPNOTSUPP;
    return -1;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    const int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (clock_id == CLOCK_REALTIME) tp->tv_sec += number("ODD_CLOCK");
    return result;
}
