/* A cuckoo table's bins go through the OPRF in batches, of one chunk (ot/matrix.h) a thread. */
#pragma once

#include "oprf/batched.h"

typedef struct psi_bin_batch {
    const psi_party *party;
    size_t bins, row_size; /* of the table, and the bytes that the client sends for a bin */
    size_t first, count;   /* the chunks of this batch */
    uint32_t number;       /* the OPRF's number for the table's first chunk */
    uint8_t *rows;
} psi_bin_batch;

PSI_MUST_USE psi_status psi_bin_batch_new(psi_bin_batch *out, const psi_party *party, size_t bins,
                                          size_t row_size, uint32_t first_number, psi_error *err);
/* Moves to the next batch. Gives false after the last, and then starts on another table of the
 * same size, whose chunks have new numbers. */
bool psi_bin_batch_next(psi_bin_batch *b);
psi_chunk psi_bin_batch_chunk(const psi_bin_batch *b, size_t i);
/* The bins of the largest batch. */
size_t psi_bin_batch_capacity(const psi_bin_batch *b);

PSI_MUST_USE psi_status psi_bin_batch_send(const psi_bin_batch *b, psi_error *err);
PSI_MUST_USE psi_status psi_bin_batch_recv(const psi_bin_batch *b, psi_error *err);
