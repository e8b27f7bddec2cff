/* The base OTs of base.h, for a peer that may cheat. Such a peer can steer its own keys, but a
 * sender learns no choice, and a receiver only one key of each pair. */
#ifndef PSI_OT_ENDEMIC_H
#define PSI_OT_ENDEMIC_H

#include "net/party.h"

PSI_MUST_USE psi_status psi_endemic_ot_send(const psi_party *party, const char *label,
                                            psi_block *keys0, psi_block *keys1, size_t n,
                                            psi_error *err);
PSI_MUST_USE psi_status psi_endemic_ot_receive(const psi_party *party, const char *label,
                                               psi_block *keys, const void *choices, size_t n,
                                               psi_error *err);

#endif
