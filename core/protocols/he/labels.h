/* Encrypted labels: a random nonce, and then under AES-CTR the label's length in two bytes, the
 * label, and zeros up to the plan's size. The key is the half of the item's OPRF value that is no
 * tag. */
#ifndef PSI_PROTOCOLS_HE_LABELS_H
#define PSI_PROTOCOLS_HE_LABELS_H

#include "protocols/he/plan.h"
#include "text/text.h"

enum { PSI_NONCE_SIZE = 12, PSI_LABEL_OVERHEAD = PSI_NONCE_SIZE + 2 };

static inline size_t psi_encrypted_label_size(const psi_he_plan *p) {
    return p->labeled ? p->label_size + PSI_LABEL_OVERHEAD : 0;
}

/* `aes` has one key, which both replace. `ciphertext` starts with a fresh nonce. */
PSI_MUST_USE psi_status psi_encrypt_label(psi_aes *aes, uint8_t *ciphertext, size_t size,
                                          psi_block key, psi_text label, psi_error *err);
/* In place. The label has no bytes, not even an empty string, if its length is impossible. */
PSI_MUST_USE psi_status psi_decrypt_label(psi_aes *aes, psi_text *out, uint8_t *ciphertext,
                                          size_t size, psi_block key, psi_error *err);

/* An encrypted label, followed by zeros, is cut into chunks of this many bits: one for each
 * slot. */
uint32_t psi_label_chunk(const uint8_t *ciphertext, size_t size, size_t chunk, unsigned bits);
/* Into bytes that are zero. */
void psi_put_label_chunk(uint8_t *ciphertext, size_t size, size_t chunk, unsigned bits,
                         uint64_t value);

#endif
