/* AES-128 as an oblivious PRF, by garbled circuits (Pinkas, Schneider, Smart and Williams 2009).
 *
 * The parties prepare a batch of slots, each a circuit and 128 OTs, and then spend it on one query
 * of as many inputs. A slot that served twice would give away the key, or the XOR of two inputs. */
#ifndef PSI_OPRF_GARBLED_H
#define PSI_OPRF_GARBLED_H

#include "net/party.h"

typedef struct psi_garbler psi_garbler;
typedef struct psi_evaluator psi_evaluator;

/* Both run the base OTs, and make room for batches of up to `capacity` slots. */
PSI_MUST_USE psi_status psi_garbler_new(psi_garbler **out, const psi_party *party,
                                        const psi_block *key, size_t capacity, psi_error *err);
PSI_MUST_USE psi_status psi_evaluator_new(psi_evaluator **out, const psi_party *party,
                                          size_t capacity, psi_error *err);

PSI_MUST_USE psi_status psi_garbler_prepare(psi_garbler *g, size_t slots, psi_error *err);
PSI_MUST_USE psi_status psi_evaluator_prepare(psi_evaluator *e, size_t slots, psi_error *err);

/* Both spend the prepared slots. out[i] = AES(x[i]) under the garbler's key. */
PSI_MUST_USE psi_status psi_garbler_answer(psi_garbler *g, psi_error *err);
PSI_MUST_USE psi_status psi_evaluator_query(psi_evaluator *e, psi_block *out, const psi_block *x,
                                            psi_error *err);

/* What the evaluator holds for one prepared slot, and what a slot costs on the wire in all. */
extern const size_t psi_slot_storage, psi_slot_traffic;

#endif
