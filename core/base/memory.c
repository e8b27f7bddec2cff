#include "base/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/secret.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

/* AddressSanitizer guards only what malloc hands out. */
#if defined(__SANITIZE_ADDRESS__) || defined(PSI_SANITIZE)
static const size_t map_from = SIZE_MAX;
#else
static const size_t map_from = HUGE_PAGE;
#endif

struct psi_owned {
    struct psi_owned *previous;
    void (*release)(void *); /* NULL for memory */
    void *object;
    size_t size;
};

static atomic_size_t held, cap = SIZE_MAX;

void psi_cap_memory(uint64_t bytes) { cap = held + (size_t)psi_min(bytes, SIZE_MAX - held); }

uint64_t psi_held_memory(void) { return held; }

uint64_t psi_memory_within_cap(void) {
    const size_t most = cap;
    return most == SIZE_MAX ? UINT64_MAX : most - psi_min(held, most);
}

static bool count_against_cap(size_t size) {
    size_t before = held;
    do {
        if (before > cap || size > cap - before) return false;
    } while (!atomic_compare_exchange_weak(&held, &before, before + size));
    return true;
}

static uint64_t physical_memory(void) {
    const long pages = sysconf(_SC_PHYS_PAGES);
    const uint64_t physical = (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE);
    return psi_min(pages > 0 ? physical : UINT64_MAX, SIZE_MAX / 2);
}

/* Huge pages make the first touch, and every random access after it, several times cheaper. */
static void *acquire_mapping(struct psi_owned *owned) {
    const size_t size = owned->size + HUGE_PAGE;
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    owned->object = start;
#ifdef MADV_HUGEPAGE
    (void)madvise(start, size, MADV_HUGEPAGE);
#endif
    return start + (-(uintptr_t)start % HUGE_PAGE);
}

static void *acquire_heap(struct psi_owned *owned) {
    if (posix_memalign(&owned->object, CACHE_LINE, owned->size) != 0) return NULL;
    return memset(owned->object, 0, owned->size);
}

static void *acquire(psi_arena *arena, size_t size) {
    struct psi_owned *owned = malloc(sizeof *owned);
    if (!owned) return NULL;
    *owned = (struct psi_owned){.previous = arena->last, .size = size};
    void *memory = size >= map_from ? acquire_mapping(owned) : acquire_heap(owned);
    if (memory)
        arena->last = owned;
    else
        free(owned);
    return memory;
}

void *psi_alloc(psi_arena *arena, uint64_t count, size_t size, psi_error *err) {
    uint64_t bytes = 0;
    const bool overflow = __builtin_mul_overflow(count, (uint64_t)size, &bytes);
    const bool possible = !overflow && (bytes < HUGE_PAGE || bytes <= physical_memory());
    const size_t padded = (size_t)bytes + PSI_SLACK;
    const bool allowed = possible && count_against_cap(padded);
    void *memory = allowed ? acquire(arena, padded) : NULL;
    if (memory) return memory;
    if (allowed) held -= padded;
    psi_describe(err, PSI_ERR_MEMORY, "out of memory: cannot allocate %.1f MiB%s",
                 (double)count * (double)size / (1 << 20),
                 possible && !allowed ? " within max-memory" : "");
    return NULL;
}

psi_status psi_defer(psi_arena *arena, void (*release)(void *), void *object, psi_error *err) {
    struct psi_owned *owned = malloc(sizeof *owned);
    if (!owned) {
        release(object);
        return psi_fail(err, PSI_ERR_MEMORY, "out of memory");
    }
    *owned = (struct psi_owned){.previous = arena->last, .release = release, .object = object};
    arena->last = owned;
    return PSI_OK;
}

void psi_arena_adopt(psi_arena *arena, psi_arena *from) {
    struct psi_owned **oldest = &from->last;
    while (*oldest) oldest = &(*oldest)->previous;
    *oldest = arena->last;
    arena->last = from->last;
    from->last = NULL;
}

void psi_arena_release(psi_arena *arena) {
    struct psi_owned *owned = arena->last;
    arena->last = NULL;
    while (owned) {
        if (owned->release) {
            owned->release(owned->object);
        } else if (owned->size >= map_from) {
            /* These pages leave the process, and the kernel clears them before any reuse. A wipe
             * would also fault in all that a peer announced and never sent. */
            (void)munmap(owned->object, owned->size + HUGE_PAGE);
        } else {
            psi_wipe(owned->object, owned->size);
            free(owned->object);
        }
        struct psi_owned *previous = owned->previous;
        held -= owned->size;
        free(owned);
        owned = previous;
    }
}
