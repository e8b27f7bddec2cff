/* Bytes that grow at their end. */
#pragma once

#include <string.h>

#include "base/bytes.h"
#include "base/memory.h"

typedef struct psi_buffer {
    psi_arena arena; /* holds the bytes alone, which move as they grow */
    char *bytes;
    size_t size, capacity;
} psi_buffer;

PSI_MUST_USE psi_status psi_buffer_new(psi_buffer **out, psi_arena *arena, psi_error *err);
/* Makes the capacity at least this, and at least twice what it was. */
PSI_MUST_USE psi_status psi_buffer_grow(psi_buffer *b, uint64_t capacity, psi_error *err);
psi_sink psi_buffer_sink(psi_buffer *b);

PSI_MUST_USE static inline psi_status psi_buffer_reserve(psi_buffer *b, uint64_t more,
                                                         psi_error *err) {
    return more <= b->capacity - b->size ? PSI_OK : psi_buffer_grow(b, b->size + more, err);
}

PSI_MUST_USE static inline psi_status psi_buffer_append(psi_buffer *b, const void *bytes,
                                                        size_t size, psi_error *err) {
    PSI_TRY(psi_buffer_reserve(b, size, err));
    memcpy(b->bytes + b->size, bytes, size);
    b->size += size;
    return PSI_OK;
}

/* Forgets the first bytes. */
static inline void psi_buffer_drop(psi_buffer *b, size_t size) {
    b->size -= size;
    if (size > 0) memmove(b->bytes, b->bytes + size, b->size);
}
