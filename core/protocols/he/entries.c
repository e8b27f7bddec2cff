#include "protocols/he/entries.h"

#include "base/available_memory.h"
#include "oprf/rfc9497.h"

enum { PIECE = 4096 };

/* Draws nonces for many labels at once. */
typedef struct label_cipher {
    const psi_party *party;
    psi_aes *aes;
    size_t left;
    uint8_t nonces[256][PSI_NONCE_SIZE];
    uint8_t buffer[PSI_MAX_LABEL_BYTES + PSI_LABEL_OVERHEAD];
} label_cipher;

static psi_status new_label_cipher(label_cipher **out, psi_arena *arena, const psi_party *party,
                                   psi_error *err) {
    PSI_TRY(PSI_NEW(arena, *out, 1, err));
    (*out)->party = party;
    return psi_aes_new(&(*out)->aes, arena, party->be, &(psi_block){0}, 1, err);
}

static psi_status put_entry(label_cipher *s, psi_records entries, size_t i, psi_he_entry entry,
                            psi_text label, psi_error *err) {
    uint8_t *record = psi_record_at(entries, i);
    const size_t size = psi_entry_label_size(entries);
    memcpy(record + size, &entry, sizeof entry);
    if (size == 0) return PSI_OK;
    if (s->left == 0) {
        PSI_TRY(psi_random(s->party->rng, s->nonces, sizeof s->nonces, err));
        s->left = PSI_COUNT(s->nonces);
    }
    memcpy(record, s->nonces[--s->left], PSI_NONCE_SIZE);
    return psi_encrypt_label(s->aes, record, size, entry.value.label_key, label, err);
}

static psi_status new_entries(psi_records *out, psi_arena *arena, size_t count, size_t label_size,
                              psi_error *err) {
    *out = (psi_records){.count = count, .width = label_size + sizeof(psi_he_entry)};
    PSI_TRY(psi_require_memory("the server needs", 2 * (uint64_t)count * out->width, err));
    return PSI_NEW(arena, out->bytes, (uint64_t)count * out->width, err);
}

psi_status psi_he_entries_of(psi_records *out, psi_arena *arena, const psi_he_worker *w,
                             const psi_set *set, size_t label_size, psi_error *err) {
    PSI_SCRATCH(scratch);
    const psi_party *party = w->side->party;
    const size_t piece = (size_t)psi_min((uint64_t)PIECE * psi_pool_size(party->pool), set->size);
    psi_he_value *values;
    label_cipher *s;
    PSI_TRY(new_entries(out, arena, set->size, label_size, err));
    PSI_TRY(PSI_NEW(&scratch, values, piece, err));
    PSI_TRY(new_label_cipher(&s, &scratch, party, err));
    for (size_t first = 0; first < set->size; first += piece) {
        const size_t n = (size_t)psi_min(piece, set->size - first);
        const psi_block *items = set->items + first;
        PSI_TRY(psi_rfc9497_evaluate(
            w->side, (psi_rfc9497_batch){values, sizeof *values, items, sizeof *items, n}, err));
        for (size_t i = 0; i < n; i++)
            PSI_TRY(put_entry(s, *out, first + i, (psi_he_entry){items[i], values[i]},
                              psi_label_of(set, first + i), err));
        if (w->report_progress)
            w->report_progress(w->progress_context, "encrypt",
                               (double)(first + n) / (double)set->size);
    }
    return psi_records_sort_vartime(party->pool, *out, err);
}

psi_status psi_he_label_at(psi_aes *aes, psi_text *out, uint8_t *buffer, psi_records entries,
                           size_t i, psi_error *err) {
    const size_t size = psi_entry_label_size(entries);
    *out = psi_text_of("");
    if (size == 0) return PSI_OK;
    memcpy(buffer, psi_record_at(entries, i), size);
    PSI_TRY(
        psi_decrypt_label(aes, out, buffer, size, psi_entry_at(entries, i).value.label_key, err));
    return out->bytes ? PSI_OK : psi_fail(err, PSI_ERR_INPUT, "the database has a damaged label");
}

psi_status psi_he_widen_entries(psi_records *entries, psi_arena *arena, const psi_party *party,
                                size_t label_size, psi_error *err) {
    PSI_SCRATCH(scratch);
    const psi_records old = *entries;
    label_cipher *s;
    PSI_TRY(new_entries(entries, arena, old.count, label_size, err));
    PSI_TRY(new_label_cipher(&s, &scratch, party, err));
    for (size_t i = 0; i < old.count; i++) {
        psi_text label;
        PSI_TRY(psi_he_label_at(s->aes, &label, s->buffer, old, i, err));
        PSI_TRY(put_entry(s, *entries, i, psi_entry_at(old, i), label, err));
    }
    return PSI_OK;
}

psi_status psi_he_set_of(psi_set *out, psi_arena *arena, const psi_party *party,
                         psi_records entries, psi_error *err) {
    PSI_SCRATCH(scratch);
    label_cipher *s;
    *out = (psi_set){.size = entries.count, .positions = entries.count};
    PSI_TRY(PSI_NEW(arena, out->items, entries.count, err));
    if (psi_entry_label_size(entries) > 0) PSI_TRY(psi_texts_new(&out->labels, arena, err));
    PSI_TRY(new_label_cipher(&s, &scratch, party, err));
    for (size_t i = 0; i < entries.count; i++) {
        psi_text label;
        out->items[i] = psi_entry_at(entries, i).item;
        PSI_TRY(psi_he_label_at(s->aes, &label, s->buffer, entries, i, err));
        if (out->labels.bytes) PSI_TRY(psi_texts_add(out->labels, label, err));
    }
    return PSI_OK;
}

psi_status psi_he_split(psi_aes *salt, psi_he_parts *out, const psi_block *tags, size_t n,
                        uint32_t plain_modulus, psi_error *err) {
    for (size_t i = 0; i < n; i++) {
        const psi_block two[] = {{tags[i].lo ^ 1, tags[i].hi}, {tags[i].lo ^ 2, tags[i].hi}};
        memcpy(&out[i], two, sizeof two);
    }
    PSI_TRY(psi_aes_encrypt(salt, 0, (psi_block *)out, (psi_block *)out, 2 * n, err));
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < PSI_MAX_PARTS; j++)
            out[i].part[j] = (uint32_t)((uint64_t)out[i].part[j] * (plain_modulus - 1) >> 32);
    return PSI_OK;
}
