/* Which operations a party asks for or allows. */
#ifndef PSI_SESSION_OPERATIONS_H
#define PSI_SESSION_OPERATIONS_H

#include "protocol/protocol.h"

/* Reads names between commas, as a PSI_OP_BIT for each. */
PSI_MUST_USE psi_status psi_ops_parse(unsigned *out, const char *text, psi_error *err);
psi_choice_list psi_ops_text(unsigned ops);
/* The first of them, or intersect. */
psi_op psi_first_op(unsigned ops);
/* Fails with this status, and names the protocols that have it, unless this one has each. */
PSI_MUST_USE psi_status psi_require_ops(const psi_protocol *protocol, unsigned ops,
                                        psi_status status, psi_error *err);

#endif
