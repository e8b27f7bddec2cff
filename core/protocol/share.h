/* One party's share of a run, as far as its memory depends on it. */
#ifndef PSI_PROTOCOL_SHARE_H
#define PSI_PROTOCOL_SHARE_H

#include "masks/mask_list.h"
#include "protocol/run.h"

typedef struct psi_case {
    const struct psi_protocol *protocol;
    const double *options; /* in the order of the protocol's table entry */
    uint64_t server_size, client_size;
    unsigned threads;
    bool serving;
    bool stored, stateful; /* whether the server has a database, and the client a state */
    psi_op op;
} psi_case;

/* The bytes of a list of masks, rounded down. */
static inline uint64_t psi_masks_memory(uint64_t count, unsigned bits, psi_mask_form form) {
    if (form == PSI_PLAIN) return count * bits / 8;
    const unsigned high_bits = psi_floor_log2(count);
    return (count * (bits - high_bits + 1) + (UINT64_C(1) << high_bits)) / 8;
}

/* The bytes of the index that a client makes of one. */
static inline uint64_t psi_masks_index_memory(uint64_t count) {
    return (uint64_t)sizeof(uint32_t) << psi_floor_log2(count);
}

#endif
