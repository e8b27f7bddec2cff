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

static void note_plan(psi_measures *m, const psi_he_plan *p) {
    psi_power_dag ladders[2];
    (void)psi_he_power_dags(ladders, p);
    const double margin =
        psi_he_noise_margin(p, (unsigned[]){ladders[0].deepest, ladders[1].deepest});
    psi_measure(m, "degree", p->params.degree);
    psi_measure(m, "plain_modulus", p->params.plain_modulus);
    psi_measure(m, "modulus_bits", p->params.modulus_bits);
    psi_measure(m, "special_bits", p->params.special_bits);
    psi_measure(m, "parts", p->parts);
    psi_measure(m, "bins", (double)psi_table_bins(p) * p->functions);
    psi_measure(m, "batch_items", (double)psi_he_capacity(p));
    psi_measure(m, "partitions", p->partitions);
    psi_measure(m, "partition_size", p->partition_size);
    psi_measure(m, "low_degree", p->low_degree);
    psi_measure(m, "query_powers", (double)psi_he_sources(p));
    if (p->labeled) psi_measure(m, "label_bytes", p->label_size);
    psi_measure(m, "noise_margin_bits", round(10 * margin) / 10);
}

psi_status psi_he_adopt(psi_run *run, const psi_he_setup_header *setup, psi_error *err) {
    const psi_he_plan *p = &setup->plan;
    const size_t asked = psi_items_asked(run);
    psi_measures *m = &run->measures;
    note_plan(m, p);
    run->server_size = (size_t)p->items;
    run->expected_bytes = asked * psi_oprf_rfc9497.query_traffic + psi_he_public_key_size(p) +
                          (uint64_t)psi_he_batches(run, p) * p->bundles *
                              (psi_he_query_size(p) + psi_he_replies_size(p));
    m->false_positive_bound = psi_he_false_positive_bound(p, asked);
    m->service = (psi_service){.version = setup->version,
                               .budget_left = setup->budget_left,
                               .stored = run->stored,
                               .stateful = run->stateful,
                               .preparing = run->preparing};
    if (m->false_positive_bound <= 0x1p-40) return PSI_OK;
    psi_note(run, "insecure", 1);
    if (run->weakness_permitted) return PSI_OK;
    return psi_fail(
        err, PSI_ERR_PEER,
        "with %zu items, the server's parameters give a false match with a chance of up "
        "to 2^%.1f, not 2^-40: ask about fewer, or give both parties --insecure",
        asked, log2(m->false_positive_bound));
}

/* A server's entries, and their spare while it sorts them. Each role asks for the rest once it has
 * the plan. */
static uint64_t memory(const psi_case *c) {
    if (!c->serving) return c->client_size * sizeof(psi_he_value);
    const uint64_t width = sizeof(psi_he_entry) + (uint64_t)c->options[PSI_HE_LABEL_SIZE];
    return c->stored ? 0 : 2 * c->server_size * width;
}

static psi_status describe(psi_db *db, psi_measures *out, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_db_header *header;
    psi_he_plan plan;
    PSI_TRY(PSI_NEW(&scratch, header, 1, err));
    PSI_TRY(psi_he_db_open(db, header, &plan, &(psi_view){0}, 1, &scratch, err));
    note_plan(out, &plan);
    return PSI_OK;
}

static const psi_keeper keeper = {&psi_oprf_rfc9497, psi_he_db_build, psi_he_db_change,
                                  psi_he_db_rotate, describe};
static const char *const tunings[] = {[PSI_FOR_TIME] = "time", [PSI_FOR_TRAFFIC] = "traffic", NULL};

const psi_protocol psi_protocol_he = {
    .name = "he",
    .summary = "homomorphic encryption; a small client keeps nothing, and can get labels",
    .paper = "Cong, Cruz Moreno, Botelho da Gama, Dai, Iliashenko, Laine and Rosenberg 2021",
    .server_learns = "the size of the client's set",
    .client_learns = "the intersection, its labels and the size of the server's set",
    .options =
        {
            [PSI_HE_TUNE] = {.name = "tune",
                             .help = "what the parameters spare",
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
                                   .help = "one of the paper's sets, in place of the planner's",
                                   .choices = psi_he_named_sets,
                                   .fixed = true},
        },
    .keeper = &keeper,
    .has_labels = true,
    .memory = memory,
    .serve = psi_he_serve,
    .query = psi_he_query,
};
