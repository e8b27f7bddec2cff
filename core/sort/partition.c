#include "sort/partition.h"

typedef struct job {
    psi_block *out;
    const psi_block *in;
    psi_parts parts;
    uint32_t first_bin;
    uint32_t *cursors; /* one row of `stride` a worker: first counts, then positions in out */
    size_t stride;
} job;

static uint32_t part_of(const job *j, psi_block y) {
    return (psi_bin(y, j->parts.field, j->parts.bins) - j->first_bin) >> j->parts.shift;
}

static psi_status count(void *context, psi_slice slice, psi_error *err) {
    (void)err;
    const job j = *(job *)context;
    uint32_t *counts = j.cursors + slice.worker * j.stride;
    for (size_t i = slice.begin; i < slice.end; i++) {
        psi_read_ahead(&j.in[i]);
        counts[part_of(&j, j.in[i])]++;
    }
    return PSI_OK;
}

static psi_status scatter(void *context, psi_slice slice, psi_error *err) {
    (void)err;
    const job j = *(job *)context;
    uint32_t *cursors = j.cursors + slice.worker * j.stride;
    for (size_t i = slice.begin; i < slice.end; i++) {
        psi_read_ahead(&j.in[i]);
        const psi_block y = j.in[i];
        psi_block *to = j.out + cursors[part_of(&j, y)]++;
        /* There are too many streams for the hardware to see that each is sequential. */
        __builtin_prefetch((const char *)to + 64, 1);
        *to = y;
    }
    return PSI_OK;
}

psi_status psi_partition_vartime(psi_pool *pool, psi_block *out, uint32_t *starts,
                                 const psi_block *in, size_t n, psi_parts parts, psi_error *err) {
    PSI_SCRATCH(scratch);
    const size_t part_count = psi_part_count(parts);
    const unsigned workers = psi_pool_size(pool);
    job j = {.out = out, .in = in, .parts = parts, .stride = part_count + 16};
    /* Shared bits pick one stretch of a finer division, which is faster than shifting them out. */
    j.parts.bins <<= parts.shared_bits;
    if (n > 0) j.first_bin = psi_bin(in[0], 0, 1U << parts.shared_bits) * parts.bins;
    PSI_TRY(PSI_NEW(&scratch, j.cursors, (uint64_t)workers * j.stride, err));
    PSI_TRY(psi_parallel_steps(pool, n, PSI_LIGHT_STEP, count, &j, err));

    uint32_t position = 0;
    for (size_t p = 0; p < part_count; p++) {
        starts[p] = position;
        for (unsigned w = 0; w < workers; w++) {
            const uint32_t counted = j.cursors[w * j.stride + p];
            j.cursors[w * j.stride + p] = position;
            position += counted;
        }
    }
    starts[part_count] = position;
    return psi_parallel_steps(pool, n, PSI_LIGHT_STEP, scatter, &j, err);
}
