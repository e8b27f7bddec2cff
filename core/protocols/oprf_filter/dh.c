/* DH-PSI: Figure 2 of Kiss et al. 2017. The client builds the filter. See docs/dh.md.
 *
 * A count (De Cristofaro, Gasti and Tsudik 2012) is the same, but that the server answers all the
 * requests at once and in another order. Both exponents are then fresh, and nothing is stored. */
#include "oprf/powers.h"
#include "protocols/oprf_filter/oprf_filter.h"

static psi_status begin_count(psi_oprf_filter **out, psi_run *run, psi_error *err) {
    psi_key_pair *key;
    PSI_TRY(psi_flow_new(out, run, err));
    PSI_TRY(PSI_NEW(run->party.arena, key, 1, err));
    psi_oprf_side *side = &(*out)->encoder.side;
    side->key = key;
    side->batch = (size_t)psi_max(run->client_size, 1);
    (*out)->setup =
        (psi_setup_header){.items = run->server_size, .whole = 1, .budget_left = UINT64_MAX};
    psi_flow_plan(*out);
    return side->oprf->make_key(side, key, err);
}

/* Sorting the answers is the shuffle: their order then says no more than they do. A client could
 * still mark an item by how often it asked about it, so repeats are refused. */
static psi_status answer_in_another_order(const psi_oprf_side *side, psi_records requests,
                                          psi_error *err) {
    psi_pool *pool = side->party->pool;
    bool repeated;
    PSI_TRY(psi_records_sort_vartime(pool, requests, err));
    PSI_TRY(psi_records_repeat_vartime(pool, &repeated, requests, err));
    if (repeated) return psi_fail(err, PSI_ERR_PEER, "the client repeated an element in a count");
    PSI_TRY(psi_powers_raise(side, requests.bytes, requests.count, err));
    PSI_TRY(psi_records_sort_vartime(pool, requests, err));
    return psi_send(side->party->ch, requests.bytes, requests.count * requests.width, err);
}

static psi_status serve_count(psi_run *run, psi_error *err) {
    psi_oprf_filter *f;
    PSI_TRY(begin_count(&f, run, err));
    psi_records requests = {NULL, run->client_size, f->encoder.side.oprf->value_size};
    PSI_TRY(
        PSI_NEW(run->party.arena, requests.bytes, (uint64_t)requests.count * requests.width, err));
    psi_enter(run, PSI_ONLINE);
    PSI_TRY(psi_expect(run->party.ch, requests.bytes, requests.count * requests.width, err));
    PSI_TRY(psi_flow_send_set(f, err));
    psi_enter(run, PSI_ONLINE);
    if (requests.count > 0) PSI_TRY(psi_await(run->party.ch, err));
    PSI_TRY(answer_in_another_order(&f->encoder.side, requests, err));
    return psi_receive_ack(run, err);
}

static psi_status query_count(psi_run *run, psi_error *err) {
    const size_t n = run->client_size;
    psi_oprf_filter *f;
    psi_block *tags;
    uint8_t *filter;
    uint8_t *found;
    PSI_TRY(begin_count(&f, run, err));
    psi_oprf_side *side = &f->encoder.side;
    run->measures.storage = psi_filter_size(&f->publication.filter);
    PSI_TRY(PSI_NEW(run->party.arena, filter, run->measures.storage, err));
    PSI_TRY(PSI_NEW(run->party.arena, tags, n, err));
    PSI_TRY(PSI_NEW(run->party.arena, found, n, err));
    psi_enter(run, PSI_ONLINE);
    if (n > 0) PSI_TRY(side->oprf->post_query(side, run->set->items, n, err));
    psi_enter(run, PSI_SETUP);
    PSI_TRY(psi_receive_filter(&f->encoder, &f->publication, NULL,
                               psi_memory_sink(&(uint8_t *){filter}), err));
    psi_end_steps(run);
    psi_enter(run, PSI_ONLINE);
    if (n > 0) PSI_TRY(side->oprf->query(side, tags, run->set->items, NULL, 0, n, err));
    PSI_TRY(psi_send_ack(run, err));
    PSI_TRY(psi_filter_find_vartime(&f->publication.filter, psi_memory_view(filter), found, tags, n,
                                    err));
    for (size_t i = 0; i < n; i++) run->count += found[i];
    run->count = psi_min(run->count, run->server_size);
    return PSI_OK;
}

/* A count holds all its requests at once, and the server sorts them. */
static uint64_t count_memory(const psi_case *c, psi_role role) {
    const uint64_t requests = c->client_size * psi_oprf_dh_p256.value_size;
    return psi_flow_memory(c, role) +
           (role == PSI_SERVER ? 2 * requests : requests + c->client_size);
}

enum { GROUP = PSI_OWN_OPTIONS };
static const char *const groups[] = {"p256", "modp2048", NULL};
static const psi_oprf *const prfs[] = {&psi_oprf_dh_p256, &psi_oprf_dh_modp};
_Static_assert(PSI_COUNT(prfs) == PSI_COUNT(groups) - 1, "each group has its PRF");

static psi_oprf_side choose(const double *options) {
    return (psi_oprf_side){.oprf = prfs[(size_t)options[GROUP]]};
}

const psi_protocol psi_protocol_dh = {
    .name = "dh",
    .summary = "Diffie-Hellman; the fast way to a count",
    .paper = "Kiss, Liu, Schneider, Asokan and Pinkas 2017",
    .offerings = PSI_OFFERINGS(
        {"intersect", "semi-honest",
         .learns = {"the size of the client's set, and which requests a client's state repeats",
                    "the intersection and the size of the server's set"},
         PSI_FLOW_ROLES},
        {"count", "semi-honest",
         .learns = {"the size of the client's set",
                    "the sizes of the intersection and of the server's set"},
         .memory = count_memory, .traffic = psi_flow_traffic, .serve = serve_count,
         .query = query_count}),
    .test_sizes = {30, 20},
    .bench_sizes = {1 << 10, 128},
    .options = PSI_OPTIONS(PSI_FLOW_OPTIONS(65536), PSI_GROUP_OPTION(groups)),
    PSI_FLOW_FAMILY(choose),
};
