/* Naor and Pinkas 2001, on P-256, for semi-honest parties.
 *
 * The receiver splits a point C, whose logarithm nobody knows, into P_0 + P_1, so that it knows the
 * logarithm k of the part that it chooses. The sender's keys are H(r P_0) and H(r P_1). C comes
 * from the run's id, so neither party's message waits for the other's and all take one flight. */
#include "ot/base.h"

#include "base/secret.h"
#include "pk/p256.h"

enum { C, P, SHARED, POINTS };

typedef struct state {
    psi_p256 *g;
    psi_point *points[POINTS];
    psi_scalar k[PSI_BASE_OTS];
    psi_point_bytes parts[2];
    struct {
        uint8_t run_id[PSI_HASH_SIZE], index;
        psi_point_bytes shared;
    } preimage;
    psi_point_bytes r_g, p_0[PSI_BASE_OTS]; /* the sender's message and the receiver's */
} state;

static psi_status start(state **out, const psi_party *party, psi_error *err) {
    state *s;
    uint8_t seed[PSI_HASH_SIZE];
    PSI_TRY(PSI_NEW(party->arena, s, 1, err));
    PSI_TRY(psi_p256_new(&s->g, party->arena, err));
    PSI_TRY(psi_points_new(s->g, s->points, POINTS, party->arena, err));
    PSI_TRY(psi_derive(party, seed, sizeof seed, "psilab/base-ot/point/v1", err));
    memcpy(s->preimage.run_id, party->run_id, sizeof party->run_id);
    *out = s;
    return psi_point_from_seed_vartime(s->g, s->points[C], seed, err);
}

static psi_status hash_shared_point(state *s, psi_block *key, size_t index, psi_error *err) {
    s->preimage.index = (uint8_t)index;
    PSI_TRY(psi_point_encode(s->g, &s->preimage.shared, s->points[SHARED], err));
    return psi_hash(key, sizeof *key, "psilab/base-ot/key/v1", &s->preimage, sizeof s->preimage,
                    err);
}

psi_status psi_base_ot_send(const psi_party *party, psi_block keys[2][PSI_BASE_OTS],
                            psi_error *err) {
    state *s;
    PSI_TRY(start(&s, party, err));
    psi_scalar *r = &s->k[0];
    psi_point *r_c = s->points[C];
    PSI_TRY(psi_scalar_random(s->g, r, party->rng, err));
    PSI_TRY(psi_point_mul(s->g, s->points[P], r, NULL, err));
    PSI_TRY(psi_point_encode(s->g, &s->r_g, s->points[P], err));
    PSI_TRY(psi_post(party->ch, &s->r_g, sizeof s->r_g, err));
    PSI_TRY(psi_point_mul(s->g, r_c, r, s->points[C], err));

    PSI_TRY(psi_recv(party->ch, s->p_0, sizeof s->p_0, err));
    for (size_t i = 0; i < PSI_BASE_OTS; i++) {
        PSI_TRY(psi_point_decode(s->g, s->points[P], &s->p_0[i], err));
        PSI_TRY(psi_point_mul(s->g, s->points[SHARED], r, s->points[P], err));
        PSI_TRY(hash_shared_point(s, &keys[0][i], i, err));
        PSI_TRY(psi_point_subtract_from(s->g, s->points[SHARED], r_c, err));
        PSI_TRY(hash_shared_point(s, &keys[1][i], i, err));
    }
    return PSI_OK;
}

psi_status psi_base_ot_receive(const psi_party *party, psi_block keys[PSI_BASE_OTS],
                               const psi_block *choices, psi_error *err) {
    state *s;
    PSI_TRY(start(&s, party, err));
    for (size_t i = 0; i < PSI_BASE_OTS; i++) {
        PSI_TRY(psi_scalar_random(s->g, &s->k[i], party->rng, err));
        PSI_TRY(psi_point_mul(s->g, s->points[P], &s->k[i], NULL, err));
        PSI_TRY(psi_point_encode(s->g, &s->parts[0], s->points[P], err));
        PSI_TRY(psi_point_subtract_from(s->g, s->points[P], s->points[C], err));
        PSI_TRY(psi_point_encode(s->g, &s->parts[1], s->points[P], err));
        psi_ct_select(s->p_0[i].bytes, s->parts[0].bytes, s->parts[1].bytes, sizeof s->p_0[i],
                      psi_bit(choices, i));
    }
    PSI_TRY(psi_post(party->ch, s->p_0, sizeof s->p_0, err));

    PSI_TRY(psi_recv(party->ch, &s->r_g, sizeof s->r_g, err));
    PSI_TRY(psi_point_decode(s->g, s->points[P], &s->r_g, err));
    for (size_t i = 0; i < PSI_BASE_OTS; i++) {
        PSI_TRY(psi_point_mul(s->g, s->points[SHARED], &s->k[i], s->points[P], err));
        PSI_TRY(hash_shared_point(s, &keys[i], i, err));
    }
    return PSI_OK;
}
