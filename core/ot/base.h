/* 128 oblivious transfers of random keys, from public-key operations. */
#ifndef PSI_OT_BASE_H
#define PSI_OT_BASE_H

#include "net/party.h"

enum { PSI_BASE_OTS = 128 };

/* The receiver gets keys[b][i], where b is bit i of its choices. Once a run. */
PSI_MUST_USE psi_status psi_base_ot_send(const psi_party *party, psi_block keys[2][PSI_BASE_OTS],
                                         psi_error *err);
PSI_MUST_USE psi_status psi_base_ot_receive(const psi_party *party, psi_block keys[PSI_BASE_OTS],
                                            const psi_block *choices, psi_error *err);

#endif
