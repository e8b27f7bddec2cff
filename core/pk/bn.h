/* OpenSSL's numbers, for the steps that set up a key. */
#pragma once

#include <openssl/bn.h>

#include "base/hash.h"
#include "base/memory.h"

static inline void psi_free_ctx(void *ctx) { BN_CTX_free(ctx); }

/* Makes a context that the arena wipes and frees, and in it a secret number for each pointer. */
#define PSI_NEW_NUMBERS(ctx, arena, err, ...)                                                      \
    psi_new_numbers(ctx, arena, (BIGNUM * *const[]){__VA_ARGS__, NULL}, err)
PSI_MUST_USE static inline psi_status psi_new_numbers(BN_CTX **ctx, psi_arena *arena,
                                                      BIGNUM **const *numbers, psi_error *err) {
    *ctx = BN_CTX_new();
    PSI_TRY(PSI_OPENSSL(*ctx, "make a number", err));
    BN_CTX_start(*ctx);
    PSI_TRY(psi_defer(arena, psi_free_ctx, *ctx, err));
    for (; *numbers; numbers++) {
        **numbers = BN_CTX_get(*ctx);
        PSI_TRY(PSI_OPENSSL(**numbers, "make a number", err));
        BN_set_flags(**numbers, BN_FLG_CONSTTIME);
    }
    return PSI_OK;
}
