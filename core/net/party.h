/* What every interactive building block works with. */
#pragma once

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

/* The same for one instance of a subprotocol, which a label tells from the run's other instances.
 */
PSI_MUST_USE static inline psi_status psi_derive_for(const psi_party *party, const char *label,
                                                     void *out, size_t size, const char *purpose,
                                                     psi_error *err) {
    const psi_piece pieces[] = {{purpose, strlen(purpose) + 1},
                                {party->run_id, sizeof party->run_id},
                                {label, strlen(label)}};
    return psi_sha256(out, size, pieces, PSI_COUNT(pieces), err);
}

/* Gives the id that a new instance puts in all its hashes. Both parties name it by the same label,
 * and a label that the run has already used is PSI_ERR_USAGE. */
PSI_MUST_USE static inline psi_status psi_begin_instance(const psi_party *party, const char *label,
                                                         uint8_t id[PSI_HASH_SIZE],
                                                         psi_error *err) {
    PSI_TRY(psi_channel_claim_label(party->ch, party->arena, label, err));
    return psi_derive_for(party, label, id, PSI_HASH_SIZE, "psilab/instance/v1", err);
}
