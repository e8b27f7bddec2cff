#include "items/label_cipher.h"

#include "base/secret.h"

/* A block of the stream is AES of the nonce, followed by the block's number. */
static psi_status apply_stream(psi_aes *aes, uint8_t *ciphertext, size_t size, psi_block key,
                               psi_error *err) {
    psi_block stream[(PSI_MAX_LABEL_BYTES + PSI_LABEL_OVERHEAD) / sizeof(psi_block) + 1];
    const size_t length = size - PSI_NONCE_SIZE;
    const size_t blocks = (size_t)psi_ceil_div(length, sizeof *stream);
    for (size_t i = 0; i < blocks; i++) {
        stream[i].hi = (uint64_t)i << 32;
        memcpy(&stream[i], ciphertext, PSI_NONCE_SIZE);
    }
    PSI_TRY(psi_aes_rekey(aes, 0, &key, err));
    PSI_TRY(psi_aes_encrypt(aes, 0, stream, stream, blocks, err));
    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the blocks cover the length */
    for (size_t i = 0; i < length; i++) ciphertext[PSI_NONCE_SIZE + i] ^= ((uint8_t *)stream)[i];
    psi_wipe(stream, length);
    return PSI_OK;
}

psi_status psi_encrypt_label(psi_aes *aes, uint8_t *ciphertext, size_t size, psi_block key,
                             psi_text label, psi_error *err) {
    memset(ciphertext + PSI_NONCE_SIZE, 0, size - PSI_NONCE_SIZE);
    memcpy(ciphertext + PSI_NONCE_SIZE, &(uint16_t){(uint16_t)label.size}, 2);
    memcpy(ciphertext + PSI_LABEL_OVERHEAD, label.bytes, label.size);
    return apply_stream(aes, ciphertext, size, key, err);
}

psi_status psi_decrypt_label(psi_aes *aes, psi_text *out, uint8_t *ciphertext, size_t size,
                             psi_block key, psi_error *err) {
    uint16_t length;
    PSI_TRY(apply_stream(aes, ciphertext, size, key, err));
    memcpy(&length, ciphertext + PSI_NONCE_SIZE, sizeof length);
    *out = (psi_text){0};
    if (length <= size - PSI_LABEL_OVERHEAD)
        *out = (psi_text){(const char *)ciphertext + PSI_LABEL_OVERHEAD, length};
    return PSI_OK;
}
