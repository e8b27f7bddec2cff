/* Set operations on an encrypted, inverted Bloom filter: Davidson and Cid 2017. The server learns
 * the size of the client's set. The client learns the server's size and the operation's result.
 * docs/paillier.md says where we depart from the paper.
 *
 *     base     the client makes a key, unless its state has one for this very set
 *     setup    it sends its filter, with an encryption of 1 in each cell that none of its items
 *              sets. The server adds up each item's cells, to z, which is 0 if the client has it
 *     online   the server sends one ciphertext an item, re-randomised, in a random order:
 *
 *                  count       r z                   for a uniform r
 *                  intersect   r z + y               where y is the item's digest
 *                  union       (2^192 + K) z         with the item encrypted under the fresh key K
 *
 * The filter has a slice for each hash function, and travels a slice at a time. */
#pragma once

#include "pk/paillier.h"
#include "protocol/protocol.h"

enum { PSI_PAILLIER_FPR, PSI_PAILLIER_MODULUS };
enum { PSI_REPLY_BATCH = 1 << 11, PSI_UNION_FACTOR_SIZE = 25, PSI_UNION_PADDING = 256 };

/* The client's first message, as it lies in memory. */
typedef struct psi_filter_key {
    psi_block salt; /* of the hash functions */
    uint8_t modulus[PSI_MAX_PAILLIER_SIZE];
} psi_filter_key;

typedef struct psi_paillier_plan {
    size_t size; /* of the modulus, in bytes */
    size_t slices, cells;
} psi_paillier_plan;

/* In bytes. A ciphertext is twice as long as the modulus. */
static inline uint64_t psi_filter_slice_size(const psi_paillier_plan *plan) {
    return (uint64_t)plan->cells * 2 * plan->size;
}

/* The reply's form follows from what the operation gives the client. */
static inline bool psi_paillier_gives(const psi_run *run, psi_output output) {
    return run->operation->gives[PSI_CLIENT] & output;
}
/* The bytes of each encrypted item of a union, if the longest has so many bytes. */
uint64_t psi_union_item_size(size_t longest);

/* Also notes it in the record. */
psi_paillier_plan psi_paillier_plan_of(psi_run *run);
/* Each item's cell in one slice. `salt` has that one key, and `scratch` is n blocks. */
PSI_MUST_USE psi_status psi_cells_of(psi_aes *salt, uint32_t *cells, psi_block *scratch,
                                     const psi_block *items, size_t n, size_t slice,
                                     const psi_paillier_plan *plan, psi_error *err);

PSI_MUST_USE psi_status psi_paillier_serve(psi_run *run, psi_error *err);
PSI_MUST_USE psi_status psi_paillier_query(psi_run *run, psi_error *err);
