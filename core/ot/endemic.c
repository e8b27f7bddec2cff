/* Masny and Rindal 2019, on P-256, batched as McQuoid, Rosulek and Roy 2021 require.
 *
 * The receiver sends two points, which define B_c = H(c, R_(1-c)) - R_c for c = 0 and 1. It can fix
 * the one that it chooses to be b G, and the hash then fixes the other. The sender's keys come from
 * a B_0 and a B_1. One a serves all the transfers, so every hash takes the transfer's index and c,
 * and a key's takes both messages too. Neither message waits for the other. */
#include "ot/endemic.h"

#include "base/secret.h"
#include "pk/p256.h"

enum { N = PSI_BASE_OTS };

typedef struct state {
    const psi_party *party;
    const psi_p256_kernels *kernels;
    psi_scalar scalars[N];
    psi_uniform strings[N];
    psi_affine hashes[N], b[N], other[N];
    psi_affine a_g, r[N][2]; /* the sender's message and the receiver's */
    struct {
        uint8_t run_id[PSI_HASH_SIZE], index, choice, part;
        psi_affine point, a_g, r[2];
    } preimage;
} state;

static psi_status start(state **out, const psi_party *party, psi_error *err) {
    PSI_TRY(PSI_NEW(party->arena, *out, 1, err));
    state *s = *out;
    s->party = party;
    memcpy(s->preimage.run_id, party->run_id, sizeof party->run_id);
    return psi_p256_kernels_of(&s->kernels, party->be, err);
}

static psi_status make_random_points(state *s, psi_affine *out, size_t n, psi_error *err) {
    return psi_points_random(s->party->be, out, s->scalars, n, s->party->rng, err);
}

/* out[i] = H(i, c, other[i]) - out[i], where c is bit i of the choices. */
static psi_status subtract_from_hashes(state *s, psi_affine *out, const psi_block *choices,
                                       psi_error *err) {
    const size_t size = offsetof(__typeof__(s->preimage), a_g);
    for (size_t i = 0; i < N; i++) {
        s->preimage.index = (uint8_t)i;
        s->preimage.choice = (uint8_t)psi_bit(choices, i);
        s->preimage.point = s->other[i];
        for (size_t part = 0; part < sizeof(psi_uniform) / PSI_HASH_SIZE; part++) {
            s->preimage.part = (uint8_t)part;
            PSI_TRY(psi_hash(s->strings[i].bytes + part * PSI_HASH_SIZE, PSI_HASH_SIZE,
                             "psilab/endemic-ot/point/v1", &s->preimage, size, err));
        }
    }
    if (!s->kernels->map_to_curve(s->hashes, s->strings, N))
        return psi_kernel_failed(s->kernels->name, "hash to the curve", err);
    return psi_points_subtract(out, s->hashes, 1, out, N, err);
}

/* From the shared points, which are in b. */
static psi_status make_keys(state *s, psi_block *keys, const psi_block *choices, psi_error *err) {
    s->preimage.a_g = s->a_g;
    for (size_t i = 0; i < N; i++) {
        s->preimage.index = (uint8_t)i;
        s->preimage.choice = (uint8_t)psi_bit(choices, i);
        s->preimage.part = 0;
        s->preimage.point = s->b[i];
        memcpy(s->preimage.r, s->r[i], sizeof s->r[i]);
        PSI_TRY(psi_hash(&keys[i], sizeof *keys, "psilab/endemic-ot/key/v1", &s->preimage,
                         sizeof s->preimage, err));
    }
    return PSI_OK;
}

psi_status psi_endemic_ot_send(const psi_party *party, psi_block keys[2][PSI_BASE_OTS],
                               psi_error *err) {
    static const psi_block all[2] = {{0, 0}, {UINT64_MAX, UINT64_MAX}};
    state *s;
    PSI_TRY(start(&s, party, err));
    PSI_TRY(make_random_points(s, &s->a_g, 1, err));
    PSI_TRY(psi_post(party->ch, &s->a_g, sizeof s->a_g, err));
    PSI_TRY(psi_recv(party->ch, s->r, sizeof s->r, err));
    for (size_t c = 0; c < 2; c++) {
        for (size_t i = 0; i < N; i++) {
            PSI_TRY(psi_point_check(&s->r[i][c], err));
            s->b[i] = s->r[i][c];
            s->other[i] = s->r[i][1 - c];
        }
        PSI_TRY(subtract_from_hashes(s, s->b, &all[c], err));
        PSI_TRY(psi_points_multiply(party->be, s->b, s->b, s->scalars, 0, N, err));
        PSI_TRY(make_keys(s, keys[c], &all[c], err));
    }
    return PSI_OK;
}

psi_status psi_endemic_ot_receive(const psi_party *party, psi_block keys[PSI_BASE_OTS],
                                  const psi_block *choices, psi_error *err) {
    state *s;
    PSI_TRY(start(&s, party, err));
    PSI_TRY(make_random_points(s, s->other, N, err));
    PSI_TRY(make_random_points(s, s->b, N, err));
    PSI_TRY(subtract_from_hashes(s, s->b, choices, err));
    for (size_t i = 0; i < N; i++)
        for (unsigned c = 0; c < 2; c++)
            psi_ct_select((uint8_t *)&s->r[i][c], (uint8_t *)&s->b[i], (uint8_t *)&s->other[i],
                          sizeof(psi_affine), psi_bit(choices, i) ^ c);
    PSI_TRY(psi_post(party->ch, s->r, sizeof s->r, err));

    PSI_TRY(psi_recv(party->ch, &s->a_g, sizeof s->a_g, err));
    PSI_TRY(psi_point_check(&s->a_g, err));
    for (size_t i = 0; i < N; i++) s->b[i] = s->a_g;
    PSI_TRY(psi_points_multiply(party->be, s->b, s->b, s->scalars, 1, N, err));
    return make_keys(s, keys, choices, err);
}
