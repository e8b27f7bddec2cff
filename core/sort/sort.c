#include "sort/sort.h"

#include "sort/partition.h"

/* One pass cuts the blocks into parts that fit in the cache. A counting sort on the next bits
 * leaves each part almost in order, and an insertion sort finishes it. */
enum { LOG_PART_SIZE = 12, MAX_PART_BITS = 13, MAX_COUNTED_BITS = 18, MOVES_A_BLOCK = 8 };
enum { PARTS_A_STEP = 128 };

typedef struct job {
    psi_block *out;
    const psi_block *parted;
    const uint32_t *starts;
    unsigned shared_bits, part_bits, counted_bits;
} job;

static void sift_down(psi_block *heap, size_t n, size_t at, psi_block moving) {
    for (size_t child = 2 * at + 1; child < n; at = child, child = 2 * at + 1) {
        child += child + 1 < n && psi_precedes(heap[child], heap[child + 1]);
        if (!psi_precedes(moving, heap[child])) break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static void heap_sort(psi_block *blocks, size_t n) {
    for (size_t i = n / 2; i-- > 0;) sift_down(blocks, n, i, blocks[i]);
    while (n-- > 1) {
        const psi_block moving = blocks[n];
        blocks[n] = blocks[0];
        sift_down(blocks, n, 0, moving);
    }
}

/* Gives up before it turns quadratic, as two close blocks that are often repeated would make it. */
static bool insertion_sort(psi_block *blocks, size_t n) {
    uint64_t moves = 0;
    for (size_t i = 1; i < n; i++) {
        if (blocks[i - 1].hi < blocks[i].hi) continue;
        const psi_block moving = blocks[i];
        size_t at = i;
        for (; at > 0 && psi_precedes(moving, blocks[at - 1]); at--) blocks[at] = blocks[at - 1];
        blocks[at] = moving;
        moves += i - at;
        if (moves > (uint64_t)MOVES_A_BLOCK * n) return false;
    }
    return true;
}

void psi_finish_sort_vartime(psi_block *blocks, size_t n) {
    if (!insertion_sort(blocks, n)) heap_sort(blocks, n);
}

static psi_status sort_parts(void *context, psi_slice slice, psi_error *err) {
    const job j = *(job *)context;
    const size_t keys = (size_t)1 << j.counted_bits;
    const unsigned shift = 64 - j.shared_bits - j.part_bits - j.counted_bits;
    PSI_SCRATCH(arena);
    uint32_t *cursors;
    PSI_TRY(PSI_NEW(&arena, cursors, keys, err));

    for (size_t p = slice.begin; p < slice.end; p++) {
        const size_t n = j.starts[p + 1] - j.starts[p];
        const psi_block *in = j.parted + j.starts[p];
        psi_block *out = j.out + j.starts[p];
        memset(cursors, 0, keys * sizeof *cursors);
        for (size_t i = 0; i < n; i++) {
            psi_read_ahead(&in[i]);
            __builtin_prefetch(&out[i], 1);
            cursors[(in[i].hi >> shift) & (keys - 1)]++;
        }
        uint32_t position = 0;
        for (size_t key = 0; key < keys; key++) {
            const uint32_t counted = cursors[key];
            cursors[key] = position;
            position += counted;
        }
        for (size_t i = 0; i < n; i++) out[cursors[(in[i].hi >> shift) & (keys - 1)]++] = in[i];
        psi_finish_sort_vartime(out, n);
    }
    return PSI_OK;
}

psi_status psi_sort_below_vartime(psi_pool *pool, psi_block *blocks, psi_block *scratch, size_t n,
                                  unsigned shared_bits, psi_error *err) {
    const unsigned log_n = psi_ceil_log2(n);
    job j = {.out = blocks, .parted = scratch, .shared_bits = shared_bits};
    j.part_bits = (unsigned)psi_min(log_n - psi_min(log_n, LOG_PART_SIZE), MAX_PART_BITS);
    j.counted_bits = (unsigned)psi_min(log_n - j.part_bits + 1, MAX_COUNTED_BITS);
    const psi_parts parts = {.field = 0, .bins = 1U << j.part_bits, .shared_bits = shared_bits};

    PSI_SCRATCH(arena);
    uint32_t *starts;
    PSI_TRY(PSI_NEW(&arena, starts, parts.bins + 1, err));
    PSI_TRY(psi_partition_vartime(pool, scratch, starts, blocks, n, parts, err));
    j.starts = starts;
    return psi_parallel_steps(pool, parts.bins, PARTS_A_STEP, sort_parts, &j, err);
}

psi_status psi_sort_vartime(psi_pool *pool, psi_block *blocks, psi_block *scratch, size_t n,
                            psi_error *err) {
    return psi_sort_below_vartime(pool, blocks, scratch, n, 0, err);
}
