/* The labels of a set's items, and their own text. */
#include "items/set.h"

/* The distinct items are in the order of their first appearance. */
psi_status psi_set_take_texts(psi_set *set, psi_texts *out, size_t clash[2], psi_texts labels,
                              psi_error *err) {
    psi_texts distinct;
    clash[0] = clash[1] = 0;
    PSI_TRY(psi_texts_new(&distinct, &set->arena, err));
    for (size_t i = 0; i < set->positions; i++) {
        const size_t item = set->item_at ? set->item_at[i] : i;
        if (item == set->size) continue;
        if (item == psi_texts_count(distinct))
            PSI_TRY(psi_texts_add(distinct, psi_texts_at(labels, i), err));
        if (!set->item_at || psi_same_text(psi_texts_at(distinct, item), psi_texts_at(labels, i)))
            continue;
        while (set->item_at[clash[0]] != item) clash[0]++;
        clash[1] = i;
        return psi_fail(err, PSI_ERR_INPUT,
                        "the items at positions %zu and %zu are the same, but their labels differ",
                        clash[0], i);
    }
    *out = distinct;
    return PSI_OK;
}

psi_status psi_set_label(psi_set *set, const psi_item *labels, size_t count, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_texts texts;
    if (count != set->positions)
        return psi_fail(err, PSI_ERR_USAGE, "there are %zu labels for %zu items", count,
                        set->positions);
    PSI_TRY(psi_texts_new(&texts, &scratch, err));
    for (size_t i = 0; i < count; i++) {
        if (labels[i].length > PSI_MAX_LABEL_BYTES)
            return psi_fail(err, PSI_ERR_INPUT,
                            "the label at position %zu is longer than the limit of %d bytes", i,
                            PSI_MAX_LABEL_BYTES);
        PSI_TRY(psi_texts_add(
            texts, (psi_text){labels[i].length ? labels[i].bytes : "", labels[i].length}, err));
    }
    return psi_set_take_texts(set, &set->labels, (size_t[2]){0}, texts, err);
}
