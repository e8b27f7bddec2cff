/* Turning the server's items into what it publishes, and that into the client's filter. */
#ifndef PSI_PROTOCOLS_OPRF_FILTER_ENCODER_H
#define PSI_PROTOCOLS_OPRF_FILTER_ENCODER_H

#include "filters/filter.h"
#include "oprf/oprf.h"
#include "protocol/protocol.h"

typedef struct psi_encoder {
    psi_run *run; /* whose steps it times; NULL if it only gives sizes */
    psi_oprf_side side;
    psi_filter_kind kind;
    double rate;
} psi_encoder;

/* The key is left for the caller to lend. */
psi_encoder psi_encoder_of(psi_run *run);
psi_encoder psi_encoder_of_case(const psi_case *c);

/* What a client gets in setup: a filter, or the sorted values if it has to finish them itself. */
typedef struct psi_publication {
    psi_filter filter;
    uint64_t items, size;
    size_t piece; /* bytes in each message but the last */
} psi_publication;
psi_publication psi_publication_of(const psi_encoder *e, uint64_t items, uint64_t capacity);

/* A filter that is kept has room for some updates. */
static inline uint64_t psi_stored_capacity(uint64_t items) { return items + items / 64; }

/* Gives the items' values, sorted. There are at most `most`. Sorting spills into the folder, unless
 * that is NULL. */
PSI_MUST_USE psi_status psi_encode(psi_encoder *e, psi_reader *values, psi_arena *arena,
                                   const char *folder, psi_reader items, uint64_t most,
                                   psi_error *err);
/* Puts a publication, a piece at a time. */
PSI_MUST_USE psi_status psi_publish(psi_encoder *e, const psi_publication *p, psi_reader values,
                                    psi_sink pieces, psi_error *err);
/* Gets a publication from the server, and puts the filter's shards. */
PSI_MUST_USE psi_status psi_receive_filter(psi_encoder *e, const psi_publication *p,
                                           const char *folder, psi_sink shards, psi_error *err);

#endif
