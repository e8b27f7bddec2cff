/* SHA-256, and hashes with a domain label that are built on it. None allocates. */
#pragma once

#include "psilab.h"

enum { PSI_HASH_SIZE = 32 };

typedef struct psi_piece {
    const void *bytes;
    size_t size;
} psi_piece;

/* A string literal without its final zero. It may hold other zeros. */
#define PSI_TEXT(literal) ((psi_piece){"" literal, sizeof(literal) - 1})

/* The first out_size bytes of the pieces' SHA-256, for a format that a standard has fixed. */
PSI_MUST_USE psi_status psi_sha256(void *out, size_t out_size, const psi_piece *pieces,
                                   size_t count, psi_error *err);

/* The first out_size bytes of SHA-256(label, a zero byte, data). */
PSI_MUST_USE psi_status psi_hash(void *out, size_t out_size, const char *label, const void *data,
                                 size_t size, psi_error *err);

/* RFC 9380's expand_message_xmd, for up to 8,160 bytes and a label of up to 255. */
PSI_MUST_USE psi_status psi_expand_message(void *out, size_t out_size, psi_piece label,
                                           const void *data, size_t size, psi_error *err);

/* Fails with OpenSSL's own reason. */
void psi_describe_openssl(psi_error *err, const char *doing);
#define PSI_OPENSSL(ok, doing, err)                                                                \
    ((ok) ? PSI_OK : (psi_describe_openssl(err, doing), PSI_ERR_CRYPTO))
