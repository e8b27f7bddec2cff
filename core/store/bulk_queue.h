/* Chunks on their way to the disk. A file takes one writer at a time, so a thread of its own writes
 * them in order while the pool fills the next. */
#pragma once

#include "base/bytes.h"
#include "base/memory.h"

typedef struct psi_queue psi_queue;

/* Has `depth` chunks of this size, and calls the sink on its own thread until that first fails.
 * Releasing the arena waits for the chunk in the sink, and drops those behind it. */
PSI_MUST_USE psi_status psi_queue_new(psi_queue **out, psi_arena *arena, size_t depth, size_t size,
                                      psi_sink sink, psi_error *err);
/* The chunk to fill. */
uint8_t *psi_queue_chunk(const psi_queue *queue);
/* Hands that over, and waits for another to be free. May give the failure of any earlier chunk. */
PSI_MUST_USE psi_status psi_queue_push(psi_queue *queue, psi_error *err);
/* Waits until the sink has taken all that were pushed. */
PSI_MUST_USE psi_status psi_queue_drain(psi_queue *queue, psi_error *err);
