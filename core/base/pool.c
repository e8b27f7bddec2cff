#include "base/pool.h"

#include <sched.h>

#include "base/bits.h"
#include "base/clock.h"
#include "base/meter.h"
#include "base/secret.h"

/* Loops often follow each other sooner than a sleeping thread wakes, so one that has a core to
 * itself stays awake for this many seconds. */
static const double spin_seconds = 100e-6;

typedef struct worker {
    psi_pool *pool;
    pthread_t thread;
    psi_status status;
    psi_error err;
} worker;

struct psi_pool {
    pthread_mutex_t lock;
    pthread_cond_t begun, ended;
    worker *workers;
    unsigned size, started;
    _Atomic unsigned busy, loops; /* the lock is only for sleeping until these change */
    bool stopping, has_cores;

    size_t n, step;
    psi_task *task;
    void *context;
    psi_meter *meter;
    const psi_stop *stop;
};

static psi_status run_steps(const psi_pool *pool, psi_slice rest, psi_error *err) {
    while (rest.begin < rest.end) {
        const size_t end = rest.begin + (size_t)psi_min(rest.end - rest.begin, pool->step);
        PSI_TRY(psi_check_stop(err));
        PSI_TRY(pool->task(pool->context, (psi_slice){rest.worker, rest.begin, end}, err));
        rest.begin = end;
    }
    return PSI_OK;
}

static void run_slice(worker *w) {
    const psi_pool *pool = w->pool;
    const unsigned i = (unsigned)(w - pool->workers);
    const uint64_t n = pool->n;
    const psi_slice slice = {i, (size_t)(n * i / pool->size), (size_t)(n * (i + 1) / pool->size)};
    w->status = run_steps(pool, slice, &w->err);
}

static void spin_until(const psi_pool *pool, const _Atomic unsigned *count, unsigned wanted) {
    if (!pool->has_cores || *count == wanted) return;
    const double until = psi_now() + spin_seconds;
    while (*count != wanted && psi_now() < until) continue;
}

/* False if the pool is stopping instead. */
static bool await_loop(psi_pool *pool, unsigned done) {
    if (pool->loops != done) return true;
    pthread_mutex_lock(&pool->lock);
    while (pool->loops == done && !pool->stopping) pthread_cond_wait(&pool->begun, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    return pool->loops != done;
}

static void *work(void *argument) {
    worker *w = argument;
    psi_pool *pool = w->pool;
    for (unsigned done = 0;; done++) {
        spin_until(pool, &pool->loops, done + 1);
        if (!await_loop(pool, done)) break;
        psi_thread_meter = pool->meter;
        psi_thread_stop = pool->stop;
        const uint64_t began = psi_meter_begin();
        run_slice(w);
        psi_meter_charge(PSI_IN_WORKERS, began, 0);
        if (--pool->busy > 0) continue;
        pthread_mutex_lock(&pool->lock);
        pthread_cond_signal(&pool->ended);
        pthread_mutex_unlock(&pool->lock);
    }
    psi_wipe_stack();
    return NULL;
}

static void stop(void *object) {
    psi_pool *pool = object;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->begun);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 1; i <= pool->started; i++) pthread_join(pool->workers[i].thread, NULL);
    pthread_cond_destroy(&pool->begun);
    pthread_cond_destroy(&pool->ended);
    pthread_mutex_destroy(&pool->lock);
}

static unsigned usable_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

psi_status psi_pool_new(psi_pool **out, psi_arena *arena, unsigned threads, psi_error *err) {
    psi_pool *pool;
    PSI_TRY(PSI_NEW(arena, pool, 1, err));
    *pool = (psi_pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                       .begun = PTHREAD_COND_INITIALIZER,
                       .ended = PTHREAD_COND_INITIALIZER,
                       .size = threads,
                       .has_cores = threads <= usable_cores()};
    PSI_TRY(PSI_NEW(arena, pool->workers, threads, err));
    PSI_TRY(psi_defer(arena, stop, pool, err));

    for (unsigned i = 0; i < threads; i++) pool->workers[i].pool = pool;
    for (unsigned i = 1; i < threads; pool->started = i++) {
        const int code = pthread_create(&pool->workers[i].thread, NULL, work, &pool->workers[i]);
        if (code != 0)
            return psi_fail(err, PSI_ERR_MEMORY, "cannot start %u threads: %s", threads,
                            strerror(code));
    }
    *out = pool;
    return PSI_OK;
}

unsigned psi_pool_size(const psi_pool *pool) { return pool->size; }

psi_status psi_parallel(psi_pool *pool, size_t n, psi_task *task, void *context, psi_error *err) {
    return psi_parallel_steps(pool, n, SIZE_MAX, task, context, err);
}

psi_status psi_parallel_steps(psi_pool *pool, size_t n, size_t step, psi_task *task, void *context,
                              psi_error *err) {
    pthread_mutex_lock(&pool->lock);
    pool->n = n;
    pool->step = step;
    pool->stop = psi_thread_stop;
    pool->task = task;
    pool->context = context;
    pool->meter = psi_thread_meter;
    pool->busy = pool->size - 1;
    pool->loops++;
    pthread_cond_broadcast(&pool->begun);
    pthread_mutex_unlock(&pool->lock);

    run_slice(&pool->workers[0]);

    const uint64_t began = psi_meter_begin();
    spin_until(pool, &pool->busy, 0);
    if (pool->busy > 0) {
        pthread_mutex_lock(&pool->lock);
        while (pool->busy > 0) pthread_cond_wait(&pool->ended, &pool->lock);
        pthread_mutex_unlock(&pool->lock);
    }
    if (pool->size > 1) psi_meter_charge(PSI_IN_JOINING, began, 0);

    for (unsigned i = 0; i < pool->size; i++) {
        if (pool->workers[i].status == PSI_OK) continue;
        *err = pool->workers[i].err;
        return pool->workers[i].status;
    }
    return PSI_OK;
}

void psi_condition_init(pthread_cond_t *condition) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

bool psi_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds) {
    const struct timespec until = psi_timespec(psi_now() + seconds);
    return pthread_cond_timedwait(condition, lock, &until) == 0;
}

psi_status psi_start_thread(pthread_t *out, void *(*run)(void *), void *argument, psi_error *err) {
    const int code = pthread_create(out, NULL, run, argument);
    return code ? psi_fail(err, PSI_ERR_MEMORY, "cannot start a thread: %s", strerror(code))
                : PSI_OK;
}
