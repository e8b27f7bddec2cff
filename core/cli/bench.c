#include "cli/display.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/pair.h"

static psi_status parse_size(uint64_t *out, const arguments *args, flag f, psi_error *err) {
    double size;
    PSI_TRY(psi_parse_number(&size, flag_name(f), args->values[f],
                             (psi_range){0, PSI_MAX_ITEMS, true}, err));
    *out = (uint64_t)size;
    return PSI_OK;
}

static psi_status load(psi_set **out, psi_arena *arena, psi_role role, void *sets, psi_error *err) {
    return make_up_set(out, arena, sets, role, err);
}

static psi_status run(const arguments *args, psi_error *err) {
    PSI_SCRATCH(arena);
    made_up_sets sets;
    PSI_TRY(parse_size(&sets.sizes[PSI_SERVER], args, FLAG_SERVER_SIZE, err));
    PSI_TRY(parse_size(&sets.sizes[PSI_CLIENT], args, FLAG_CLIENT_SIZE, err));
    PSI_TRY(psi_random(&psi_os_random, &sets.key, sizeof sets.key, err));
    PSI_TRY(check_outputs(args, err));
    show_progress(args->cfg);

    pair p = {args->cfg, load, &sets, .judged = true};
    PSI_TRY(run_pair(&p, &arena, err));
    if (args->values[FLAG_JSON])
        (void)puts(p.record);
    else
        show_summary(stdout, &p.result->report);
    PSI_TRY(write_record(args, p.record, false, err));
    return require_correct(p.verdict, err);
}

const command bench_command = {
    .name = "bench",
    .summary = "time a protocol on random sets, and check its result",
    .details =
        "Runs both parties over loopback TCP on random 16-byte items in memory. The sets share\n"
        "half of the smaller one. A result that is not the plain intersection fails the run.\n\n"
        "  psi bench --protocol gc --server-size 2^20 --client-size 1024 --link wifi\n",
    .required = FLAG(SERVER_SIZE) | FLAG(CLIENT_SIZE),
    .optional = PARTY_FLAGS | FLAG(JSON),
    .run = run,
};
