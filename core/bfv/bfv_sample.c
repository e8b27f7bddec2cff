/* BFV's three distributions, and its plaintexts. */
#include "bfv/bfv.h"

psi_status psi_uniform_stream_open(psi_uniform_stream *out, psi_arena *arena, const psi_backend *be,
                                   psi_block seed, psi_error *err) {
    out->counter = 0;
    return psi_aes_new(&out->aes, arena, be, &seed, 1, err);
}

/* By rejection, as the result is public. */
static psi_status draw_limb(psi_uniform_stream *from, uint64_t *out, const psi_prime *p,
                            psi_error *err) {
    enum { BLOCKS = 128 };
    psi_block blocks[BLOCKS];
    for (size_t done = 0; done < p->n; from->counter += BLOCKS) {
        PSI_TRY(
            psi_aes_prg(from->aes, 0, 1, blocks, (psi_block){.lo = from->counter}, BLOCKS, err));
        for (size_t i = 0; i < (size_t)2 * BLOCKS && done < p->n; i++) {
            out[done] = psi_load64((const char *)blocks + 8 * i) >> (64 - p->bits);
            done += out[done] < p->q;
        }
    }
    return PSI_OK;
}

psi_status psi_draw_uniform(psi_uniform_stream *from, const psi_rns *r, uint64_t *out,
                            psi_limbs limbs, psi_error *err) {
    PSI_EACH_LIMB(i, limbs) PSI_TRY(draw_limb(from, out + i * r->n, &r->primes[i], err));
    return PSI_OK;
}

void psi_sample_secret(int32_t *out, const uint64_t *random, size_t n) {
    for (size_t i = 0; i < n; i++) out[i] = (int32_t)((random[i] >> 2) * 3 >> 62) - 1;
}

/* Counts 21 bits of each half of the word. A built-in count may look in a table. */
void psi_sample_error(int32_t *out, const uint64_t *random, size_t n) {
    for (size_t i = 0; i < n; i++) {
        uint64_t x = random[i] & UINT64_C(0x001fffff001fffff);
        x -= x >> 1 & UINT64_C(0x5555555555555555);
        x = (x & UINT64_C(0x3333333333333333)) + (x >> 2 & UINT64_C(0x3333333333333333));
        x = (x + (x >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
        x += (x >> 8) + (x >> 16);
        out[i] = (int32_t)(x & 0xff) - (int32_t)(x >> 32 & 0xff);
    }
}

void psi_encode_slots(const psi_rns *r, int32_t *out, uint64_t *slots) {
    const int32_t t = (int32_t)r->plain.q;
    r->k->inverse(&r->plain, slots);
    for (size_t i = 0, n = r->n; i < n; i++)
        out[i] = (int32_t)slots[i] - (t & (t / 2 - (int32_t)slots[i]) >> 31);
}
