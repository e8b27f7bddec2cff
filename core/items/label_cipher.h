/* Encrypted labels: a random nonce, and then under AES-CTR the label's length in two bytes, the
 * label, and zeros up to a public size. */
#pragma once

#include "accel/kernels.h"
#include "text/text.h"

enum { PSI_NONCE_SIZE = 12, PSI_LABEL_OVERHEAD = PSI_NONCE_SIZE + 2 };

/* `aes` has one key, which both replace. `ciphertext` starts with a fresh nonce. */
PSI_MUST_USE psi_status psi_encrypt_label(psi_aes *aes, uint8_t *ciphertext, size_t size,
                                          psi_block key, psi_text label, psi_error *err);
/* In place. The label has no bytes, not even an empty string, if its length is impossible. */
PSI_MUST_USE psi_status psi_decrypt_label(psi_aes *aes, psi_text *out, uint8_t *ciphertext,
                                          size_t size, psi_block key, psi_error *err);
