/* One party's whole run: handshake, protocol, farewell. psilab.h declares the public side. */
#ifndef PSI_SESSION_SESSION_H
#define PSI_SESSION_SESSION_H

#include "session/record.h"

struct psi_result {
    psi_arena arena;
    psi_report report;
    uint8_t *matched;  /* for each distinct item */
    psi_texts texts;   /* likewise, if there are labels; or a union's items */
    uint32_t *item_at; /* as in the set */
    size_t positions;
    char *record;
};

/* psi_result_free, in the form that psi_defer takes. */
void psi_release_result(void *result);

/* A run over any stream. Only tests pass another rng than psi_os_random. */
PSI_MUST_USE psi_status psi_session_run(psi_stream stream, psi_result **out,
                                        const psi_party_input *part, const psi_config *cfg,
                                        const psi_rng *rng, psi_error *err);

#endif
