/* SHA-256 with a domain label, for the few hashes that are not on a hot path. */
#ifndef PSI_BASE_HASH_H
#define PSI_BASE_HASH_H

#include "base/error.h"

enum { PSI_HASH_SIZE = 32 };

/* The first out_size bytes of SHA-256(label, a zero byte, data). */
PSI_MUST_USE psi_status psi_hash(void *out, size_t out_size, const char *label, const void *data,
                                 size_t size, psi_error *err);

/* Fails with OpenSSL's own reason. */
void psi_describe_openssl(psi_error *err, const char *doing);
#define PSI_OPENSSL(ok, doing, err)                                                                \
    ((ok) ? PSI_OK : (psi_describe_openssl(err, doing), PSI_ERR_CRYPTO))

#endif
