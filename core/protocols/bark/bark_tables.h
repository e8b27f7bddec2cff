/* bark's own hashing: a cuckoo table for each of three functions, and no stash.
 *
 * An OPRF instance then belongs to one function, and the parties go through the tables in turn. The
 * server sends one table's masks while the next table's rows arrive, and the client matches them
 * while the server sorts the next ones. Neither holds more than it needs for that. */
#ifndef PSI_PROTOCOLS_BARK_BARK_TABLES_H
#define PSI_PROTOCOLS_BARK_BARK_TABLES_H

#include "hashing/cuckoo.h"
#include "masks/mask_buckets.h"
#include "oprf/bark.h"
#include "protocol/masks.h"

enum { PSI_TABLES = PSI_CUCKOO_TABLES };

/* What both roles keep. It lies in the party's arena. */
typedef struct psi_tables {
    psi_run *run;
    unsigned mask_bits, threads;
    psi_mask_form form;
    uint32_t bins;            /* in each table */
    size_t chunks, code_size; /* likewise */
    psi_bark **oprf;
    psi_aes **permutations; /* one a thread. Under this fresh key an item's bits give its bins. */

    psi_mask_list lists[PSI_TABLES];
    psi_arena list_arenas[PSI_TABLES]; /* so that each list can go as soon as it has served */

    unsigned z;  /* the table */
    size_t wave; /* the first of the chunks that are under way, one a thread */
    uint8_t *u;
} psi_tables;

PSI_MUST_USE psi_status psi_tables_plan(psi_tables **out, psi_run *run, unsigned mask_bits,
                                        psi_mask_form form, psi_error *err);
PSI_MUST_USE psi_status psi_tables_serve(psi_tables *t, psi_error *err);
PSI_MUST_USE psi_status psi_tables_query(psi_tables *t, psi_error *err);

/* Makes room for the present table's list. */
PSI_MUST_USE psi_status psi_tables_open_list(psi_tables *t, psi_error *err);

static inline size_t psi_tables_wave(const psi_tables *t) {
    return (size_t)psi_min(t->chunks - t->wave, t->threads);
}
psi_chunk psi_tables_chunk(const psi_tables *t, size_t i);

#endif
