/* Secret numbers in OpenSSL's BIGNUM. */
#pragma once

#include <openssl/bn.h>

#include "accel/bignum/table.h"
#include "base/secret.h"

/* The numbers of one call. Once OpenSSL has run out of memory, every later one is NULL. */
static inline BN_CTX *open_numbers(void) {
    BN_CTX *const numbers = BN_CTX_new();
    if (numbers) BN_CTX_start(numbers);
    return numbers;
}

/* This also wipes them. */
static inline void close_numbers(BN_CTX *numbers) {
    BN_CTX_end(numbers);
    BN_CTX_free(numbers);
}

static inline BIGNUM *new_secret(BN_CTX *numbers) {
    BIGNUM *const number = numbers ? BN_CTX_get(numbers) : NULL;
    if (number) BN_set_flags(number, BN_FLG_CONSTTIME);
    return number;
}

/* BN_bin2bn skips leading zero bytes, and so would time them if no 1 stood in front. */
static inline bool from_bytes(BIGNUM *out, const uint8_t *bytes, int size) {
    uint8_t marked[1 + PSI_MODULUS_SIZE];
    marked[0] = 1;
    memcpy(marked + 1, bytes, (size_t)size);
    const bool ok = out && BN_bin2bn(marked, 1 + size, out) && BN_mask_bits(out, 8 * size);
    psi_wipe(marked, 1 + (size_t)size);
    return ok;
}

#define READ(number, array) from_bytes(number, array, sizeof(array))
#define WRITE(array, number) (BN_bn2binpad(number, array, sizeof(array)) > 0)
