/* Who a peer is, which decides a client's budget and the state that it keeps for a server. */
#pragma once

#include <openssl/types.h>

#include "base/bits.h"
#include "psilab.h"

typedef struct psi_identity {
    psi_block name; /* a hash, which is zero for an anonymous peer */
    bool of_signer; /* the client counts as one of the certificates that signed its own */
} psi_identity;

static inline bool psi_is_anonymous(psi_identity who) { return !who.name.lo && !who.name.hi; }

/* The handshake must be over. A server is whom its certificate names. But whoever can sign
 * certificates could make up any number of clients, so all that a trusted certificate signs count
 * as that certificate. The exception is an authority, whose own subjects are clients: one that
 * signed the server's certificate too, or with `all_authorities` any that is trusted. The name is
 * one that a renewal keeps. */
PSI_MUST_USE psi_status psi_identify_by_certificate(const SSL *ssl, psi_identity *out,
                                                    bool all_authorities, psi_error *err);
