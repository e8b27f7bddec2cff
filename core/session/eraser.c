#include "session/eraser.h"

#include <math.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "session/session.h"

/* Another process may remove an item at any time, so it looks at least this often. */
enum { LOOK_SECONDS = 60, RETRY_SECONDS = 900 };

typedef struct eraser {
    psi_db *db;
    psi_config cfg;
    pid_t process; /* a forked child has the handle, but not the thread */
    pthread_t thread;
    int stop;
    double first_look; /* in seconds from the start */
} eraser;

static psi_config config_for_erasing(const psi_config *served) {
    return (psi_config){.backend = served->backend,
                        .threads = 1,
                        .insecure = true,
                        .timeout = served->timeout,
                        .notify = served->notify,
                        .notice_context = served->notice_context,
                        .yields = true};
}

/* Gives the seconds until the next look. A database that cannot be read is for its runs to report,
 * and one that is locked has a writer, which erases what is due. */
static double look(psi_db *db, const psi_config *cfg) {
    psi_error err;
    psi_error line;
    double seconds;
    if (psi_db_time_to_erasure(db, &seconds, cfg, &err) != PSI_OK) return LOOK_SECONDS;
    if (seconds > 0) return fmin(seconds, LOOK_SECONDS);
    const psi_status status = psi_db_erase_due(db, cfg, &err);
    if (status == PSI_OK || status == PSI_ERR_TIMEOUT) return LOOK_SECONDS;
    psi_describe(&line, PSI_OK, "removed items are still on the disk, past their time: %s",
                 err.message);
    const psi_wait_rules rules = psi_config_wait_rules(cfg);
    psi_notify(&rules, line.message);
    return RETRY_SECONDS;
}

static void *keep_looking(void *argument) {
    const eraser *e = argument;
    struct pollfd stop = {e->stop, .events = POLLIN};
    double seconds = e->first_look > 0 ? e->first_look : look(e->db, &e->cfg);
    while (poll(&stop, 1, (int)ceil(1000 * seconds)) <= 0) seconds = look(e->db, &e->cfg);
    return NULL;
}

static void stop_eraser(void *object) {
    const eraser *e = object;
    if (e->process == getpid()) {
        (void)eventfd_write(e->stop, 1);
        (void)pthread_join(e->thread, NULL);
    }
    (void)close(e->stop);
}

static psi_status start(psi_db *db, const psi_config *cfg, double first_look, psi_error *err) {
    PSI_SCRATCH(arena);
    eraser *e;
    PSI_TRY(PSI_NEW(&arena, e, 1, err));
    *e = (eraser){db, config_for_erasing(cfg), .stop = eventfd(0, EFD_CLOEXEC), first_look};
    if (e->stop < 0) return psi_fail(err, PSI_ERR_IO, "out of descriptors");
    PSI_TRY(psi_defer(&arena, stop_eraser, e, err));
    PSI_TRY(psi_start_thread(&e->thread, keep_looking, e, err));
    e->process = getpid();
    psi_arena_adopt(&db->arena, &arena);
    return PSI_OK;
}

static psi_status start_once(psi_db *db, const psi_config *cfg, double first_look, psi_error *err) {
    const pid_t process = getpid();
    if (atomic_exchange(&db->erasing_process, process) == process) return PSI_OK;
    const psi_status status = start(db, cfg, first_look, err);
    if (status != PSI_OK) db->erasing_process = 0;
    return status;
}

psi_status psi_start_eraser(psi_db *db, const psi_config *cfg, psi_error *err) {
    return start_once(db, cfg, 0, err);
}

psi_status psi_db_keep_erasing(psi_db *db, const psi_config *cfg, psi_error *err) {
    const psi_config erasing = config_for_erasing(cfg);
    return start_once(db, cfg, look(db, &erasing), err);
}
