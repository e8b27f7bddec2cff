/* The server's work on a query: the powers of one bundle, and then each of its polynomials. */
#pragma once

#include "base/bytes.h"
#include "net/party.h"
#include "protocols/he/plan.h"

typedef struct psi_he_evaluator psi_he_evaluator;

/* `tables` is a view of the table for each thread. `public_key` is the client's seed and its
 * relinearisation key. All but that must outlive the arena. */
PSI_MUST_USE psi_status psi_he_evaluator_new(psi_he_evaluator **out, psi_arena *arena,
                                             const psi_party *party, const psi_rns *r,
                                             const psi_he_plan *plan, const psi_view *tables,
                                             const uint8_t *public_key, psi_error *err);
/* Queries come in the order in which they were encrypted. */
PSI_MUST_USE psi_status psi_he_evaluate_bundle(psi_he_evaluator *a, uint8_t *replies,
                                               const uint8_t *query, size_t bundle, psi_error *err);

static inline uint64_t psi_he_public_key_size(const psi_he_plan *p) {
    return sizeof(psi_block) + psi_relin_key_size(&p->params);
}
