#include "protocols/he/he.h"

#include <math.h>

#include "protocols/he/answer.h"
#include "protocols/he/entries.h"
#include "protocols/he/options.h"
#include "protocols/he/storage.h"

psi_oprf_side psi_he_oprf(const psi_run *run, const psi_key_pair *key) {
    const size_t batch = (size_t)psi_min(psi_max(psi_items_asked(run), 1), PSI_HE_OPRF_BATCH);
    return (psi_oprf_side){&psi_oprf_rfc9497, &run->party, key, .batch = batch};
}

void psi_he_describe_plan(psi_values *out, const psi_he_plan *p) {
    psi_power_dag dags[2];
    (void)psi_he_power_dags(dags, p);
    const double margin = psi_he_noise_margin(p, (unsigned[]){dags[0].deepest, dags[1].deepest});
    psi_add_number(out, "degree", p->params.degree);
    psi_add_number(out, "plain_modulus", p->params.plain_modulus);
    psi_add_number(out, "modulus_bits", p->params.modulus_bits);
    psi_add_number(out, "special_bits", p->params.special_bits);
    psi_add_number(out, "parts", p->parts);
    psi_add_number(out, "bins", (double)psi_table_bins(p) * p->functions);
    psi_add_number(out, "batch_items", (double)psi_he_capacity(p));
    psi_add_number(out, "partitions", p->partitions);
    psi_add_number(out, "partition_size", p->partition_size);
    psi_add_number(out, "low_degree", p->low_degree);
    psi_add_number(out, "query_powers", (double)psi_he_sources(p));
    if (p->labeled) psi_add_number(out, "label_bytes", p->label_size);
    psi_add_number(out, "noise_margin_bits", round(10 * margin) / 10);
}

static uint64_t online_traffic(const psi_he_plan *p, uint64_t asked) {
    if (asked == 0) return 0;
    return asked * psi_oprf_rfc9497.query_traffic + psi_he_public_key_size(p) +
           psi_ceil_div(asked, psi_he_capacity(p)) * p->bundles *
               (psi_he_query_size(p) + psi_he_replies_size(p));
}

bool psi_he_plan_may_be_refused(const psi_run *run) {
    const uint64_t planned = psi_max((uint64_t)run->options[PSI_HE_QUERY_SIZE], PSI_HE_MAX_QUERIED);
    return run->options[PSI_HE_PARAMETERS] != 0 || (run->stored && psi_items_asked(run) > planned);
}

psi_status psi_he_accept_plan(psi_run *run, const psi_he_setup_header *setup, psi_error *err) {
    const psi_he_plan *p = &setup->plan;
    const size_t asked = psi_items_asked(run);
    psi_measures *m = &run->measures;
    psi_he_describe_plan(&m->parameters, p);
    run->server_size = (size_t)p->items;
    run->expected_bytes = online_traffic(p, asked); /* the hello tells nothing of labels */
    m->false_positive_bound = psi_he_false_positive_bound(p, asked);
    m->service = (psi_service){.version = setup->version, .budget_left = setup->budget_left};
    if (m->false_positive_bound <= PSI_MAX_FALSE_MATCH) return PSI_OK;
    psi_note(run, "insecure", 1);
    psi_risks risks = {0};
    if (run->options[PSI_HE_PARAMETERS] != 0)
        psi_risk_false_match(&risks, PSI_HE_PARAMETERS, m->false_positive_bound, 0);
    if (run->weakness_permitted) return psi_require_consent(run, &risks, err);
    return psi_fail(
        err, PSI_ERR_PEER,
        "with %zu items, the server's parameters give a false match with a chance of up "
        "to 2^%.1f, not 2^-40: ask about fewer, or give both parties --insecure",
        asked, log2(m->false_positive_bound));
}

/* A server's entries, and as much again to sort them in. Each role asks for the rest once it has
 * the plan. */
static uint64_t memory(const psi_case *c, psi_role role) {
    if (role == PSI_CLIENT) return c->client_size * sizeof(psi_he_value);
    const uint64_t width = sizeof(psi_he_entry) + (uint64_t)c->options[PSI_HE_LABEL_SIZE];
    return c->stored ? 0 : 2 * c->server_size * width;
}

/* Sizes that no plan suits send nothing. */
static psi_payload traffic(const psi_case *c) {
    const psi_he_requirements needs = psi_he_requirements_of(
        c->options, c->server_size, c->client_size, c->labeled, c->longest_text);
    psi_he_plan plan;
    psi_error err;
    if (psi_he_choose_plan(&plan, &needs, &err) != PSI_OK) return (psi_payload){{0}};
    return (psi_payload){{[PSI_SETUP] = sizeof(psi_he_setup_header),
                          [PSI_ONLINE] = online_traffic(&plan, c->client_size)}};
}

static psi_status check(const double *options, unsigned columns, psi_error *err) {
    if (options[PSI_HE_LABEL_SIZE] == 0 || columns & PSI_COLUMN_LABELS) return PSI_OK;
    return psi_fail(err, PSI_ERR_USAGE, "label-size applies only to a set that has labels");
}

static const char *const tunings[] = {[PSI_FOR_TIME] = "time", [PSI_FOR_TRAFFIC] = "traffic", NULL};

const psi_protocol psi_protocol_he = {
    .name = "he",
    .summary = "homomorphic encryption; a small client keeps nothing, and can get labels",
    .paper = "Cong, Cruz Moreno, Botelho da Gama, Dai, Iliashenko, Laine and Rosenberg 2021",
    .offerings =
        PSI_OFFERINGS({"intersect", "semi-honest",
                       .learns = {"the size of the client's set",
                                  "the intersection, its labels and the size of the server's set"},
                       .accepts = PSI_COLUMN_LABELS, .memory = memory, .traffic = traffic,
                       .serve = psi_he_serve, .query = psi_he_query}),
    .test_sizes = {30, 20},
    .bench_sizes = {1 << 10, 128},
    .options =
        PSI_OPTIONS([PSI_HE_TUNE] = {.name = "tune",
                                     .help = "what the parameters are chosen to save",
                                     .choices = tunings,
                                     .fixed = true},
                    [PSI_HE_QUERY_SIZE] =
                        {.name = "query-size",
                         .help = "items to plan for; 0 is the client's, or 1,024 in a database",
                         .range = {0, 1 << 24, true},
                         .fixed = true},
                    [PSI_HE_LABEL_SIZE] = {.name = "label-size",
                                           .help = "pad labels to at least this many bytes",
                                           .range = {0, PSI_MAX_LABEL_BYTES, true},
                                           .fixed = true},
                    [PSI_HE_PARAMETERS] = {.name = "parameters",
                                           .help =
                                               "one of the paper's sets, in place of the planner's",
                                           .choices = psi_he_named_sets,
                                           .fixed = true}),
    .storage = &psi_he_storage,
    .check = check,
};
