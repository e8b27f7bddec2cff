/* The bit transpose, at any vector width. Each 128 x 128 matrix is transposed within its 8 x 8
 * squares of bits, then as 16 x 16 bytes. */
#pragma once

#include "accel/symmetric/rows.h"
#include "accel/symmetric/vec.h"
#include "base/secret.h"

/* Columns tend to lie a power of two apart and so evict each other from the cache. Taking a whole
 * line of each at once fetches it only once. */
enum { LINE_BLOCKS = 4, LINE_VECS = LINE_BLOCKS / VEC_BLOCKS };

/* Byte b of block k of bytes[i][g] is byte g of row 8 * b + n % 8 of matrix n / 8, where
 * n = i * VEC_BLOCKS + k. */
typedef struct half_transposed {
    vec bytes[8 * LINE_VECS][16];
} half_transposed;

/* As loaded, each block of a vector belongs to another matrix. This brings a matrix's eight blocks
 * together, so that its rows can be stored as whole vectors. */
INLINE void group_by_matrix(vec v[8]) {
    UNROLLED
    for (size_t width = VEC_BLOCKS; width > 1; width /= 2) {
        vec split[8];
        UNROLLED
        for (size_t i = 0; i < 4; i++) {
            split[i] = vec_even_blocks(v[2 * i], v[2 * i + 1]);
            split[4 + i] = vec_odd_blocks(v[2 * i], v[2 * i + 1]);
        }
        UNROLLED
        for (size_t i = 0; i < 8; i++) v[i] = split[i];
    }
}

/* Takes columns 8 * g to 8 * g + 7. */
INLINE void transpose_squares(half_transposed *half, size_t g, const psi_block *columns,
                              size_t stride) {
    for (size_t part = 0; part < LINE_VECS; part++) {
        vec v[8];
        UNROLLED
        for (size_t k = 0; k < 8; k++) v[k] = vec_load(&columns[k * stride + part * VEC_BLOCKS]);
        vec_transpose_bits(v);
        group_by_matrix(v);
        UNROLLED
        for (size_t i = 0; i < 8; i++) half->bytes[8 * part + i][g] = v[i];
    }
}

/* A perfect shuffle rotates each byte's 8-bit index by one place, so four swap row and column. */
INLINE void transpose_bytes(psi_block *rows, const vec bytes[16]) {
    vec v[16];
    UNROLLED
    for (size_t i = 0; i < 16; i++) v[i] = bytes[i];
    UNROLLED
    for (size_t step = 8; step > 0; step /= 2) {
        UNROLLED
        for (size_t i = 0; i < 16; i++) {
            if (i & step) continue;
            const vec low = vec_zip8_low(v[i], v[i + step]);
            v[i + step] = vec_zip8_high(v[i], v[i + step]);
            v[i] = low;
        }
    }
    UNROLLED
    for (size_t b = 0; b < 16; b++) vec_store(&rows[8 * b], v[b]);
}

static void transpose_line(psi_block *rows, half_transposed *half, const psi_block *columns,
                           size_t stride) {
    for (size_t g = 0; g < 16; g++) {
        /* The second step scatters its stores, which no hardware prefetcher foresees. */
        UNROLLED
        for (size_t i = 0; i < 8; i++) __builtin_prefetch(&rows[(8 * g + i) * LINE_BLOCKS], 1);
        transpose_squares(half, g, &columns[8 * g * stride], stride);
    }
    for (size_t n = 0; n < 8 * LINE_BLOCKS; n += VEC_BLOCKS)
        transpose_bytes(&rows[128 * (n / 8) + n % 8], half->bytes[n / VEC_BLOCKS]);
}

void ROW_KERNEL(transpose)(psi_block *rows, const psi_block *columns, size_t blocks) {
    half_transposed half;
    const size_t tail = blocks % LINE_BLOCKS, whole = blocks - tail;
    for (size_t j = 0; j < whole; j += LINE_BLOCKS)
        transpose_line(&rows[128 * j], &half, &columns[j], blocks);
    if (tail) {
        /* A line is read in full before any of it is written, so this one can turn in place. */
        psi_block padded[128 * LINE_BLOCKS] = {{0}};
        for (size_t c = 0; c < 128; c++)
            memcpy(&padded[c * LINE_BLOCKS], &columns[c * blocks + whole], tail * sizeof *padded);
        transpose_line(padded, &half, padded, LINE_BLOCKS);
        memcpy(&rows[128 * whole], padded, 128 * tail * sizeof *padded);
        psi_wipe(padded, sizeof padded);
    }
    psi_wipe(&half, sizeof half);
}
