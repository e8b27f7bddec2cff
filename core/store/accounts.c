#include "store/accounts.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"

/* Clients abandon precomputations without a word. One whose precomputation was forgotten prepares
 * another. */
enum { MAX_RECORDS = 1 << 20 };

typedef struct entry {
    psi_block id;
    const psi_precomputation_record *record;
} entry;

static psi_status put_record(psi_ledger *ledger, void *context, psi_error *err) {
    const entry *e = context;
    if (e->record->spent == e->record->count)
        return psi_ledger_delete(ledger, PSI_DB_PRECOMPUTATIONS, e->id, err);
    return psi_ledger_put(ledger, PSI_DB_PRECOMPUTATIONS, e->id, e->record, sizeof *e->record, err);
}

/* Counting the precomputations takes a pass over them, so only one new precomputation in a thousand
 * does it. */
static psi_status add_record(psi_ledger *ledger, void *context, psi_error *err) {
    const entry *e = context;
    PSI_TRY(put_record(ledger, context, err));
    return e->id.lo % 1024 ? PSI_OK
                           : psi_ledger_forget(ledger, PSI_DB_PRECOMPUTATIONS, MAX_RECORDS, err);
}

psi_status psi_db_add_precomputation(psi_db *db, psi_block id,
                                     const psi_precomputation_record *record, psi_error *err) {
    return psi_ledger_write(db->ledger, add_record, &(entry){id, record}, err);
}

static psi_status reserve(psi_ledger *ledger, void *context, psi_error *err) {
    const psi_reservation *r = context;
    PSI_SCRATCH(scratch);
    psi_precomputation_record *record;
    uint64_t wanted = r->wanted;
    PSI_TRY(PSI_NEW(&scratch, record, 1, err));
    for (size_t i = 0; i < PSI_MAX_PRECOMPUTATIONS; i++) {
        const psi_slot_usage *usage = &r->precomputations[i];
        r->ranges[i] = (psi_slot_range){usage->count, 0};
        if (usage->count == 0) continue;
        PSI_TRY(
            psi_ledger_get(ledger, record, sizeof *record, PSI_DB_PRECOMPUTATIONS, usage->id, err));
        if (record->count != usage->count || !psi_same_block(record->key_id, r->key_id) ||
            (r->checked && !record->checked))
            continue;

        const uint64_t first = psi_min(psi_max(record->spent, usage->spent), record->count);
        r->ranges[i] = (psi_slot_range){first, psi_min(record->count - first, wanted)};
        r->seeds[i] = record->seed;
        wanted -= r->ranges[i].count;
        if (record->spent == first + r->ranges[i].count) continue;
        record->spent = first + r->ranges[i].count;
        PSI_TRY(put_record(ledger, &(entry){usage->id, record}, err));
    }
    return PSI_OK;
}

psi_status psi_db_reserve(psi_db *db, psi_reservation *r, psi_error *err) {
    return psi_ledger_write(db->ledger, reserve, r, err);
}

typedef struct charge_job {
    psi_budget budget;
    psi_block client;
    uint64_t items, left;
    struct {
        uint64_t spent;
        double began; /* by the calendar */
    } account;
} charge_job;

static psi_status check_budget(psi_ledger *ledger, void *context, psi_error *err) {
    charge_job *b = context;
    const double now = psi_clock(CLOCK_REALTIME);
    PSI_TRY(psi_ledger_get(ledger, &b->account, sizeof b->account, PSI_DB_BUDGETS, b->client, err));
    if (b->account.spent == 0 || now >= b->account.began + b->budget.seconds) {
        b->account.spent = 0;
        b->account.began = now;
    }
    const uint64_t all = (uint64_t)b->budget.items;
    const uint64_t left = all - psi_min(b->account.spent, all);
    if (b->items > left)
        return psi_fail(err, PSI_ERR_PEER,
                        "over the query budget: the client asks about %" PRIu64
                        " items, and has %" PRIu64 " of %" PRIu64 " left",
                        b->items, left, all);
    b->account.spent += b->items;
    b->left = left - b->items;
    return PSI_OK;
}

static psi_status charge(psi_ledger *ledger, void *context, psi_error *err) {
    const charge_job *b = context;
    PSI_TRY(check_budget(ledger, context, err));
    return psi_ledger_put(ledger, PSI_DB_BUDGETS, b->client, &b->account, sizeof b->account, err);
}

psi_status psi_db_check_budget(psi_db *db, uint64_t *left, psi_budget budget, psi_block client,
                               uint64_t items, psi_error *err) {
    charge_job b = {.budget = budget, .client = client, .items = items, .left = UINT64_MAX};
    if (isfinite(budget.items)) PSI_TRY(psi_ledger_read(db->ledger, check_budget, &b, err));
    *left = b.left;
    return PSI_OK;
}

psi_status psi_db_charge(psi_db *db, psi_budget budget, psi_block client, uint64_t items,
                         psi_error *err) {
    charge_job b = {.budget = budget, .client = client, .items = items};
    return isfinite(budget.items) && items > 0 ? psi_ledger_write(db->ledger, charge, &b, err)
                                               : PSI_OK;
}
