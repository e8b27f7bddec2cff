/* The first message each way, and what the parties conclude from the two. */
#ifndef PSI_SESSION_HANDSHAKE_H
#define PSI_SESSION_HANDSHAKE_H

#include "session/config.h"

typedef enum psi_role { PSI_SERVER, PSI_CLIENT } psi_role;
extern const char *const psi_role_names[2];

/* What a party brings to a run. */
typedef struct psi_party_input {
    psi_role role;
    const psi_set *set; /* NULL at a server that has a database, and at a client that prepares */
    psi_db *db;
    psi_state *state;
    uint64_t slots; /* that a client prepares */
    psi_block peer; /* who its certificate says that it is, or zero */
} psi_party_input;

/* Sent as it lies in memory. Names are padded with at least one NUL. */
typedef struct psi_hello {
    char role[PSI_NAME_SIZE];
    char protocol[PSI_NAME_SIZE]; /* a client may leave it empty */
    char operation[PSI_NAME_SIZE];
    char item_kind[PSI_NAME_SIZE]; /* a psi_key_form; empty at a client that prepares */
    char
        store[PSI_NAME_SIZE]; /* empty, a server's "database", or a client's "state" or "prepare" */
    uint64_t set_size;        /* a database's is not known yet, and is sent as 0 */
    psi_link link;
    /* All of the server's, or those that the client insists on. One more, named "insecure", says
     * that the party permits a weakness. A server that allows several operations has "ops", with a
     * PSI_OP_BIT for each. */
    psi_setting settings[PSI_MAX_OPTIONS];
    uint8_t nonce[32];
} psi_hello;
_Static_assert(sizeof(psi_hello) == 336, "a hello has the same layout on every target");

typedef struct psi_agreement {
    double options[PSI_MAX_OPTIONS];
    psi_link link;
} psi_agreement;

/* Both parties speak at once, and both check the same two hellos, so a mismatch gets the same error
 * on each side. A client's bookmark follows its hello at once. Fills in the run's id, and all else
 * that the run takes from the two. */
PSI_MUST_USE psi_status psi_handshake(psi_run *run, psi_agreement *out, const psi_party_input *part,
                                      const psi_config *cfg, psi_error *err);

#endif
