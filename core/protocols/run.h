/* One party's run of a protocol: what it is given, and what it measures. */
#ifndef PSI_PROTOCOLS_RUN_H
#define PSI_PROTOCOLS_RUN_H

#include "net/party.h"
#include "sets/set.h"

typedef enum psi_phase {
    PSI_BASE,   /* needs neither set */
    PSI_SETUP,  /* needs the server's */
    PSI_ONLINE, /* needs the client's */
    PSI_PHASES
} psi_phase;
extern const char *const psi_phase_names[PSI_PHASES];

enum { PSI_MAX_PARAMETERS = 16 };

/* Plain data, so that one process can hand it to another. */
typedef struct psi_measures {
    struct {
        double seconds;
        uint64_t bytes;
    } phases[PSI_PHASES];
    struct {
        char name[24];
        double value;
    } parameters[PSI_MAX_PARAMETERS];
    size_t parameter_count;

    double filter_rate;          /* the stated chance that a stranger passes; 0 without a filter */
    double false_positive_bound; /* on the chance of any false match in the whole run */
    uint32_t rounds;             /* one-way flights */
    uint64_t storage;            /* bytes that the party holds from one phase for a later one */
} psi_measures;

typedef struct psi_run {
    psi_party party;
    const psi_set *set;
    size_t server_size, client_size;
    const double *options; /* in the order of the protocol's table entry */
    uint8_t *matched;      /* the client's result: 0 or 1 for each of its items */
    psi_measures measures;

    psi_phase phase;
    double phase_began;
    uint64_t bytes_before_phase;
    uint64_t expected_bytes;
} psi_run;

/* Charges the time and the traffic since the last call to the phase that is ending. */
void psi_enter(psi_run *run, psi_phase phase);
/* The client tells the server that everything arrived, and hangs up. A protocol does so before it
 * looks for matches, whose number the time to the farewell would otherwise hint at. The farewell is
 * always the same byte, and no part of the rounds, since no result waits for it. */
PSI_MUST_USE psi_status psi_say_farewell(psi_run *run, psi_error *err);
PSI_MUST_USE psi_status psi_hear_farewell(psi_run *run, psi_error *err);

/* Adds a parameter to the record. */
void psi_note(psi_run *run, const char *name, double value);

/* out[i] = AES(item i) under the key, on all the party's threads. */
PSI_MUST_USE psi_status psi_encrypt_set(const psi_run *run, psi_block *out, const psi_block *key,
                                        psi_error *err);

#endif
