/* OT i of key j is row (j, i) of the OT extension of Kolesnikov and Kumaresan 2013:
 *
 *     receiver   u = t0 ^ t1 ^ C(x_i), and gets the pad H(j, i, t0)
 *     sender     q = t0 ^ (C(x_i) & s), and the pad of any digit d is H(j, i, q ^ (C(d) & s))
 *     both       F(j, x) = H(j, the XOR of the pads of x's digits)
 *
 * The outer hash matters: bare sums cancel among four inputs that pair up their digits.
 *
 * C is the Walsh-Hadamard code of 256 bits. Its words and their complements are all at least 128
 * bits apart, so a digit is a byte and a free ninth bit. Those of the first two digits carry the
 * hash function's index. It must be part of the choice: were it only hashed in at the end, the
 * receiver could compute the masks of the two other items that have its item's bin and rest. */
#include "oprf/pssz.h"

enum { BATCH = PSI_KEY_BATCH, PLANES = 2, TAG = PLANES, DIGITS = 512, BYTES = 256 };
enum { MAX_OTS = sizeof(psi_block), OUTER = MAX_OTS /* in place of an OT's number */ };

typedef struct word {
    psi_block blocks[PLANES];
} word;

typedef struct workspace {
    psi_block rows[PSI_ROW_BLOCKS][BATCH]; /* a word, its tag, zeros */
    psi_block pads[BATCH];
    psi_block t[2][PLANES][PSI_CHUNK]; /* the sender has only one matrix */
    psi_block sums[PSI_CHUNK];
    psi_matrix matrices[2];
} workspace;

typedef struct pssz {
    const psi_backend *be;
    psi_hash_key hash_key;
    size_t bin_ots, stash_ots;
    workspace *workspaces;

    word s, masked_code[DIGITS];    /* the sender's s, and C(d) & s */
    word *keys;                     /* for each kept chunk and OT, its rows q */
    uint32_t *numbers;              /* of each kept chunk */
    psi_block (*stash_pads)[BYTES]; /* for each stash position and OT: the whole set meets these few
                                       keys */
} pssz;

static inline uint64_t all_or_none(unsigned digit, unsigned bit) {
    return 0 - (uint64_t)(digit >> bit & 1);
}

/* Bit c of the word is the parity of c & digit, flipped by the ninth bit. */
static inline word code_word(unsigned digit) {
    const uint64_t first = (all_or_none(digit, 0) & 0xaaaaaaaaaaaaaaaa) ^
                           (all_or_none(digit, 1) & 0xcccccccccccccccc) ^
                           (all_or_none(digit, 2) & 0xf0f0f0f0f0f0f0f0) ^
                           (all_or_none(digit, 3) & 0xff00ff00ff00ff00) ^
                           (all_or_none(digit, 4) & 0xffff0000ffff0000) ^
                           (all_or_none(digit, 5) & 0xffffffff00000000) ^ all_or_none(digit, 8);
    const psi_block half = {first, first ^ all_or_none(digit, 6)};
    return (word){{half, psi_xor(half, (psi_block){all_or_none(digit, 7), all_or_none(digit, 7)})}};
}

static inline unsigned digit_of(const psi_block *x, size_t ot, size_t ots) {
    const uint8_t *bytes = (const uint8_t *)x;
    return bytes[ot] | ((bytes[ots] & 3U) >> ot & 1) << 8;
}

static size_t ots_of(const pssz *p, psi_chunk chunk) {
    return chunk.number == PSI_STASH_CHUNK ? p->stash_ots : p->bin_ots;
}

static uint64_t key_number(uint32_t chunk, size_t j) { return (uint64_t)chunk * PSI_CHUNK + j; }

static psi_status expand(workspace *w, size_t m, psi_chunk chunk, size_t ot, psi_error *err) {
    const uint64_t first = ((uint64_t)chunk.number * MAX_OTS + ot) * PSI_CHUNK;
    return psi_matrix_rows(&w->matrices[m], (psi_block *)w->t[m], first, chunk.count, err);
}

static void hash(const pssz *p, workspace *w, psi_block *out, size_t n) {
    p->be->symmetric->hash_rows(&p->hash_key, out, (psi_block *)w->rows, BATCH, n);
}

/* Hashes the rows to the pads of this OT, and adds those to the sums. The tags name the keys. */
static void add_pads(const pssz *p, workspace *w, psi_block *sums, size_t n, size_t ot) {
    for (size_t i = 0; i < n; i++) w->rows[TAG][i].hi = ot;
    hash(p, w, ot == 0 ? sums : w->pads, n);
    for (size_t i = 0; ot > 0 && i < n; i++) sums[i] = psi_xor(sums[i], w->pads[i]);
}

