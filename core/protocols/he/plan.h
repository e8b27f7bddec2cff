/* The parameters of a run of Cong et al. 2021. The server chooses them, and the client checks them.
 *
 * An item is `parts` residues, in as many slots. So a plaintext holds a bundle of n / parts bins,
 * and bin b has the slots b, b + n / parts, and so on. The server's items in a bin are split into
 * partitions. For each slot and partition it has a polynomial whose roots are their parts, and one
 * more for each fragment of their labels. */
#pragma once

#include "bfv/bfv.h"

enum {
    PSI_MAX_PARTS = 8,
    PSI_MAX_SOURCES = 64,
    PSI_MAX_POWERS = 512,
    PSI_MAX_PARTITION_SIZE = 8192,
    PSI_MAX_PARTITIONS = 1 << 20
};

/* Sent and stored as it lies in memory. */
typedef struct psi_he_plan {
    psi_bfv_params params;
    uint32_t functions; /* of the cuckoo table: 3, or 1 for one item at a time */
    uint32_t parts, bundles, partitions, partition_size;
    uint32_t low_degree; /* Paterson-Stockmeyer's L - 1, or the partitions' size without it */
    uint32_t labeled, label_size;
    uint16_t
        sources[PSI_MAX_SOURCES]; /* the powers that the client sends, rising, and then zeros */
    uint64_t items;               /* the server's */
    psi_block salt;               /* public: the key that gives an item's bins and parts */
} psi_he_plan;

static inline uint32_t psi_bundle_bins(const psi_he_plan *p) { return p->params.degree / p->parts; }

/* Each function has a table of its own. They lie end to end over the bundles. */
static inline uint32_t psi_table_bins(const psi_he_plan *p) {
    return (uint32_t)((uint64_t)p->bundles * psi_bundle_bins(p) / p->functions);
}

size_t psi_he_sources(const psi_he_plan *p);
/* The match polynomial, and those of the labels, in one partition. */
size_t psi_he_polynomials(const psi_he_plan *p);
/* How many items the cuckoo table takes. A client with more asks in several batches. */
uint64_t psi_he_capacity(const psi_he_plan *p);
/* The bytes of one bundle: in a query, in its replies and in the server's table. */
uint64_t psi_he_query_size(const psi_he_plan *p);
uint64_t psi_he_replies_size(const psi_he_plan *p);
uint64_t psi_he_bundle_size(const psi_he_plan *p);

/* Whether a party can follow it, within psi_secure_bits. It is the same on every machine. */
bool psi_he_plan_valid(const psi_he_plan *p);
/* On the chance that any of so many items matches falsely. */
double psi_he_false_positive_bound(const psi_he_plan *p, uint64_t client_items);

/* ---- The powers of the query ---- */

/* How the powers 1 to `count` of some x follow from the sources. The low powers have x = y, and the
 * high ones x = y^L. */
typedef struct psi_power_dag {
    size_t count;
    uint16_t factor[PSI_MAX_POWERS + 1]; /* x^i = x^factor x^(i - factor), or 0 for a source */
    uint8_t depth[PSI_MAX_POWERS + 1];
    unsigned deepest;
} psi_power_dag;
/* Gives each power its least depth. False if the plan's sources are no basis for the two. */
bool psi_he_power_dags(psi_power_dag out[2], const psi_he_plan *p);

/* ---- Noise ---- */

/* How many times a result's noise could double before a reply has any chance above 2^-40 of being
 * refused. depths are of the low and the high powers. */
double psi_he_noise_margin(const psi_he_plan *p, const unsigned depths[2]);
/* The client refuses a reply with this much. It decrypts rightly up to 1/2. */
#define PSI_MAX_NOISE 0.25

/* ---- Choosing ---- */

typedef enum psi_tuning { PSI_FOR_TIME, PSI_FOR_TRAFFIC } psi_tuning;
extern const char *const psi_he_named_sets[]; /* "auto" first, and up to a NULL */

typedef struct psi_he_requirements {
    uint64_t items;       /* that the table must hold */
    uint64_t query_size;  /* in one batch */
    uint64_t max_queried; /* in one run, for which the false-positive bound must hold */
    bool labeled;
    uint32_t label_size;
    psi_tuning tuning;
    size_t named; /* its index among the named sets */
} psi_he_requirements;

/* Leaves the items and the salt zero. */
PSI_MUST_USE psi_status psi_he_choose_plan(psi_he_plan *out,
                                           const psi_he_requirements *requirements, psi_error *err);
/* All of a named set but its labels and partitions. */
void psi_he_named_plan(psi_he_plan *out, size_t named);

/* Postage-stamp bases: every exponent up to `reach` is a sum of at most 2^depth of `powers`. */
typedef struct psi_power_basis {
    uint16_t depth, reach, count, powers[20];
} psi_power_basis;
extern const psi_power_basis psi_power_bases[]; /* by depth and reach, up to a count of 0 */
