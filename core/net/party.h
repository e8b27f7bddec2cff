/* What every interactive building block works with. */
#ifndef PSI_NET_PARTY_H
#define PSI_NET_PARTY_H

#include "accel/kernels.h"
#include "base/hash.h"
#include "base/pool.h"
#include "base/random.h"
#include "net/channel.h"

typedef struct psi_party {
    psi_arena *arena; /* lasts until the channel is closed */
    const psi_backend *be;
    psi_pool *pool;
    const psi_rng *rng;
    psi_channel *ch;
    uint8_t run_id[PSI_HASH_SIZE]; /* public and fresh: a hash of both parties' nonces */
} psi_party;

/* A public key of up to 32 bytes that both parties can compute, fresh for this run and label. */
PSI_MUST_USE static inline psi_status psi_derive(const psi_party *party, void *out, size_t size,
                                                 const char *label, psi_error *err) {
    return psi_hash(out, size, label, party->run_id, sizeof party->run_id, err);
}

#endif
