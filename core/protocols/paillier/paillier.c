#include "protocols/paillier/paillier.h"

#include <math.h>

enum { MAX_SLICES = 128 }; /* items are digests of so many bits, and a union's z must fit a byte */

static const char *const moduli[] = {"2048", "3072", "1024", NULL};
static const struct {
    size_t size;
    unsigned security_bits;
} levels[] = {{256, 112}, {384, 128}, {128, 80}};

/* With s cells, n items leave one unset with a chance of (1 - 1 / s)^n, which is at least 1/2 here.
 * So each slice halves a stranger's chance. */
static psi_paillier_plan plan_for(const double *options, uint64_t server_size,
                                  uint64_t client_size) {
    int exponent;
    (void)frexp(options[PSI_PAILLIER_FPR], &exponent);
    const size_t slices =
        options[PSI_PAILLIER_FPR] > 0 ? (size_t)(1 - exponent) : 40 + psi_ceil_log2(server_size);
    return (psi_paillier_plan){levels[(size_t)options[PSI_PAILLIER_MODULUS]].size,
                               (size_t)psi_min(slices, MAX_SLICES),
                               (size_t)((client_size * 1442696 + 600000) / 1000000 + 1)};
}

psi_paillier_plan psi_paillier_plan_of(psi_run *run) {
    const psi_paillier_plan plan = plan_for(run->options, run->server_size, run->client_size);
    const uint64_t cells = (uint64_t)plan.slices * plan.cells;
    psi_measures *m = &run->measures;
    m->security_bits = levels[(size_t)run->options[PSI_PAILLIER_MODULUS]].security_bits;
    m->filter_rate = ldexp(1, -(int)plan.slices);
    m->false_positive_bound = fmin(m->filter_rate * (double)run->server_size, 1);
    psi_note(run, "security_bits", m->security_bits);
    psi_note(run, "hash_functions", (double)plan.slices);
    psi_note(run, "bins", (double)cells);
    run->expected_bytes = (cells + run->server_size) * 2 * plan.size;
    return plan;
}

psi_status psi_cells_of(psi_aes *salt, uint32_t *cells, psi_block *room, const psi_block *items,
                        size_t n, size_t slice, const psi_paillier_plan *plan, psi_error *err) {
    for (size_t i = 0; i < n; i++) room[i] = psi_xor(items[i], (psi_block){slice, 0});
    PSI_TRY(psi_aes_encrypt(salt, 0, room, room, n, err));
    for (size_t i = 0; i < n; i++) cells[i] = (uint32_t)(room[i].lo % plan->cells);
    return PSI_OK;
}

/* A slice, and for each of the server's items its sum and its zero, or its reply and plaintext. */
static uint64_t memory(const psi_case *c) {
    const psi_paillier_plan plan = plan_for(c->options, c->server_size, c->client_size);
    const size_t sealed = c->op == PSI_UNION_OP ? PSI_UNION_STEP : 0;
    const size_t each = c->serving ? 5 * plan.size : 5 * plan.size / 2 + sealed;
    return 2 * (uint64_t)plan.cells * plan.size + c->server_size * each;
}

static const char *weakness(const double *options, uint64_t server_size, uint64_t client_size) {
    (void)server_size;
    (void)client_size;
    if (levels[(size_t)options[PSI_PAILLIER_MODULUS]].security_bits < 112)
        return "a modulus of 1,024 bits can be factored";
    return options[PSI_PAILLIER_FPR] >= 0x1p-29
               ? "at an fpr above 2^-30, false positives give away hashes of the server's items"
               : NULL;
}

const psi_protocol psi_protocol_paillier = {
    .name = "paillier",
    .summary = "an encrypted Bloom filter; slow, but it gives a union too",
    .paper = "Davidson and Cid 2017",
    .server_learns = "the size of the client's set",
    .client_learns = "the intersection, its size or the union, and the size of the server's set",
    .options =
        {
            [PSI_PAILLIER_FPR] =
                {.name = "fpr",
                 .help = "false-positive rate for each server item; 0 is 2^-40 for the run",
                 .range = {0, 0.5, false}},
            [PSI_PAILLIER_MODULUS] = {.name = "modulus-bits",
                                      .help = "of the client's key; 1024 needs --insecure",
                                      .choices = moduli},
        },
    .more_ops = PSI_OP_BIT(PSI_COUNT_OP) | PSI_OP_BIT(PSI_UNION_OP),
    .client_stores = true,
    .weakness = weakness,
    .memory = memory,
    .serve = psi_paillier_serve,
    .query = psi_paillier_query,
};
