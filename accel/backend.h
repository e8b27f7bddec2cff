/* The back-end table: batch kernels that give the same bytes on every CPU.
 *
 * No kernel branches on, or indexes by, a key or its data. Pointers need only a psi_block's
 * alignment, and a count may be zero. A kernel that returns bool gives false only when a vendor's
 * library fails. Code outside accel/ calls the kernels through kernels.h. */
#ifndef PSI_ACCEL_BACKEND_H
#define PSI_ACCEL_BACKEND_H

#include "accel/arithmetic.h"
#include "accel/ring.h"
#include "base/bits.h"
#include "base/error.h"

/* A row is 512 bits. Rows are stored as four planes: block p of row i is planes[p * stride + i]. */
enum { PSI_ROW_BLOCKS = 4 };

typedef struct psi_hash_key {
    uint8_t bytes[32];
} psi_hash_key;

/* One step of a straight-line circuit: out = a op b. The output may be either input's wire. */
typedef enum psi_gate_op { PSI_GATE_XOR, PSI_GATE_AND } psi_gate_op;
typedef struct psi_gate {
    uint8_t op, out, a, b;
} psi_gate;

/* Copies of one circuit side by side: lane l of wire w has the label wires[w * lanes + l].
 *
 * The scheme is half-gates (Zahur, Rosulek and Evans 2015) with free XOR. A label's colour is its
 * bit 0. The hash is TMMO (Guo, Katz, Wang and Yu 2020), H(x, i) = pi(pi(x) ^ i) ^ pi(x).
 * Lane l of the list's g-th AND gate has the index i = 2 * g * lanes + l. Its generator half is
 * tables[i], hashed from input a with the tweak {.lo = first_tweak + i}. Its evaluator half is
 * tables[i + lanes], hashed from input b with {.lo = first_tweak + i + lanes}. */
enum { PSI_LANE_STEP = 16, PSI_MAX_LANES = 64 };
typedef struct psi_circuits {
    const psi_gate *gates;
    size_t gate_count;
    psi_block *wires;
    size_t lanes; /* a multiple of PSI_LANE_STEP, up to PSI_MAX_LANES */
    uint64_t first_tweak;
    psi_block *spare; /* working space of twice the wires' size, as secret as they are */
} psi_circuits;

typedef struct psi_backend {
    const char *name;
    const char *variant; /* the instruction set that this table was built for, such as "avx2" */
    uint32_t needs;      /* CPU features (cpu.h) */
    const char *lender;  /* the back end whose transpose and hash_rows this one borrows, or NULL */

    /* An AES-128 key schedule is schedule_size bytes, a multiple of 16, on a 16-byte boundary.
     * set_key takes one that is all zero or already keyed. drop_key may be NULL. */
    size_t schedule_size;
    bool (*set_key)(void *schedule, const psi_block *key);
    void (*drop_key)(void *schedule);

    /* out[i] = AES(in[i]). out may be in. */
    bool (*encrypt)(void *schedule, psi_block *out, const psi_block *in, size_t n);
    /* out[k * blocks + j] = AES under the k-th of the adjacent schedules of {.lo = counter + j}. */
    bool (*prg)(void *schedules, size_t keys, psi_block *out, uint64_t counter, size_t blocks);
    /* 128 columns of `blocks` blocks each, one after another, become 128 * blocks rows of one
     * block: bit c of rows[r] is bit r of column c. The two do not overlap. */
    void (*transpose)(psi_block *rows, const psi_block *columns, size_t blocks);
    /* out[i] = the first 16 bytes of keyed BLAKE3 of the 64 bytes of row i. */
    void (*hash_rows)(const psi_hash_key *key, psi_block *out, const psi_block *planes,
                      size_t stride, size_t n);
    /* The wires hold labels of 0, and delta has colour 1. pi is the schedule of the hash's key. */
    bool (*garble)(void *pi, const psi_circuits *circuits, psi_block *tables,
                   const psi_block *delta);
    /* The wires hold the active labels. */
    bool (*evaluate)(void *pi, const psi_circuits *circuits, const psi_block *tables);

    const psi_arithmetic *arithmetic; /* borrowed, unless it has this back end's name */
    const psi_ring_kernels *ring;     /* the widest that go with this one or its lender */
} psi_backend;

/* The i-th of every back end's name, available here or not; NULL past the last. */
const char *psi_backend_name(size_t i);

/* Fills *out with the best variant of the named back end that this CPU runs, with its borrowed
 * kernels in place, once that has passed a known-answer check. Only "auto" falls back to another
 * back end. The error says why a back end is unavailable. Any thread may call this. */
PSI_MUST_USE psi_status psi_backend_open(psi_backend *out, const char *name, psi_error *err);

/* The back end whose arithmetic this one borrows, or NULL. */
const char *psi_arithmetic_lender(const psi_backend *be);

/* The version of Intel IPP Crypto in this build, or NULL. */
const char *psi_ipp_version(void);

#endif
