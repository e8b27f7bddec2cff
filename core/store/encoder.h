/* Turning the server's items into what it publishes, and that into the client's filter. */
#ifndef PSI_STORE_ENCODER_H
#define PSI_STORE_ENCODER_H

#include "filters/filter.h"
#include "oprf/oprf.h"

/* Where the time of a setup goes. Sorting the values counts as building the filter. */
typedef enum psi_step { PSI_ENCRYPTION, PSI_FILTERING, PSI_STORING, PSI_TRANSFER } psi_step;
enum { PSI_STEPS = PSI_TRANSFER + 1 };
extern const char *const psi_step_names[PSI_STEPS];

typedef struct psi_encoder {
    psi_oprf_side side;
    psi_filter_kind kind;
    double rate;
    psi_progress_fn *report_progress; /* may be NULL */
    void *progress_context;

    double seconds[PSI_STEPS], step_began;
    psi_step step;
} psi_encoder;

/* Charges the time since the last call, if there was one, to the step that is ending. */
void psi_begin_step(psi_encoder *e, psi_step step);

/* A sink whose time counts for a step of its own. */
typedef struct psi_timed_sink {
    psi_encoder *encoder;
    psi_step step;
    psi_sink sink;
} psi_timed_sink;
psi_sink psi_timed(psi_timed_sink *timed);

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
