/* The table of protocols. A new one is a file in this folder and a line in table.c. */
#ifndef PSI_PROTOCOL_PROTOCOL_H
#define PSI_PROTOCOL_PROTOCOL_H

#include "protocol/option.h"
#include "protocol/run.h"
#include "protocol/share.h"

/* How a protocol keeps a database, if that is not a filter and its log. The options are in the
 * order of its table entry, and the encoder has this PRF. */
typedef struct psi_keeper {
    const psi_oprf *oprf;
    psi_status (*build)(const char *path, psi_encoder *e, const psi_db_parameters *parameters,
                        const double *options, const psi_set *set, psi_error *err);
    psi_status (*change)(psi_db *db, uint64_t *changed, psi_encoder *e, const double *options,
                         bool adding, const psi_set *set, psi_error *err);
    psi_status (*rotate)(psi_db *db, psi_encoder *e, const double *options, psi_error *err);
    psi_status (*describe)(psi_db *db, psi_measures *out, psi_error *err); /* in parameters */
} psi_keeper;

typedef struct psi_protocol {
    const char *name, *summary, *paper;
    const char *server_learns, *client_learns;
    psi_option options[PSI_MAX_OPTIONS]; /* up to the first without a name */
    /* For a protocol of flow.h, which can keep a database: its PRF by `group` or `labels`. */
    const psi_oprf *oprfs[2];
    const psi_keeper *keeper; /* for another that can */
    bool has_labels;
    bool client_stores; /* whether a client has use for a state without a database */
    unsigned more_ops;  /* than intersect, as a PSI_OP_BIT each */

    /* Why a run with these options and sizes is insecure, or NULL. Larger sets are never safer. A
     * protocol that is always secure has no such function. */
    const char *(*weakness)(const double *options, uint64_t server_size, uint64_t client_size);

    /* The bytes that a party holds at its peak, beside its set and its result. A run is refused
     * on this figure, so it errs low. */
    uint64_t (*memory)(const psi_case *c);

    /* Each role goes through the phases in its own order, and marks them with psi_enter. */
    psi_status (*serve)(psi_run *run, psi_error *err);
    psi_status (*query)(psi_run *run, psi_error *err);
} psi_protocol;

static inline bool psi_keeps_database(const psi_protocol *p) { return p->oprfs[0] || p->keeper; }
static inline bool psi_has_op(const psi_protocol *p, psi_op op) {
    return op == PSI_INTERSECT_OP || (p->more_ops & PSI_OP_BIT(op));
}
static inline bool psi_returns_labels(const psi_protocol *p) { return p->has_labels; }

/* The names of the protocols that have some ability, or with NULL of all, between commas. */
typedef struct psi_protocol_list {
    char text[128];
} psi_protocol_list;
psi_protocol_list psi_protocols_that(bool (*able)(const psi_protocol *));

/* NULL past the last. The first is the default. */
const psi_protocol *psi_protocol_at(size_t i);
/* These give NULL for an unknown name. */
const psi_protocol *psi_protocol_named(const char *name);
const psi_option *psi_option_named(const psi_protocol *protocol, const char *name);
const psi_option *psi_any_option_named(const char *name);
size_t psi_option_count(const psi_protocol *protocol);
/* The protocol's weakness under these settings, and its presets for the options that they lack. */
const char *psi_weakness(const psi_protocol *protocol, const psi_setting settings[PSI_MAX_OPTIONS],
                         uint64_t server_size, uint64_t client_size);
/* The same with no settings, at any size. */
const char *psi_inherent_weakness(const psi_protocol *protocol);

#endif
