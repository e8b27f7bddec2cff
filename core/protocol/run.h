/* One party's run of a protocol: what it is given, and what it measures. */
#ifndef PSI_PROTOCOL_RUN_H
#define PSI_PROTOCOL_RUN_H

#include "base/meter.h"
#include "items/set.h"
#include "net/party.h"
#include "store/accounts.h"
#include "store/state.h"

typedef enum psi_phase {
    PSI_BASE,   /* needs neither set */
    PSI_SETUP,  /* needs the server's */
    PSI_ONLINE, /* needs the client's */
    PSI_UPDATE, /* brings a stored filter up to date */
    PSI_PHASES
} psi_phase;
extern const char *const psi_phase_names[PSI_PHASES];

typedef enum psi_op { PSI_INTERSECT_OP, PSI_COUNT_OP, PSI_UNION_OP, PSI_OPS } psi_op;
extern const char *const psi_op_names[]; /* up to a NULL */
#define PSI_OP_BIT(op) (1U << (op))

enum { PSI_MAX_PARAMETERS = 24 };

/* What a run did with a database and a client's state. */
typedef struct psi_service {
    uint64_t version, added, removed; /* the database's, and the changes that the client got */
    uint64_t budget_left;             /* UINT64_MAX if there is no budget */
    uint64_t slots_made, slots_taken, slots_left;
    bool stored, stateful, preparing; /* as in the run */
    bool whole, new_key;              /* the client got a whole filter, and lost its old key */
} psi_service;

/* Plain data, so that one process can hand it to another. */
typedef struct psi_measures {
    struct {
        double seconds;
        uint64_t bytes;
        psi_profile profile;
    } phases[PSI_PHASES];
    bool profiled;
    bool precomputed;        /* by a client, without a database */
    double steps[PSI_STEPS]; /* this party's seconds in setup */
    double decryption;       /* its seconds, where that follows the last message */
    struct {
        char name[24], word[PSI_NAME_SIZE]; /* the word, if there is one, is the value */
        double value;
    } parameters[PSI_MAX_PARAMETERS];
    size_t parameter_count;

    double filter_rate;          /* the stated chance that a stranger passes; 0 without a filter */
    double false_positive_bound; /* on the chance of any false match in the whole run */
    uint32_t rounds;             /* one-way flights */
    uint64_t storage;            /* bytes that the party holds from one phase for a later one */
    unsigned security_bits;      /* 0 for the usual 128 */
    psi_service service;
} psi_measures;

typedef struct psi_run {
    psi_party party;
    const struct psi_protocol *protocol;
    psi_op op;
    const psi_set *set; /* NULL at a server with a database, and at a client that prepares */
    size_t server_size, client_size;
    const double *options; /* in the order of the protocol's table entry */
    uint8_t *matched;      /* the client's result: 0 or 1 for each of its items */
    psi_texts texts;       /* a label for each of them, if there are any; or a union's items */
    uint64_t count;        /* of the matches, in an operation that leaves `matched` zero */
    psi_arena *kept;       /* owns the result until the run has succeeded */
    psi_measures measures;
    bool weakness_permitted; /* by both parties */

    bool stored, stateful; /* whether the server has a database, and the client a state */
    bool preparing;        /* the client asks nothing, and its size is the slots that it wants */
    psi_sync_state sync;   /* all zero without a state */
    psi_db *db;            /* the server's three */
    psi_budget budget;
    psi_block client;
    psi_state *state; /* the client's, with its files as they were at the start */
    psi_view views[PSI_STATE_FILES];

    psi_phase phase;
    double phase_began;
    uint64_t bytes_before_phase;
    uint64_t expected_bytes;
} psi_run;

/* Charges the time and the traffic since the last call to the phase that is ending. */
void psi_enter(psi_run *run, psi_phase phase);
/* The client tells the server that everything arrived, and hangs up. A protocol does so before any
 * work whose time depends on the matches, which the time to the farewell would otherwise hint at.
 * The farewell is always the same byte, and no part of the rounds, since no result waits for it. */
PSI_MUST_USE psi_status psi_send_ack(psi_run *run, psi_error *err);
PSI_MUST_USE psi_status psi_receive_ack(psi_run *run, psi_error *err);

static inline size_t psi_items_asked(const psi_run *run) {
    return run->preparing ? 0 : run->client_size;
}

/* Adds a parameter to the record. */
void psi_measure(psi_measures *m, const char *name, double value);
static inline void psi_note(psi_run *run, const char *name, double value) {
    psi_measure(&run->measures, name, value);
}
/* 0 if there is none of that name. */
double psi_parameter(const psi_measures *m, const char *name);
void psi_note_word(psi_run *run, const char *name, const char *word);

/* out[i] = AES(item i) under the key, on all the party's threads. */
PSI_MUST_USE psi_status psi_encrypt_set(const psi_run *run, psi_block *out, const psi_block *key,
                                        psi_error *err);

#endif
