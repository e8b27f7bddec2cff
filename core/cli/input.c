#include "cli/input.h"

psi_status describe_file(psi_file *out, const arguments *args, flag f, psi_error *err) {
    const flag own = f == FLAG_SERVER_SET ? FLAG_SERVER_COLUMN : FLAG_CLIENT_COLUMN;
    const char *encoding = args->values[FLAG_ENCODING];
    const char *delimiter = args->values[FLAG_DELIMITER];
    *out = (psi_file){.path = args->values[f],
                      .columns = args->columns[args->values[own] ? own - FLAG_COLUMN : 0],
                      .rules = args->cfg->keys,
                      .threads = args->cfg->threads};
    if (!args->values[FLAG_DB]) PSI_TRY(psi_key_rules_check(&out->rules, err));
    if (args->values[FLAG_LABEL_COLUMN] && f != FLAG_CLIENT_SET) {
        if (out->columns.count == 0)
            return psi_fail(err, PSI_ERR_USAGE, "--label-column needs --column, to name the key");
        out->columns.names[out->columns.count++] = args->values[FLAG_LABEL_COLUMN];
        out->columns.labeled = true;
    }
    if (encoding) PSI_TRY(psi_encoding_parse(&out->encoding, encoding, err));
    return delimiter ? psi_delimiter_parse(&out->columns.delimiter, delimiter, err) : PSI_OK;
}

psi_status keep_rows(psi_file *file, psi_arena *arena, psi_error *err) {
    PSI_TRY(psi_buffer_new(&file->header, arena, err));
    return psi_texts_new(&file->kept[PSI_KEPT_ROW], arena, err);
}

psi_status read_set(psi_set **out, psi_file *file, psi_arena *arena, psi_error *err) {
    PSI_TRY(psi_set_from_file(out, file, err));
    return psi_defer(arena, psi_release_set, *out, err);
}

psi_status open_database(psi_db **out, psi_arena *arena, const char *path, psi_error *err) {
    PSI_TRY(psi_db_open(out, path, err));
    return psi_defer(arena, psi_release_db, *out, err);
}

psi_status open_state(psi_state **out, psi_arena *arena, const char *path, psi_error *err) {
    PSI_TRY(psi_state_open(out, path, err));
    return psi_defer(arena, psi_release_state, *out, err);
}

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
