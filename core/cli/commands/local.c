#include "cli/bench/judge.h"
#include "cli/io/display.h"
#include "cli/io/input.h"
#include "cli/io/output.h"
#include "cli/io/pair.h"

static psi_status load(psi_set **out, psi_arena *arena, psi_role role, void *files,
                       psi_error *err) {
    psi_file *file = (psi_file *)files + role;
    if (role == PSI_CLIENT) PSI_TRY(keep_rows(file, arena, err));
    return read_set(out, file, arena, err);
}

static psi_status describe_files(psi_file files[2], const arguments *args, psi_error *err) {
    PSI_TRY(describe_file(&files[PSI_SERVER], args, FLAG_SERVER_SET, err));
    PSI_TRY(describe_file(&files[PSI_CLIENT], args, FLAG_CLIENT_SET, err));
    if (strcmp(files[PSI_SERVER].path, "-") == 0 && strcmp(files[PSI_CLIENT].path, "-") == 0)
        return psi_fail(err, PSI_ERR_USAGE, "only one of the sets can come from standard input");
    if (args->values[FLAG_COLUMN] && args->values[FLAG_SERVER_COLUMN] &&
        args->values[FLAG_CLIENT_COLUMN])
        return psi_fail(err, PSI_ERR_USAGE,
                        "--column does not apply when both files have their own");
    PSI_TRY(psi_config_check_labels(args->cfg, psi_config_protocol(args->cfg),
                                    args->values[FLAG_LABEL_COLUMN], err));
    if (psi_file_form(&files[0]).more_columns != psi_file_form(&files[1]).more_columns)
        return psi_fail(err, PSI_ERR_USAGE, "the two keys must have the same number of columns");
    return PSI_OK;
}

static psi_status run(const arguments *args, psi_error *err) {
    PSI_SCRATCH(arena);
    psi_file files[2];
    PSI_TRY(describe_files(files, args, err));
    PSI_TRY(check_outputs(args, err));
    show_progress(args->cfg);

    pair p = {args->cfg, load, files, .judged = args->values[FLAG_STATS] != NULL};
    PSI_TRY(run_pair(&p, &arena, err));
    if (p.verdict != PSI_WRONG)
        PSI_TRY(write_result(args, (outcome){&files[PSI_CLIENT], p.set, p.result}, err));
    PSI_TRY(write_record(args, p.record, false, err));
    PSI_TRY(require_correct(p.verdict, err));
    show_summary(stderr, &p.result->report);
    show_tally(files[PSI_SERVER].path, &p.servers_tally, p.result->report.sizes[PSI_SERVER]);
    show_tally(files[PSI_CLIENT].path, &files[PSI_CLIENT].tally,
               p.result->report.sizes[PSI_CLIENT]);
    return PSI_OK;
}

const command local_command = {
    .name = "local",
    .summary = "intersect two files, with both parties on this machine",
    .details =
        "Runs both parties over loopback TCP, and prints the rows of the client's file whose\n"
        "keys the server has.\n\n"
        "  psi local --server-set theirs.txt --client-set mine.txt\n"
        "  psi local --server-set a.csv --client-set b.csv --column email --kind email\n",
    .required = FLAG(SERVER_SET) | FLAG(CLIENT_SET),
    .optional = FILE_FLAGS | FLAG(SERVER_COLUMN) | FLAG(CLIENT_COLUMN) | PARTY_FLAGS |
                FLAG(LABEL_COLUMN) | FLAG(MIN_CLIENT_SIZE) | FLAG(OUT) | FLAG(PEER_TEXT),
    .run = run,
};
