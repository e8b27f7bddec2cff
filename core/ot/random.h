/* The transfers of base.h, by OT extension: IKNP's, hashed to break their correlation. They cost
 * 128 base OTs, one more flight, and 16 bytes each. */
#ifndef PSI_OT_RANDOM_H
#define PSI_OT_RANDOM_H

#include "ot/base.h"

PSI_MUST_USE psi_ot_send psi_random_ot_send;
PSI_MUST_USE psi_ot_receive psi_random_ot_receive;
/* The bytes that both parties send for n transfers. */
uint64_t psi_random_ot_traffic(size_t n);

#endif
