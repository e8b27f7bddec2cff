#include "store/bulk_queue.h"

#include "base/pool.h"

struct psi_queue {
    psi_sink sink;
    uint8_t *chunks;
    size_t depth, size;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t pushed, taken;
    bool stopping;
    psi_status status;
    psi_error err;
};

static uint8_t *chunk_of(const psi_queue *q, uint64_t number) {
    return q->chunks + (size_t)(number % q->depth) * q->size;
}

static void *feed_sink(void *queue) {
    psi_queue *q = queue;
    pthread_mutex_lock(&q->lock);
    while (q->status == PSI_OK) {
        while (q->taken == q->pushed && !q->stopping) pthread_cond_wait(&q->changed, &q->lock);
        if (q->stopping) break;
        pthread_mutex_unlock(&q->lock);
        const psi_status status = psi_put(q->sink, chunk_of(q, q->taken), q->size, &q->err);
        pthread_mutex_lock(&q->lock);
        q->status = status;
        q->taken++;
        pthread_cond_signal(&q->changed);
    }
    pthread_mutex_unlock(&q->lock);
    return NULL;
}

static void stop(void *queue) {
    psi_queue *q = queue;
    pthread_mutex_lock(&q->lock);
    q->stopping = true;
    pthread_cond_signal(&q->changed);
    pthread_mutex_unlock(&q->lock);
    pthread_join(q->thread, NULL);
    pthread_cond_destroy(&q->changed);
    pthread_mutex_destroy(&q->lock);
}

psi_status psi_queue_new(psi_queue **out, psi_arena *arena, size_t depth, size_t size,
                         psi_sink sink, psi_error *err) {
    psi_queue *q;
    PSI_TRY(PSI_NEW(arena, q, 1, err));
    *q = (psi_queue){.sink = sink,
                     .depth = depth,
                     .size = size,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .changed = PTHREAD_COND_INITIALIZER};
    PSI_TRY(PSI_NEW(arena, q->chunks, (uint64_t)depth * size, err));
    PSI_TRY(psi_start_thread(&q->thread, feed_sink, q, err));
    PSI_TRY(psi_defer(arena, stop, q, err));
    *out = q;
    return PSI_OK;
}

uint8_t *psi_queue_chunk(const psi_queue *queue) { return chunk_of(queue, queue->pushed); }

static psi_status wait_for_backlog(psi_queue *q, size_t most, psi_error *err) {
    pthread_mutex_lock(&q->lock);
    while (q->status == PSI_OK && q->pushed - q->taken > most)
        pthread_cond_wait(&q->changed, &q->lock);
    const psi_status status = q->status;
    pthread_mutex_unlock(&q->lock);
    if (status != PSI_OK) *err = q->err;
    return status;
}

psi_status psi_queue_push(psi_queue *queue, psi_error *err) {
    pthread_mutex_lock(&queue->lock);
    queue->pushed++;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return wait_for_backlog(queue, queue->depth - 1, err);
}

psi_status psi_queue_drain(psi_queue *queue, psi_error *err) {
    return wait_for_backlog(queue, 0, err);
}
