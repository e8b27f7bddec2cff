/* PSI from an oblivious PRF and a filter: the flow that Kiss, Liu, Schneider, Asokan and Pinkas
 * 2017 give their four protocols. The server learns the size of the client's set; the client, the
 * intersection and the server's size.
 *
 *     grant    the server says which edition it has, and which prepared slots the run may spend
 *     setup    it sends a filter of its items' tags, or
 *     update   only what has changed, to a client that kept an earlier one
 *     base     the parties prepare a slot for each item that has none, if the PRF needs slots
 *     online   the client gets its items' tags, hangs up, and looks them up
 *
 * Base and online alternate in batches. `psi prepare` stops after base, and keeps the slots. Except
 * with RSA, the client's messages run a batch ahead, so that the link does not idle. */
#ifndef PSI_PROTOCOLS_OPRF_FILTER_OPRF_FILTER_H
#define PSI_PROTOCOLS_OPRF_FILTER_OPRF_FILTER_H

#include "protocols/oprf_filter/storage.h"

PSI_MUST_USE psi_status psi_flow_serve(psi_run *run, psi_error *err);
PSI_MUST_USE psi_status psi_flow_query(psi_run *run, psi_error *err);
uint64_t psi_flow_memory(const psi_case *c, psi_role role);
psi_payload psi_flow_traffic(const psi_case *c);
void psi_flow_summarize(FILE *file, const psi_case *c, const psi_measures *m, psi_role role);

/* ---- A protocol's entry ---- */

/* Sets the PRF, and whether it holds against a malicious client, by the protocol's options. */
typedef struct psi_oprf_choice {
    psi_oprf_side (*choose)(const double *options);
} psi_oprf_choice;

/* Its options open with these. */
enum { PSI_FPR, PSI_FILTER, PSI_BATCH, PSI_OWN_OPTIONS };
extern const char *const psi_filter_names[], *const psi_adversary_names[];

/* clang-format off */
#define PSI_FLOW_OPTIONS(batch) \
    {.name = "fpr", .help = "false-positive rate for each client item", .preset = 1e-9, \
     .range = {1e-24, 0.5, false}, .fixed = true}, \
    {.name = "filter", .help = "the kind of filter that the client gets", \
     .choices = psi_filter_names, .fixed = true}, \
    {.name = "batch", .help = "client items in one round trip", .preset = (batch), \
     .range = {1, 65536, true}}
#define PSI_GROUP_OPTION(names) \
    {.name = "group", .help = "the curve, or the paper's 2,048-bit group", \
     .choices = (names), .fixed = true}
#define PSI_ADVERSARY_OPTION \
    {.name = "adversary", .help = "the client that the server guards its key against", \
     .choices = psi_adversary_names}

#define PSI_GUARDED_ADVERSARY "semi-honest, or with --adversary malicious a malicious client"

#define PSI_FLOW_ROLES \
    .serve = psi_flow_serve, .query = psi_flow_query, .memory = psi_flow_memory, \
    .traffic = psi_flow_traffic
#define PSI_FLOW_FAMILY(choose) \
    .family = &(const psi_oprf_choice){choose}, .storage = &psi_oprf_filter_storage, \
    .summarize = psi_flow_summarize
/* clang-format on */

/* ---- What the two roles share ---- */

/* Sent as it lies in memory. The legs follow it if the client has a state, and the key's public
 * part if the publication is whole. */
typedef struct psi_setup_header {
    psi_db_version version; /* all zero without a database */
    uint64_t items;
    uint64_t whole, added, removed; /* the whole publication follows, or else this many values */
    uint64_t budget_left;           /* after this run; UINT64_MAX if there is none */
} psi_setup_header;

typedef struct psi_oprf_filter {
    psi_run *run;
    psi_encoder encoder;
    psi_setup_header setup;
    psi_slot_range ranges[PSI_MAX_PRECOMPUTATIONS];
    psi_publication publication;
    uint64_t fresh; /* items, or slots for later, that the legs do not cover */
    uint64_t begun; /* items whose queries have gone ahead */
} psi_oprf_filter;

/* What is posted from the flow lasts as long as the channel. */
PSI_MUST_USE psi_status psi_flow_new(psi_oprf_filter **out, psi_run *run, psi_error *err);
/* Draws the conclusions from the grant and the legs, for the flow and for the record. */
void psi_flow_plan(psi_oprf_filter *f);
/* The setup of a server that has no database. */
PSI_MUST_USE psi_status psi_flow_send_set(psi_oprf_filter *f, psi_error *err);

static inline size_t psi_next_batch(const psi_oprf_filter *f, uint64_t done, uint64_t all) {
    return (size_t)psi_min(all - done, f->encoder.side.batch);
}

/* What one role does with the client's messages ahead of time: it posts them, or expects them.
 * `done` counts the slots before the batch. */
typedef struct psi_lookahead {
    psi_status (*order)(const psi_oprf_side *side, size_t n, psi_error *err);
    psi_status (*requests)(void *context, uint64_t done, size_t n, psi_error *err);
    void *context;
} psi_lookahead;

/* Call these as a batch begins: one from a leg, or a fresh one whose order has been checked. */
PSI_MUST_USE psi_status psi_look_ahead_in_leg(psi_oprf_filter *f, psi_lookahead role, uint64_t done,
                                              uint64_t all, psi_error *err);
PSI_MUST_USE psi_status psi_look_ahead(psi_oprf_filter *f, psi_lookahead role, uint64_t done,
                                       psi_error *err);

/* For a PRF without slots. The server passes no items. Call the first before the grant, and the
 * second as each batch begins. */
PSI_MUST_USE psi_status psi_query_at_once(psi_oprf_filter *f, const psi_block *items,
                                          psi_error *err);
PSI_MUST_USE psi_status psi_query_ahead(psi_oprf_filter *f, const psi_block *items, uint64_t done,
                                        psi_error *err);

#endif
