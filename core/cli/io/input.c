#include "cli/io/input.h"

const column_names *columns_of(const arguments *args, flag f) {
    const flag own = f == FLAG_SERVER_SET ? FLAG_SERVER_COLUMN : FLAG_CLIENT_COLUMN;
    return &args->columns[args->values[own] ? own - FLAG_COLUMN : 0];
}

psi_status open_input(psi_file **out, const arguments *args, flag f, psi_role role,
                      psi_error *err) {
    const psi_file_options options = {
        .path = args->values[f],
        .encoding = args->values[FLAG_ENCODING],
        .delimiter = args->values[FLAG_DELIMITER],
        .columns = columns_of(args, f)->at,
        .column_count = columns_of(args, f)->count,
        .label_column = role == PSI_SERVER ? args->values[FLAG_LABEL_COLUMN] : NULL,
        .keeps_rows =
            !args->values[FLAG_DB] && psi_config_outputs(args->cfg, role) & PSI_OUTPUT_FLAGS};
    return psi_file_new(out, &options, args->cfg, err);
}

unsigned server_has(const arguments *args) {
    return (args->values[FLAG_DB] ? PSI_HAS_DATABASE : 0) |
           (args->values[FLAG_LABEL_COLUMN] ? PSI_HAS_LABELS : 0);
}
