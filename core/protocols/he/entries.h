/* Items as both parties hold them once they have been through the OPRF. */
#pragma once

#include "items/set.h"
#include "oprf/oprf.h"
#include "protocols/he/labels.h"
#include "sort/records.h"

/* An item's 32 bytes from RFC 9497. Only the tag enters a polynomial. */
typedef struct psi_he_value {
    psi_block label_key, tag;
} psi_he_value;

/* The server's entries are records: an encrypted label if there are labels, and then this. */
typedef struct psi_he_entry {
    psi_block item;
    psi_he_value value;
} psi_he_entry;

static inline size_t psi_he_entry_size(const psi_he_plan *p) {
    return psi_encrypted_label_size(p) + sizeof(psi_he_entry);
}

static inline size_t psi_entry_label_size(psi_records entries) {
    return entries.width - sizeof(psi_he_entry);
}

static inline psi_he_entry psi_entry_at(psi_records entries, size_t i) {
    psi_he_entry entry;
    memcpy(&entry, psi_record_at(entries, i + 1) - sizeof entry, sizeof entry);
    return entry;
}

/* A party's work on entries and tables, which may take long. */
typedef struct psi_he_worker {
    const psi_oprf_side *side;
    psi_progress_fn *report_progress; /* may be NULL */
    void *progress_context;
} psi_he_worker;

/* The set's entries, sorted by tag, with its labels encrypted at this size under fresh nonces. A
 * size of 0 leaves any labels out. */
PSI_MUST_USE psi_status psi_he_entries_of(psi_records *out, psi_arena *arena,
                                          const psi_he_worker *w, const psi_set *set,
                                          size_t label_size, psi_error *err);
/* The same entries in the same order, with their labels encrypted again at a larger size. */
PSI_MUST_USE psi_status psi_he_widen_entries(psi_records *entries, psi_arena *arena,
                                             const psi_party *party, size_t label_size,
                                             psi_error *err);
/* The set that the entries are of. */
PSI_MUST_USE psi_status psi_he_set_of(psi_set *out, psi_arena *arena, const psi_party *party,
                                      psi_records entries, psi_error *err);
/* Copies an entry's label out, and decrypts it there. */
PSI_MUST_USE psi_status psi_he_label_at(psi_aes *aes, psi_text *out, uint8_t *buffer,
                                        psi_records entries, size_t i, psi_error *err);

/* ---- Hashing a tag under the salt. `salt` has that one key. ---- */

/* Function z puts an item in bin psi_bin(hash, z, bins) of table z. */
static inline psi_status psi_he_bin_hashes(psi_aes *salt, psi_block *hashes, const psi_block *tags,
                                           size_t n, psi_error *err) {
    return psi_aes_encrypt(salt, 0, hashes, tags, n, err);
}

/* Each is below t - 1, which is left for padding. */
typedef struct psi_he_parts {
    _Alignas(psi_block) uint32_t part[PSI_MAX_PARTS];
} psi_he_parts;
PSI_MUST_USE psi_status psi_he_split(psi_aes *salt, psi_he_parts *out, const psi_block *tags,
                                     size_t n, uint32_t plain_modulus, psi_error *err);
