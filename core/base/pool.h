/* A party's worker threads. */
#pragma once

#include <pthread.h>

#include "base/memory.h"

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
 * give equal slices. */
PSI_MUST_USE psi_status psi_parallel(psi_pool *pool, size_t n, psi_task *task, void *context,
                                     psi_error *err);

/* A thread outside any pool, which the caller joins. */
PSI_MUST_USE psi_status psi_start_thread(pthread_t *out, void *(*run)(void *), void *argument,
                                         psi_error *err);
