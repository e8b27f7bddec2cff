/* OT extension's pseudorandom bit matrix, with one seed a column, read by rows.
 *
 * Each column has a nonce of its own. If they all encrypted the same counters, one AES call would
 * test a guess against every seed at once, in this run and in any other. */
#pragma once

#include "net/party.h"

enum { PSI_CHUNK_LOG = 12, PSI_CHUNK = 1 << PSI_CHUNK_LOG }; /* the most rows read at once */

typedef struct psi_matrix {
    const psi_backend *be;
    psi_aes *seeds;
    size_t width;
    uint64_t nonce; /* the first column's */
    psi_block *columns;
} psi_matrix;

/* The nonces follow from the run and the label. Both parties' matrices of one extension have the
 * same label, and no other extension's may. */
PSI_MUST_USE psi_status psi_matrix_new(psi_matrix *m, const psi_party *party, const char *label,
                                       const psi_block *seeds, size_t width, psi_error *err);

/* Writes n rows, rounded up to a multiple of 128, from row `first`, a multiple of 128. Columns 128
 * p and up go to the plane at planes + p * PSI_CHUNK, padded with zeros. */
PSI_MUST_USE psi_status psi_matrix_rows(psi_matrix *m, psi_block *planes, uint64_t first, size_t n,
                                        psi_error *err);