static void hash_sums(const pssz *p, workspace *w, psi_block *out, const psi_block *sums,
                      size_t n) {
    memcpy(w->rows[0], sums, n * sizeof *sums);
    memset(w->rows[1], 0, n * sizeof *sums);
    for (size_t i = 0; i < n; i++) w->rows[TAG][i].hi = OUTER;
    hash(p, w, out, n);
}

/* ---- The receiver ---- */

static void tag_in_order(workspace *w, psi_chunk chunk, size_t at, size_t n) {
    for (size_t i = 0; i < n; i++) w->rows[TAG][i].lo = key_number(chunk.number, at + i);
}

static void choose(const pssz *p, workspace *w, const psi_block *x, psi_chunk chunk, size_t ot) {
    const size_t ots = ots_of(p, chunk);
    uint8_t *u = chunk.u + ot * chunk.count * sizeof(word);
    for (size_t at = 0; at < chunk.count; at += BATCH) {
        const size_t n = (size_t)psi_min(chunk.count - at, BATCH);
        for (size_t j = at; j < at + n; j++) {
            const word c = code_word(digit_of(&x[j], ot, ots));
            for (size_t h = 0; h < PLANES; h++) {
                const psi_block sent = psi_xor(c.blocks[h], psi_xor(w->t[0][h][j], w->t[1][h][j]));
                memcpy(u + (j * PLANES + h) * sizeof sent, &sent, sizeof sent);
                w->rows[h][j - at] = w->t[0][h][j];
            }
        }
        tag_in_order(w, chunk, at, n);
        add_pads(p, w, w->sums + at, n, ot);
    }
}

static psi_status query(void *self, unsigned worker, psi_block *values, psi_chunk chunk,
                        psi_error *err) {
    const pssz *p = self;
    workspace *w = &p->workspaces[worker];
    for (size_t ot = 0; ot < ots_of(p, chunk); ot++) {
        PSI_TRY(expand(w, 0, chunk, ot, err));
        PSI_TRY(expand(w, 1, chunk, ot, err));
        choose(p, w, values, chunk, ot);
    }
    for (size_t at = 0; at < chunk.count; at += BATCH) {
        const size_t n = (size_t)psi_min(chunk.count - at, BATCH);
        tag_in_order(w, chunk, at, n);
        hash_sums(p, w, values + at, w->sums + at, n);
    }
    return PSI_OK;
}

/* ---- The sender ---- */

static inline void set_row(workspace *w, size_t i, const word *q, const word *masked) {
    for (size_t h = 0; h < PLANES; h++) w->rows[h][i] = psi_xor(q->blocks[h], masked->blocks[h]);
}

static void tabulate(const pssz *p, workspace *w, const word *q, size_t position, size_t ot) {
    for (size_t at = 0; at < BYTES; at += BATCH) {
        for (size_t i = 0; i < BATCH; i++) {
            set_row(w, i, q, &p->masked_code[at + i]);
            w->rows[TAG][i] = (psi_block){key_number(PSI_STASH_CHUNK, position), ot};
        }
        hash(p, w, p->stash_pads[position * p->stash_ots + ot] + at, BATCH);
    }
}

static psi_status absorb(void *self, unsigned worker, size_t index, psi_chunk chunk,
                         psi_error *err) {
    const pssz *p = self;
    const word s = p->s;
    const bool stash = chunk.number == PSI_STASH_CHUNK;
    workspace *w = &p->workspaces[worker];
    const uint8_t *u = chunk.u;
    p->numbers[index] = chunk.number;
    for (size_t ot = 0; ot < ots_of(p, chunk); ot++) {
        word *q = p->keys + (stash ? 0 : index * p->bin_ots + ot) * PSI_CHUNK;
        PSI_TRY(expand(w, 0, chunk, ot, err));
        for (size_t j = 0; j < chunk.count; j++)
            for (size_t h = 0; h < PLANES; h++, u += sizeof(psi_block))
                q[j].blocks[h] = psi_xor(w->t[0][h][j], psi_and(psi_load_block(u), s.blocks[h]));
        for (size_t j = 0; stash && j < chunk.count; j++) tabulate(p, w, &q[j], j, ot);
    }
    return PSI_OK;
}

