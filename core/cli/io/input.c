#include "cli/io/input.h"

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
