/* Encrypts any number of blocks with a cipher that takes only whole batches. The including file
 * defines BATCH_BLOCKS first, and supplies encrypt_batches. */
#pragma once

#include "base/secret.h"

/* n is a multiple of BATCH_BLOCKS. */
static void encrypt_batches(const void *schedule, psi_block *out, const psi_block *in, size_t n);

static bool encrypt_blocks(void *schedule, psi_block *out, const psi_block *in, size_t n) {
    const size_t tail = n % BATCH_BLOCKS, whole = n - tail;
    encrypt_batches(schedule, out, in, whole);
    if (tail) {
        psi_block padded[BATCH_BLOCKS] = {{0}};
        memcpy(padded, &in[whole], tail * sizeof *in);
        encrypt_batches(schedule, padded, padded, BATCH_BLOCKS);
        memcpy(&out[whole], padded, tail * sizeof *out);
        psi_wipe(padded, sizeof padded);
    }
    return true;
}
