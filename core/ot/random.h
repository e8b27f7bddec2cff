/* 512 oblivious transfers of independent random keys: IKNP's, hashed to break their
 * correlation. They cost 128 base OTs and one more flight. Once a run. */
#ifndef PSI_OT_RANDOM_H
#define PSI_OT_RANDOM_H

#include "net/party.h"

enum { PSI_RANDOM_OTS = 128 * PSI_ROW_BLOCKS };

/* The receiver gets keys[b][i], where b is bit i of its choices. */
PSI_MUST_USE psi_status psi_random_ot_send(const psi_party *party,
                                           psi_block keys[2][PSI_RANDOM_OTS], psi_error *err);
PSI_MUST_USE psi_status psi_random_ot_receive(const psi_party *party,
                                              psi_block keys[PSI_RANDOM_OTS],
                                              const psi_block choices[PSI_ROW_BLOCKS],
                                              psi_error *err);

#endif
