#include "protocols/he/answer.h"

typedef struct power {
    psi_ciphertext ciphertext;
    size_t dag, exponent;
    bool extended; /* as it is a factor of some product */
} power;

typedef struct worker {
    psi_evaluator evaluator;
    psi_ciphertext result, inner;
} worker;

struct psi_he_evaluator {
    const psi_rns *r;
    const psi_he_plan *plan;
    psi_pool *pool;
    const psi_view *tables;
    psi_uniform_stream uniforms;
    psi_relin_key key;
    psi_power_dag dags[2];
    power *powers[2]; /* by exponent; the low powers include y^0 */
    worker *workers;

    power **level; /* the powers of one depth */
    size_t bundle;
    uint8_t *replies;
};

static psi_status make_powers(psi_he_evaluator *a, psi_arena *arena, size_t dag, psi_error *err) {
    const psi_power_dag *l = &a->dags[dag];
    PSI_TRY(PSI_NEW(arena, a->powers[dag], l->count + 1, err));
    for (size_t i = l->count + 1; i-- > dag;) {
        power *p = &a->powers[dag][i];
        *p = (power){.dag = dag, .exponent = i, .extended = p->extended || dag == 1};
        PSI_TRY(psi_ciphertext_new(&p->ciphertext, arena, a->r,
                                   p->extended ? a->r->wide : a->r->narrow, err));
        if (l->factor[i] == 0) continue;
        a->powers[dag][l->factor[i]].extended = true;
        a->powers[dag][i - l->factor[i]].extended = true;
    }
    return PSI_OK;
}

psi_status psi_he_evaluator_new(psi_he_evaluator **out, psi_arena *arena, const psi_party *party,
                                const psi_rns *r, const psi_he_plan *plan, const psi_view *tables,
                                const uint8_t *public_key, psi_error *err) {
    PSI_TRY(PSI_NEW(arena, *out, 1, err));
    psi_he_evaluator *a = *out;
    *a = (psi_he_evaluator){.r = r, .plan = plan, .pool = party->pool, .tables = tables};
    (void)psi_he_power_dags(a->dags, plan);
    PSI_TRY(
        psi_uniform_stream_open(&a->uniforms, arena, party->be, psi_load_block(public_key), err));
    PSI_TRY(
        psi_relin_key_read(&a->key, arena, r, public_key + sizeof(psi_block), &a->uniforms, err));
    for (size_t i = 0; i < 2; i++) PSI_TRY(make_powers(a, arena, i, err));
    psi_ciphertext_of_one(r, a->powers[0][0].ciphertext);
    PSI_TRY(PSI_NEW(arena, a->level, a->dags[0].count + a->dags[1].count, err));
    PSI_TRY(PSI_NEW(arena, a->workers, psi_pool_size(a->pool), err));
    for (worker *w = a->workers; w < a->workers + psi_pool_size(a->pool); w++) {
        PSI_TRY(psi_evaluator_new(&w->evaluator, arena, r, &a->key, err));
        PSI_TRY(psi_ciphertext_new(&w->result, arena, r, r->narrow, err));
        PSI_TRY(psi_ciphertext_new(&w->inner, arena, r, r->wide, err));
    }
    return PSI_OK;
}

static psi_status raise_level(void *context, psi_slice slice, psi_error *err) {
    (void)err;
    const psi_he_evaluator *a = context;
    psi_evaluator *e = &a->workers[slice.worker].evaluator;
    for (size_t i = slice.begin; i < slice.end; i++) {
        const power *p = a->level[i];
        const power *powers = a->powers[p->dag];
        const size_t factor = a->dags[p->dag].factor[p->exponent];
        if (factor > 0) {
            psi_add_product(e, powers[factor].ciphertext, powers[p->exponent - factor].ciphertext);
            psi_relinearise_sum(e, p->ciphertext, false);
        }
        if (p->extended) psi_extend_basis(e, p->ciphertext);
    }
    return PSI_OK;
}

static psi_status raise_powers(psi_he_evaluator *a, const uint8_t *query, psi_error *err) {
    for (size_t depth = 0; depth <= psi_max(a->dags[0].deepest, a->dags[1].deepest); depth++) {
        size_t count = 0;
        for (size_t l = 0; l < 2; l++)
            for (size_t i = 1; i <= a->dags[l].count; i++)
                if (a->dags[l].depth[i] == depth) a->level[count++] = &a->powers[l][i];
        for (size_t i = 0; depth == 0 && i < count; i++)
            PSI_TRY(psi_ciphertext_read(a->r, a->level[i]->ciphertext, a->r->narrow, &query,
                                        &a->uniforms, err));
        PSI_TRY(psi_parallel_steps(a->pool, count, 1, raise_level, a, err));
    }
    return PSI_OK;
}

/* Paterson-Stockmeyer, the paper's equation (2): the sum over i of y^(iL) times the sum over j of
 * a_(iL + j) y^j. */
static psi_status evaluate(const psi_he_evaluator *a, worker *w, psi_view table, uint64_t offset,
                           psi_error *err) {
    const size_t degree = a->plan->partition_size;
    const size_t stride = a->plan->low_degree + 1;
    const size_t plaintext_size = a->r->n * sizeof(int32_t);
    for (size_t d = 0; d <= degree; d++, offset += plaintext_size) {
        const size_t i = d / stride;
        const size_t j = d % stride;
        const uint8_t *plaintext;
        PSI_TRY(psi_view_at(table, &plaintext, offset, plaintext_size, err));
        psi_multiply_plain(&w->evaluator, i > 0 ? w->inner : w->result, j > 0,
                           a->powers[0][j].ciphertext, (const void *)plaintext);
        if (i == 0 || (j < stride - 1 && d < degree)) continue;
        psi_extend_basis(&w->evaluator, w->inner);
        psi_add_product(&w->evaluator, w->inner, a->powers[1][i].ciphertext);
    }
    if (degree >= stride) psi_relinearise_sum(&w->evaluator, w->result, true);
    return PSI_OK;
}

static psi_status answer_polynomials(void *context, psi_slice slice, psi_error *err) {
    const psi_he_evaluator *a = context;
    const psi_he_plan *p = a->plan;
    const uint64_t size = (uint64_t)(p->partition_size + 1) * a->r->n * sizeof(int32_t);
    worker *w = &a->workers[slice.worker];
    for (size_t i = slice.begin; i < slice.end; i++) {
        PSI_TRY(evaluate(a, w, a->tables[slice.worker],
                         a->bundle * psi_he_bundle_size(p) + i * size, err));
        psi_make_reply(&w->evaluator, a->replies + i * psi_reply_size(&p->params), w->result);
    }
    return PSI_OK;
}

psi_status psi_he_evaluate_bundle(psi_he_evaluator *a, uint8_t *replies, const uint8_t *query,
                                  size_t bundle, psi_error *err) {
    a->bundle = bundle;
    a->replies = replies;
    PSI_TRY(raise_powers(a, query, err));
    return psi_parallel(a->pool, a->plan->partitions * psi_he_polynomials(a->plan),
                        answer_polynomials, a, err);
}
