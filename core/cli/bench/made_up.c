#include "cli/bench/made_up.h"

uint64_t made_up_overlap(const uint64_t sizes[2]) {
    return psi_ceil_div(psi_min(sizes[PSI_SERVER], sizes[PSI_CLIENT]), 2);
}

/* The sets are overlapping stretches of one AES stream, whose blocks are distinct. Its key is no
 * secret: it makes a benchmark's data, and none of a protocol's randomness. */
psi_status make_up_set(psi_set **out, psi_arena *arena, const uint64_t sizes[2], psi_role role,
                       psi_error *err) {
    const psi_block key = {sizes[PSI_SERVER], sizes[PSI_CLIENT]};
    const uint64_t first = role == PSI_SERVER ? 0 : sizes[PSI_SERVER] - made_up_overlap(sizes);
    psi_backend be;
    PSI_SCRATCH(scratch);
    psi_aes *aes;
    PSI_TRY(psi_backend_open(&be, "auto", err));
    PSI_TRY(psi_aes_new(&aes, &scratch, &be, &key, 1, err));
    PSI_TRY(psi_set_reserve(out, sizes[role], err));
    PSI_TRY(psi_defer(arena, psi_release_set, *out, err));
    (*out)->form.kind = PSI_KIND_TEXT;
    return psi_aes_prg(aes, 0, 1, (*out)->items, first, (*out)->size, err);
}

static char made_up_byte(const psi_block *item, size_t i) {
    return (char)(((const uint8_t *)item)[i % sizeof *item] + i / sizeof *item);
}

psi_status make_up_labels(psi_set *set, size_t size, psi_error *err) {
    char label[PSI_MAX_LABEL_BYTES];
    PSI_TRY(psi_texts_new(&set->labels, &set->arena, err));
    PSI_TRY(psi_buffer_reserve(set->labels.bytes, (uint64_t)set->size * size, err));
    for (size_t i = 0; i < set->size; i++) {
        for (size_t k = 0; k < size; k++) label[k] = made_up_byte(&set->items[i], k);
        PSI_TRY(psi_texts_add(set->labels, (psi_text){label, size}, err));
    }
    return PSI_OK;
}

bool has_made_up_labels(const psi_result *result, const psi_set *set) {
    const size_t size = (size_t)psi_parameter(&result->report.measures, "label-size");
    bool right = true;
    for (size_t i = 0; size > 0 && i < set->size; i++) {
        const psi_item label = psi_result_label(result, i);
        right &= label.length == (result->matched[i] ? size : 0);
        for (size_t k = 0; k < label.length; k++)
            right &= ((const char *)label.bytes)[k] == made_up_byte(&set->items[i], k);
    }
    return right;
}

psi_status make_up_keys(psi_set *set, psi_error *err) {
    PSI_TRY(psi_texts_new(&set->keys, &set->arena, err));
    for (size_t i = 0; i < set->size; i++)
        PSI_TRY(
            psi_texts_add(set->keys, (psi_text){(char *)&set->items[i], sizeof *set->items}, err));
    return PSI_OK;
}
