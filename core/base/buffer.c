#include "base/buffer.h"

#include "base/available_memory.h"
#include "base/bits.h"

static void release(void *b) { psi_arena_release(&((psi_buffer *)b)->arena); }

psi_status psi_buffer_new(psi_buffer **out, psi_arena *arena, psi_error *err) {
    PSI_TRY(PSI_NEW(arena, *out, 1, err));
    PSI_TRY(psi_defer(arena, release, *out, err));
    return psi_buffer_grow(*out, 256, err);
}

psi_status psi_buffer_grow(psi_buffer *b, uint64_t capacity, psi_error *err) {
    PSI_SCRATCH(larger);
    char *bytes;
    capacity = psi_max(capacity, 2 * (uint64_t)b->capacity);
    PSI_TRY(psi_require_memory("reading the set needs", capacity, err));
    PSI_TRY(PSI_NEW(&larger, bytes, capacity, err));
    if (b->size > 0) memcpy(bytes, b->bytes, b->size);
    psi_arena_release(&b->arena);
    psi_arena_adopt(&b->arena, &larger);
    b->bytes = bytes;
    b->capacity = (size_t)capacity;
    return PSI_OK;
}

static psi_status put(void *b, const void *bytes, size_t size, psi_error *err) {
    return psi_buffer_append(b, bytes, size, err);
}

psi_sink psi_buffer_sink(psi_buffer *b) { return (psi_sink){put, b}; }
