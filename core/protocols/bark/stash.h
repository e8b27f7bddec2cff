/* PSI from a batched oblivious PRF, one cuckoo table and a stash: Figure 3 of Kolesnikov,
 * Kumaresan, Rosulek and Trieu 2016. Semi-honest. pssz runs it, and so does bark with --hashing
 * stash.
 *
 * The client gets one PRF value for each bin, and for each place in the stash. The server sends a
 * list of masks for each place and each hash function. The stash goes first, so that its lists come
 * down while the bins' rows go up. The server is not told the result. */
#ifndef PSI_PROTOCOLS_BARK_STASH_H
#define PSI_PROTOCOLS_BARK_STASH_H

#include "hashing/binning.h"
#include "oprf/batched.h"
#include "protocol/masks.h"

typedef struct psi_stash_plan {
    psi_binning binning;
    psi_batched oprf; /* with its base OTs done */
    unsigned mask_bits;
    psi_mask_form form;
    bool items_collide; /* they are cut so short that a client's may well be equal: 64 bits or less
                         */
} psi_stash_plan;

PSI_MUST_USE psi_status psi_stash_serve(psi_run *run, const psi_stash_plan *plan, psi_error *err);
PSI_MUST_USE psi_status psi_stash_query(psi_run *run, const psi_stash_plan *plan, psi_error *err);
/* Of the plan's PRF, this reads only bin_size. */
uint64_t psi_stash_memory(const psi_case *c, const psi_stash_plan *plan);
/* With either of its hashings. */
uint64_t psi_bark_memory(const psi_case *c);

/* ---- Between the two roles ---- */

/* Function z has list z, and the stash's follow. */
enum { PSI_MAX_LISTS = PSI_FUNCTIONS + PSI_MAX_STASH };

typedef struct psi_stash_flow {
    psi_run *run;
    psi_stash_plan plan;
    psi_mask_list lists[PSI_MAX_LISTS];
    psi_block item_key, spot_key; /* public, and fresh for the run */

    /* Chunks of bins go in waves of one a thread. */
    size_t chunks, wave, threads;
    uint8_t *u;
    size_t room; /* in u, for each chunk of a wave */
} psi_stash_flow;

PSI_MUST_USE psi_status psi_stash_begin(psi_stash_flow *f, psi_run *run, const psi_stash_plan *plan,
                                        psi_error *err);

static inline size_t psi_wave_size(const psi_stash_flow *f) {
    return (size_t)psi_min(f->chunks - f->wave, f->threads);
}

static inline psi_chunk psi_wave_chunk(const psi_stash_flow *f, size_t i) {
    const size_t chunk = f->wave + i;
    return (psi_chunk){.number = PSI_STASH_CHUNK + 1 + (uint32_t)chunk,
                       .count =
                           (size_t)psi_min(f->plan.binning.bins - chunk * PSI_CHUNK, PSI_CHUNK),
                       .u = f->u + i * f->room};
}

static inline psi_chunk psi_stash_chunk(const psi_stash_flow *f) {
    return (psi_chunk){.number = PSI_STASH_CHUNK, .count = f->plan.binning.stash, .u = f->u};
}

#endif
