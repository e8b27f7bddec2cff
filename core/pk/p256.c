#include "pk/p256.h"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/obj_mac.h>
#include <string.h>

enum { MAX_TRIES = 256 }; /* each succeeds at least about half of the time */

struct psi_p256 {
    EC_GROUP *group;
    BN_CTX *temporaries;
    BIGNUM *number;
};

static void free_group(void *object) {
    psi_p256 *g = object;
    BN_clear_free(g->number);
    BN_CTX_free(g->temporaries);
    EC_GROUP_free(g->group);
}

psi_status psi_p256_new(psi_p256 **out, psi_arena *arena, psi_error *err) {
    psi_p256 *g;
    PSI_TRY(PSI_NEW(arena, g, 1, err));
    *g = (psi_p256){EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1), BN_CTX_new(), BN_new()};
    PSI_TRY(psi_defer(arena, free_group, g, err));
    PSI_TRY(PSI_OPENSSL(g->group && g->temporaries && g->number, "set up P-256", err));
    BN_set_flags(g->number, BN_FLG_CONSTTIME);
    *out = g;
    return PSI_OK;
}

static void free_point(void *point) { EC_POINT_clear_free(point); }

psi_status psi_points_new(psi_p256 *g, psi_point **out, size_t count, psi_arena *arena,
                          psi_error *err) {
    for (size_t i = 0; i < count; i++) {
        out[i] = EC_POINT_new(g->group);
        PSI_TRY(PSI_OPENSSL(out[i], "make a point", err));
        PSI_TRY(psi_defer(arena, free_point, out[i], err));
    }
    return PSI_OK;
}

static psi_status load_scalar(psi_p256 *g, const psi_scalar *k, psi_error *err) {
    return PSI_OPENSSL(BN_bin2bn(k->bytes, sizeof k->bytes, g->number), "load a scalar", err);
}

psi_status psi_scalar_random(psi_p256 *g, psi_scalar *out, const psi_rng *rng, psi_error *err) {
    for (int i = 0; i < MAX_TRIES; i++) {
        PSI_TRY(psi_random(rng, out, sizeof *out, err));
        PSI_TRY(load_scalar(g, out, err));
        if (!BN_is_zero(g->number) && BN_cmp(g->number, EC_GROUP_get0_order(g->group)) < 0)
            return PSI_OK;
    }
    return psi_fail(err, PSI_ERR_CRYPTO, "the source of randomness is stuck");
}

psi_status psi_point_mul(psi_p256 *g, psi_point *out, const psi_scalar *k, const psi_point *p,
                         psi_error *err) {
    PSI_TRY(load_scalar(g, k, err));
    const int ok = p ? EC_POINT_mul(g->group, out, NULL, p, g->number, g->temporaries)
                     : EC_POINT_mul(g->group, out, g->number, NULL, NULL, g->temporaries);
    return PSI_OPENSSL(ok, "multiply a point", err);
}

psi_status psi_point_subtract_from(psi_p256 *g, psi_point *p, const psi_point *from,
                                   psi_error *err) {
    const bool ok = EC_POINT_invert(g->group, p, g->temporaries) &&
                    EC_POINT_add(g->group, p, p, from, g->temporaries);
    return PSI_OPENSSL(ok, "subtract points", err);
}

psi_status psi_point_from_seed_vartime(psi_p256 *g, psi_point *out,
                                       const uint8_t seed[PSI_HASH_SIZE], psi_error *err) {
    uint8_t compressed[1 + PSI_HASH_SIZE] = {POINT_CONVERSION_COMPRESSED};
    uint8_t *x = compressed + 1;
    memcpy(x, seed, PSI_HASH_SIZE);
    for (int i = 0; i < MAX_TRIES; i++) {
        PSI_TRY(psi_hash(x, PSI_HASH_SIZE, "psilab/p256/next-x/v1", x, PSI_HASH_SIZE, err));
        if (EC_POINT_oct2point(g->group, out, compressed, sizeof compressed, g->temporaries))
            return PSI_OK;
        ERR_clear_error();
    }
    return psi_fail(err, PSI_ERR_CRYPTO, "OpenSSL could not find a point on P-256");
}

psi_status psi_point_encode(psi_p256 *g, psi_point_bytes *out, const psi_point *p, psi_error *err) {
    if (EC_POINT_is_at_infinity(g->group, p))
        return psi_fail(err, PSI_ERR_PEER, "the peer sent a degenerate point");
    const size_t size = EC_POINT_point2oct(g->group, p, POINT_CONVERSION_UNCOMPRESSED, out->bytes,
                                           sizeof out->bytes, g->temporaries);
    return PSI_OPENSSL(size == sizeof out->bytes, "encode a point", err);
}

psi_status psi_point_decode(psi_p256 *g, psi_point *out, const psi_point_bytes *in,
                            psi_error *err) {
    if (in->bytes[0] == POINT_CONVERSION_UNCOMPRESSED &&
        EC_POINT_oct2point(g->group, out, in->bytes, sizeof in->bytes, g->temporaries))
        return PSI_OK;
    ERR_clear_error();
    return psi_fail(err, PSI_ERR_PEER, "the peer sent a point that is not on the curve");
}
