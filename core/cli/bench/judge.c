#include "cli/bench/judge.h"

#include "cli/bench/made_up.h"
#include "session/verdict.h"

static uint64_t count_flags(const uint8_t *flags, size_t n) {
    uint64_t count = 0;
    for (size_t i = 0; i < n; i++) count += flags[i];
    return count;
}

/* `shared` has a flag for each of the client's items. Either side's strangers may pass a filter. */
static psi_verdict judge_matches(const psi_result *result, const uint8_t *shared) {
    const psi_report *r = &result->report;
    const size_t n = (size_t)r->sizes[PSI_CLIENT];
    if (r->op == PSI_INTERSECT_OP)
        return psi_verify_flags(result->matched, shared, n, r->measures.filter_rate);
    const uint64_t due = count_flags(shared, n);
    if (r->matches < due) return PSI_WRONG;
    return psi_verify_excess(r->matches - due, psi_max(n, r->sizes[PSI_SERVER]) - due,
                             r->measures.filter_rate);
}

static psi_status count_among(uint64_t *out, const psi_set *a, const psi_set *b, psi_error *err) {
    PSI_SCRATCH(scratch);
    uint8_t *shared;
    PSI_TRY(PSI_NEW(&scratch, shared, b->size, err));
    PSI_TRY(psi_set_compare(shared, a, b, err));
    *out = count_flags(shared, b->size);
    return PSI_OK;
}

/* Each item that came must be the server's and not the client's, and only a match may be absent. A
 * made-up item is its own digest. */
static psi_status judge_union(psi_verdict *verdict, const psi_result *result,
                              const psi_set *servers, const psi_set *clients, bool made_up,
                              psi_error *err) {
    PSI_SCRATCH(scratch);
    const size_t n = (size_t)psi_result_item_count(result);
    psi_item *items;
    psi_buffer *bytes;
    psi_set *came;
    uint64_t theirs;
    uint64_t ours;
    PSI_TRY(PSI_NEW(&scratch, items, n, err));
    PSI_TRY(psi_buffer_new(&bytes, &scratch, err));
    for (size_t i = 0; i < n; i++) {
        items[i] = psi_result_item(result, i);
        if (made_up) PSI_TRY(psi_buffer_append(bytes, items[i].bytes, items[i].length, err));
    }
    PSI_TRY(made_up ? psi_set_of_digests(&came, bytes, err) : psi_set_new(&came, items, n, err));
    PSI_TRY(psi_defer(&scratch, psi_release_set, came, err));
    PSI_TRY(count_among(&theirs, servers, came, err));
    PSI_TRY(count_among(&ours, clients, came, err));
    if (theirs != n || ours > 0 || n + result->report.matches > servers->size) *verdict = PSI_WRONG;
    return PSI_OK;
}

psi_status judge(psi_verdict *out, const psi_result *result, const psi_set *servers,
                 const psi_set *clients, psi_error *err) {
    PSI_SCRATCH(scratch);
    uint8_t *shared;
    PSI_TRY(PSI_NEW(&scratch, shared, clients->size, err));
    PSI_TRY(psi_set_compare(shared, servers, clients, err));
    *out = judge_matches(result, shared);
    return result->report.op == PSI_UNION_OP
               ? judge_union(out, result, servers, clients, false, err)
               : PSI_OK;
}

psi_status judge_made_up(psi_verdict *out, const psi_result *result, const uint64_t sizes[2],
                         const psi_set *clients, psi_error *err) {
    PSI_SCRATCH(scratch);
    uint8_t *shared;
    psi_set *servers;
    PSI_TRY(PSI_NEW(&scratch, shared, clients->size, err));
    memset(shared, 1, (size_t)made_up_overlap(sizes));
    *out = has_made_up_labels(result, clients) ? judge_matches(result, shared) : PSI_WRONG;
    if (result->report.op != PSI_UNION_OP) return PSI_OK;
    PSI_TRY(make_up_set(&servers, &scratch, sizes, PSI_SERVER, err));
    return judge_union(out, result, servers, clients, true, err);
}

psi_status require_correct(psi_verdict verdict, psi_error *err) {
    if (verdict != PSI_WRONG) return PSI_OK;
    return psi_fail(err, PSI_ERR_CRYPTO, "the result differs from the plain intersection");
}
