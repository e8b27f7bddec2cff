/* A party's worker threads. */
#pragma once

#include <pthread.h>

#include "base/memory.h"
#include "base/stop.h"

enum { PSI_MAX_THREADS = 256 };

typedef struct psi_pool psi_pool;

/* One worker's share of a loop. */
typedef struct psi_slice {
    unsigned worker;
    size_t begin, end;
} psi_slice;
typedef psi_status psi_task(void *context, psi_slice slice, psi_error *err);

/* The caller is worker 0, so a pool of one starts no thread. */
PSI_MUST_USE psi_status psi_pool_new(psi_pool **out, psi_arena *arena, unsigned threads,
                                     psi_error *err);
unsigned psi_pool_size(const psi_pool *pool);

/* Cuts [0, n) into one slice a worker, runs task on those that are not empty, and waits. Equal n
 * give equal slices. It does not begin if psi_check_stop fails. */
PSI_MUST_USE psi_status psi_parallel(psi_pool *pool, size_t n, psi_task *task, void *context,
                                     psi_error *err);

/* The same for a loop that may be long. Each worker hands its slice to task in pieces of `step`, in
 * order, and looks at psi_check_stop before each. */
PSI_MUST_USE psi_status psi_parallel_steps(psi_pool *pool, size_t n, size_t step, psi_task *task,
                                           void *context, psi_error *err);
/* A step for work of some nanoseconds an item. */
enum { PSI_LIGHT_STEP = 1 << 20 };

/* A condition on the monotonic clock, and a wait for it. False if the time ran out. */
void psi_condition_init(pthread_cond_t *condition);
bool psi_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds);

/* A thread outside any pool, which the caller joins. */
PSI_MUST_USE psi_status psi_start_thread(pthread_t *out, void *(*run)(void *), void *argument,
                                         psi_error *err);