static psi_status evaluate_vartime(void *self, unsigned worker, psi_block *values, size_t n,
                                   const uint32_t *which, psi_error *err) {
    (void)err;
    const pssz *p = self;
    const size_t ots = p->bin_ots;
    workspace *w = &p->workspaces[worker];
    const word *q[BATCH];
    for (size_t i = 0; i < n; i++) {
        const size_t index = which[i] / PSI_CHUNK;
        const size_t j = which[i] % PSI_CHUNK;
        q[i] = p->keys + index * ots * PSI_CHUNK + j;
        w->rows[TAG][i].lo = key_number(p->numbers[index], j);
    }
    for (size_t ot = 0; ot < ots; ot++) {
        for (size_t i = 0; i < n; i++)
            set_row(w, i, q[i] + ot * PSI_CHUNK, &p->masked_code[digit_of(&values[i], ot, ots)]);
        add_pads(p, w, w->sums, n, ot);
    }
    hash_sums(p, w, values, w->sums, n);
    return PSI_OK;
}

static psi_status evaluate_stash_vartime(void *self, unsigned worker, psi_block *values, size_t n,
                                         uint32_t position, psi_error *err) {
    (void)err;
    const pssz *p = self;
    const size_t ots = p->stash_ots;
    workspace *w = &p->workspaces[worker];
    psi_block(*pads)[BYTES] = p->stash_pads + position * ots;
    for (size_t i = 0; i < n; i++) {
        psi_block sum = {0};
        for (size_t ot = 0; ot < ots; ot++)
            sum = psi_xor(sum, pads[ot][((const uint8_t *)&values[i])[ot]]);
        w->sums[i] = sum;
        w->rows[TAG][i].lo = key_number(PSI_STASH_CHUNK, position);
    }
    hash_sums(p, w, values, w->sums, n);
    return PSI_OK;
}

/* ---- Base OTs ---- */

static psi_status start_sender(pssz *p, const psi_party *party, psi_block seeds[PSI_ROW_BITS],
                               size_t positions, psi_error *err) {
    const uint64_t threads = psi_pool_size(party->pool);
    psi_block *choices;
    PSI_TRY(PSI_NEW(party->arena, choices, PSI_ROW_BLOCKS, err));
    PSI_TRY(psi_random(party->rng, choices, sizeof p->s, err));
    PSI_TRY(psi_random_ot_receive(party, "pssz", seeds, choices, PSI_ROW_BITS, err));
    memcpy(&p->s, choices, sizeof p->s);
    for (unsigned d = 0; d < DIGITS; d++)
        for (size_t h = 0; h < PLANES; h++)
            p->masked_code[d].blocks[h] = psi_and(code_word(d).blocks[h], p->s.blocks[h]);
    PSI_TRY(PSI_NEW(party->arena, p->keys, threads * p->bin_ots * PSI_CHUNK, err));
    PSI_TRY(PSI_NEW(party->arena, p->numbers, threads, err));
    return PSI_NEW(party->arena, p->stash_pads, (uint64_t)positions * p->stash_ots, err);
}

static psi_status start(psi_batched *oprf, const psi_party *party, bool sending, size_t stash,
                        psi_error *err) {
    PSI_SCRATCH(scratch);
    const unsigned workers = psi_pool_size(party->pool);
    psi_block(*seeds)[PSI_ROW_BITS];
    pssz *p;
    PSI_TRY(PSI_NEW(&scratch, seeds, 2, err));
    PSI_TRY(PSI_NEW(party->arena, p, 1, err));
    oprf->self = p;
    p->be = party->be;
    p->bin_ots = oprf->bin_size / sizeof(word);
    p->stash_ots = oprf->stash_key_size / sizeof(word);
    PSI_TRY(psi_derive(party, &p->hash_key, sizeof p->hash_key, "psilab/pssz/hash/v1", err));
    PSI_TRY(sending ? start_sender(p, party, seeds[0], stash, err)
                    : psi_random_ot_send(party, "pssz", seeds[0], seeds[1], PSI_ROW_BITS, err));

    PSI_TRY(PSI_NEW(party->arena, p->workspaces, workers, err));
    for (workspace *w = p->workspaces; w < p->workspaces + workers; w++)
        for (size_t m = 0; m < (sending ? 1U : 2U); m++)
            PSI_TRY(psi_matrix_new(&w->matrices[m], party, "pssz/rows", seeds[m],
                                   PSI_PSSZ_CODE_BITS, err));
    return PSI_OK;
}

psi_batched psi_pssz_batched(const psi_binning *binning) {
    return (psi_batched){NULL,
                         binning->bin_bytes * sizeof(word),
                         binning->stash_bytes * sizeof(word),
                         start,
                         query,
                         absorb,
                         evaluate_vartime,
                         evaluate_stash_vartime};
}
