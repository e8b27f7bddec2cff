/* A list of byte strings that grows at its end. */
#pragma once

#include "base/buffer.h"
#include "text/text.h"

typedef struct psi_texts {
    psi_buffer *bytes; /* NULL if there is no list */
    psi_buffer *ends;  /* a uint64_t for each string */
} psi_texts;

PSI_MUST_USE static inline psi_status psi_texts_new(psi_texts *out, psi_arena *arena,
                                                    psi_error *err) {
    PSI_TRY(psi_buffer_new(&out->bytes, arena, err));
    return psi_buffer_new(&out->ends, arena, err);
}

static inline size_t psi_texts_count(psi_texts list) { return list.ends->size / sizeof(uint64_t); }

static inline psi_text psi_texts_at(psi_texts list, size_t i) {
    const uint64_t *ends = (const void *)list.ends->bytes;
    return psi_text_between(list.bytes->bytes + (i > 0 ? ends[i - 1] : 0),
                            list.bytes->bytes + ends[i]);
}

static inline size_t psi_longest_text(psi_texts list) {
    size_t longest = 0;
    for (size_t i = 0; list.bytes && i < psi_texts_count(list); i++)
        longest = (size_t)psi_max(longest, psi_texts_at(list, i).size);
    return longest;
}

PSI_MUST_USE static inline psi_status psi_texts_add(psi_texts list, psi_text text, psi_error *err) {
    PSI_TRY(psi_buffer_append(list.bytes, text.bytes, text.size, err));
    return psi_buffer_append(list.ends, &(uint64_t){list.bytes->size}, sizeof(uint64_t), err);
}

static inline void psi_texts_clear(psi_texts list) {
    if (list.bytes) list.bytes->size = list.ends->size = 0;
}

/* Leaves `from` empty. */
PSI_MUST_USE static inline psi_status psi_texts_move(psi_texts to, psi_texts from, psi_error *err) {
    uint64_t *ends = (void *)from.ends->bytes;
    for (size_t i = 0; i < psi_texts_count(from); i++) ends[i] += to.bytes->size;
    PSI_TRY(psi_buffer_append(to.bytes, from.bytes->bytes, from.bytes->size, err));
    PSI_TRY(psi_buffer_append(to.ends, ends, from.ends->size, err));
    psi_texts_clear(from);
    return PSI_OK;
}
