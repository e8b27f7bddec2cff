#include "cli/bench/judge.h"
#include "cli/bench/made_up.h"
#include "cli/bench/scratch_folder.h"
#include "cli/io/display.h"
#include "cli/io/output.h"
#include "cli/io/pair.h"
#include "session/database.h"
#include "session/fit.h"

static psi_status load(psi_set **out, psi_arena *arena, psi_role role, void *context,
                       psi_error *err) {
    const pair *p = context;
    const psi_setting *size = psi_setting_named(p->cfg->settings, "label-size");
    PSI_TRY(make_up_set(out, arena, p->made_up, role, err));
    if (role == PSI_SERVER && p->cfg->keys.keeping) PSI_TRY(make_up_keys(*out, err));
    const bool labeled = role == PSI_SERVER && size && size->value > 0;
    return labeled ? make_up_labels(*out, (size_t)size->value, err) : PSI_OK;
}

/* Before any set is made. A client that is alone does not know its server's protocol yet. */
static psi_status require_memory(const pair *p, const arguments *args, psi_error *err) {
    const bool connecting = args->values[FLAG_CONNECT];
    uint64_t needs[2];
    for (psi_role role = 0; role < 2; role++)
        needs[role] = p->made_up[role] * sizeof(psi_block) +
                      (connecting ? 0 : psi_planned_memory(p->cfg, p->made_up, role, p->lifetime));
    if (connecting) return psi_require_party_fits(PSI_CLIENT, needs[PSI_CLIENT], err);
    if (args->values[FLAG_LISTEN])
        return psi_require_party_fits(PSI_SERVER, needs[PSI_SERVER], err);
    return psi_require_pair_fits(needs, err);
}

/* Plays one party, and leaves in p what run_pair would. */
static psi_status run_one(pair *p, psi_arena *arena, const uint64_t sizes[2], const arguments *args,
                          psi_error *err) {
    const psi_role role = args->values[FLAG_LISTEN] ? PSI_SERVER : PSI_CLIENT;
    psi_set *set;
    venue v;
    PSI_TRY(load(&set, arena, role, p, err));
    PSI_TRY(open_venue(&v, arena, args, err));
    PSI_TRY(play_role(p, &p->result, &v, role, set, p->cfg, err));
    hide_progress();
    PSI_TRY(psi_defer(arena, psi_release_result, p->result, err));

    const psi_report *reports[2] = {0};
    reports[role] = &p->result->report;
    if (reports[role]->sizes[!role] != sizes[!role])
        return psi_fail(err, PSI_ERR_PEER, "the %s was given another --%s-size",
                        psi_role_names[!role], psi_role_names[!role]);
    if (role == PSI_CLIENT) PSI_TRY(judge_made_up(&p->verdict, p->result, sizes, set, err));
    return psi_record_format(&p->record, arena, reports, p->verdict, err);
}

static psi_status plan_lifetime(lifetime *plan, psi_arena *arena, const uint64_t sizes[2],
                                const arguments *args, psi_error *err) {
    const bool stored = args->values[FLAG_PREPARED] || args->values[FLAG_UPDATES];
    *plan = (lifetime){.prepared = sizes[PSI_CLIENT]};
    if (!stored && args->values[FLAG_SCRATCH])
        return psi_fail(err, PSI_ERR_USAGE, "--scratch goes with --prepared or --updates");
    if (!stored) return PSI_OK;
    if (!args->values[FLAG_CONNECT])
        PSI_TRY(psi_require_storable(psi_config_protocol(args->cfg), err));
    if (args->values[FLAG_PREPARED]) PSI_TRY(parse_size(&plan->prepared, args, FLAG_PREPARED, err));
    if (args->values[FLAG_UPDATES]) PSI_TRY(parse_size(&plan->updates, args, FLAG_UPDATES, err));
    if (plan->updates > sizes[PSI_SERVER])
        return psi_fail(err, PSI_ERR_USAGE,
                        "--updates are part of --server-size, and cannot be more");
    return make_scratch_folder(&plan->folder, arena, args->values[FLAG_SCRATCH], err);
}

static psi_status run(const arguments *args, psi_error *err) {
    PSI_SCRATCH(arena);
    uint64_t sizes[2];
    lifetime plan;
    PSI_TRY(parse_size(&sizes[PSI_SERVER], args, FLAG_SERVER_SIZE, err));
    PSI_TRY(parse_size(&sizes[PSI_CLIENT], args, FLAG_CLIENT_SIZE, err));
    PSI_TRY(check_outputs(args, err));
    PSI_TRY(plan_lifetime(&plan, &arena, sizes, args, err));

    pair p = {args->cfg, load, &p, .made_up = sizes, .lifetime = plan.folder ? &plan : NULL};
    PSI_TRY(require_memory(&p, args, err));
    show_progress(args->cfg);
    const bool alone = args->values[FLAG_LISTEN] || args->values[FLAG_CONNECT];
    PSI_TRY(alone ? run_one(&p, &arena, sizes, args, err) : run_pair(&p, &arena, err));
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
        "half of the smaller one. A result that is not the plain intersection fails the run.\n"
        "With --listen or --connect it plays one party, against a psi bench of the same sizes.\n"
        "With --prepared or --updates it builds a database, prepares, updates and then queries.\n"
        "With --label-size the server's items have labels of that size, which are checked too.\n\n"
        "  psi bench --protocol gc --server-size 2^20 --client-size 1024 --link wifi\n",
    .required = FLAG(SERVER_SIZE) | FLAG(CLIENT_SIZE),
    .optional = PARTY_FLAGS | FLAG(LISTEN) | FLAG(CONNECT) | FLAG(PREPARED) | FLAG(UPDATES) |
                FLAG(SCRATCH) | FLAG(JSON),
    .run = run,
};
