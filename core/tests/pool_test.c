/* A party's worker threads. */
#include <pthread.h>

#include "tests/fixtures.h"

enum { MOST = 50 };

typedef struct loop {
    unsigned visits[MOST], worker_of[MOST];
    size_t failing_from;
    pthread_t caller;
} loop;

static psi_status visit(void *context, psi_slice slice, psi_error *err) {
    loop *l = context;
    CHECK(slice.begin < slice.end && slice.end <= MOST);
    CHECK((slice.worker == 0) == (pthread_equal(pthread_self(), l->caller) != 0));
    for (size_t i = slice.begin; i < slice.end; i++) {
        l->visits[i]++;
        l->worker_of[i] = slice.worker;
    }
    if (slice.end <= l->failing_from) return PSI_OK;
    return psi_fail(err, PSI_ERR_CRYPTO, "worker %u failed", slice.worker);
}

static void each_index_is_visited_once_in_even_shares(void) {
    for (unsigned threads = 1; threads <= 9; threads += 2) {
        PSI_SCRATCH(arena);
        psi_pool *pool = new_pool(&arena, threads);
        CHECK(psi_pool_size(pool) == threads);
        for (size_t n = 0; n <= MOST; n++) {
            psi_error err;
            CONTEXT("%zu indices, %u threads", n, threads);
            loop l = {.failing_from = MOST, .caller = pthread_self()};
            loop again = l;
            CHECK_OK(psi_parallel(pool, n, visit, &l, &err));
            CHECK_OK(psi_parallel(pool, n, visit, &again, &err));
            CHECK(memcmp(l.worker_of, again.worker_of, sizeof l.worker_of) == 0);
            size_t shares[9] = {0};
            for (size_t i = 0; i < MOST; i++) CHECK(l.visits[i] == (i < n));
            for (size_t i = 0; i < n; i++) CHECK(l.worker_of[i] < threads);
            for (size_t i = 0; i < n; i++)
                CHECK(++shares[l.worker_of[i]] <= psi_ceil_div(n, threads));
        }
    }
}

static psi_status meet(void *barrier, psi_slice slice, psi_error *err) {
    const int code = pthread_barrier_wait(barrier);
    if (code == 0 || code == PTHREAD_BARRIER_SERIAL_THREAD) return PSI_OK;
    return psi_fail(err, PSI_ERR_USAGE, "worker %u could not wait", slice.worker);
}

/* Workers that took turns would wait here for ever. */
static void the_workers_run_at_once(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    pthread_barrier_t barrier;
    CHECK(pthread_barrier_init(&barrier, NULL, 4) == 0);
    CHECK_OK(psi_parallel(new_pool(&arena, 4), 4, meet, &barrier, &err));
    CHECK(pthread_barrier_destroy(&barrier) == 0);
}

static void the_first_failure_is_reported_and_then_forgotten(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    psi_pool *pool = new_pool(&arena, 4);
    loop l = {.failing_from = 25, .caller = pthread_self()};
    CHECK_FAILS(psi_parallel(pool, 40, visit, &l, &err), PSI_ERR_CRYPTO, "worker 2 failed");
    CHECK(l.visits[39] == 1);
    CHECK_OK(psi_parallel(pool, 1, visit, &l, &err));
}

typedef struct stepping {
    bool cancelled;
    size_t done[2], cancel_at;
} stepping;

static psi_status take_step(void *context, psi_slice slice, psi_error *err) {
    (void)err;
    stepping *s = context;
    CHECK(slice.begin == (size_t)slice.worker * 50 + s->done[slice.worker]);
    CHECK(slice.end - slice.begin <= 8);
    s->done[slice.worker] += slice.end - slice.begin;
    if (slice.end == s->cancel_at) __atomic_store_n(&s->cancelled, true, __ATOMIC_RELAXED);
    return PSI_OK;
}

static void a_stop_ends_a_workers_loop_after_its_step(void) {
    PSI_SCRATCH(arena);
    psi_error err;
    psi_pool *pool;
    stepping s = {0};
    const psi_stop stop = {.cancelled = &s.cancelled};
    CHECK_OK(psi_pool_new(&pool, &arena, 2, &err));
    psi_thread_stop = &stop;
    CHECK_OK(psi_parallel_steps(pool, 100, 8, take_step, &s, &err));
    CHECK(s.done[0] == 50 && s.done[1] == 50);
    s = (stepping){.cancel_at = 66};
    CHECK_FAILS(psi_parallel_steps(pool, 100, 8, take_step, &s, &err), PSI_ERR_IO, "cancelled");
    CHECK(s.done[1] == 16);
    psi_thread_stop = NULL;
}

int main(void) {
    RUN(a_stop_ends_a_workers_loop_after_its_step);
    RUN(each_index_is_visited_once_in_even_shares);
    RUN(the_workers_run_at_once);
    RUN(the_first_failure_is_reported_and_then_forgotten);
}
