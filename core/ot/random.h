/* The transfers of base.h, by OT extension: IKNP's, hashed to break their correlation. They cost
 * 128 base OTs, one more flight, and 16 bytes each. */
#ifndef PSI_OT_RANDOM_H
#define PSI_OT_RANDOM_H

#include "net/party.h"

PSI_MUST_USE psi_status psi_random_ot_send(const psi_party *party, const char *label,
                                           psi_block *keys0, psi_block *keys1, size_t n,
                                           psi_error *err);
PSI_MUST_USE psi_status psi_random_ot_receive(const psi_party *party, const char *label,
                                              psi_block *keys, const void *choices, size_t n,
                                              psi_error *err);

#endif
