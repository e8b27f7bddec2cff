/* Turning the server's items into its setup message. */
#pragma once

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
typedef struct psi_setup_message {
    psi_filter filter;
    uint64_t size;
    size_t piece; /* bytes in each message but the last */
} psi_setup_message;
psi_setup_message psi_setup_message_of(const psi_encoder *e, uint64_t items, uint64_t capacity);

/* A filter that is kept has spare capacity for some updates. */
static inline psi_setup_message psi_stored_message_of(const psi_encoder *e, uint64_t items) {
    return psi_setup_message_of(e, items, items + items / 64);
}

/* Gives the items' values, sorted. There are at most `most`. Sorting spills into the folder, unless
 * that is NULL. */
PSI_MUST_USE psi_status psi_encode(psi_encoder *e, psi_reader *values, psi_arena *arena,
                                   const char *folder, psi_reader items, uint64_t most,
                                   psi_error *err);
/* Puts the message, a piece at a time. */
PSI_MUST_USE psi_status psi_put_message(psi_encoder *e, const psi_setup_message *m,
                                        psi_reader values, psi_sink pieces, psi_error *err);
