#include "base/memory.h"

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

static uint64_t memory_limit(void) {
    const long pages = sysconf(_SC_PHYS_PAGES);
    const uint64_t physical = (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE);
    return psi_min(pages > 0 ? physical : UINT64_MAX, SIZE_MAX / 2);
}

/* Huge pages make the first touch, and every random access after it, several times cheaper. */
static void *acquire_mapping(struct psi_owned *owned) {
    owned->size += HUGE_PAGE;
    char *start =
        mmap(NULL, owned->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    owned->object = start;
#ifdef MADV_HUGEPAGE
    (void)madvise(start, owned->size, MADV_HUGEPAGE);
#endif
    return start + (-(uintptr_t)start % HUGE_PAGE);
}

static void *acquire_heap(struct psi_owned *owned) {
    if (posix_memalign(&owned->object, CACHE_LINE, owned->size) != 0) return NULL;
    return memset(owned->object, 0, owned->size);
}

void *psi_alloc(psi_arena *arena, uint64_t count, size_t size, psi_error *err) {
    uint64_t bytes = 0;
    const bool overflow = __builtin_mul_overflow(count, (uint64_t)size, &bytes);
    const bool possible = !overflow && (bytes < HUGE_PAGE || bytes <= memory_limit());
    struct psi_owned *owned = possible ? malloc(sizeof *owned) : NULL;
    void *memory = NULL;
    if (owned) {
        *owned = (struct psi_owned){.previous = arena->last, .size = (size_t)bytes + PSI_SLACK};
        memory = owned->size >= map_from ? acquire_mapping(owned) : acquire_heap(owned);
    }
    if (!memory) {
        free(owned);
        psi_describe(err, PSI_ERR_MEMORY, "out of memory: cannot allocate %.1f MiB",
                     (double)count * (double)size / (1 << 20));
        return NULL;
    }
    arena->last = owned;
    return memory;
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
            (void)munmap(owned->object, owned->size);
        } else {
            psi_wipe(owned->object, owned->size);
            free(owned->object);
        }
        struct psi_owned *previous = owned->previous;
        free(owned);
        owned = previous;
    }
}
