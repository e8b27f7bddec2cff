/* OpenSSL's AES, through EVP. */
#include <openssl/evp.h>

#include "accel/registry.h"

struct schedule {
    _Alignas(16) EVP_CIPHER_CTX *context;
};

static void drop_key(void *schedule) {
    struct schedule *const s = schedule;
    EVP_CIPHER_CTX_free(s->context);
    s->context = NULL;
}

static bool set_key(void *schedule, const psi_block *key) {
    struct schedule *const s = schedule;
    /* Naming the cipher again would look up its provider again. */
    const EVP_CIPHER *const cipher = s->context ? NULL : EVP_aes_128_ecb();
    if (!s->context) s->context = EVP_CIPHER_CTX_new();
    if (s->context && EVP_EncryptInit_ex(s->context, cipher, NULL, (const uint8_t *)key, NULL) == 1)
        return true;
    drop_key(s);
    return false;
}

static bool encrypt_blocks(void *schedule, psi_block *out, const psi_block *in, size_t n) {
    enum { MAX_BLOCKS = 1 << 16 }; /* lengths are ints */
    const struct schedule *const s = schedule;
    for (size_t i = 0; i < n; i += MAX_BLOCKS) {
        const int size = (int)(psi_min(n - i, MAX_BLOCKS) * sizeof *in);
        int written = 0;
        if (EVP_EncryptUpdate(s->context, (uint8_t *)&out[i], &written, (const uint8_t *)&in[i],
                              size) != 1 ||
            written != size)
            return false;
    }
    return true;
}

#define VEC_BLOCKS 1
#include "accel/symmetric/over_encrypt.h"

const psi_backend psi_backend_openssl = {
    .name = "openssl",
    .variant = "evp",
    .needs = PSI_CPU_AES, /* without it, OpenSSL may index tables by the key */
    .symmetric =
        &(const psi_symmetric_kernels){
            .name = "openssl", .vendor = true, AES_KERNELS, .drop_key = drop_key},
    .p256 = &psi_p256_openssl,
    .bignum = &psi_bignum_openssl,
};
