#include "store/accounts.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"

/* Clients abandon stocks without a word. One whose stock was forgotten prepares another. */
enum { MAX_STOCKS = 1 << 20 };

typedef struct entry {
    psi_block id;
    const psi_precomputation_record *supply;
} entry;

static psi_status put_supply(psi_ledger *ledger, void *context, psi_error *err) {
    const entry *e = context;
    if (e->supply->spent == e->supply->count)
        return psi_ledger_delete(ledger, PSI_DB_PRECOMPUTATIONS, e->id, err);
    return psi_ledger_put(ledger, PSI_DB_PRECOMPUTATIONS, e->id, e->supply, sizeof *e->supply, err);
}

/* Counting the stocks takes a pass over them, so only one new stock in a thousand does it. */
static psi_status add_supply(psi_ledger *ledger, void *context, psi_error *err) {
    const entry *e = context;
    PSI_TRY(put_supply(ledger, context, err));
    return e->id.lo % 1024 ? PSI_OK
                           : psi_ledger_forget(ledger, PSI_DB_PRECOMPUTATIONS, MAX_STOCKS, err);
}

psi_status psi_db_add_precomputation(psi_db *db, psi_block id,
                                     const psi_precomputation_record *supply, psi_error *err) {
    return psi_ledger_write(db->ledger, add_supply, &(entry){id, supply}, err);
}

static psi_status reserve(psi_ledger *ledger, void *context, psi_error *err) {
    const psi_reservation *r = context;
    PSI_SCRATCH(scratch);
    psi_precomputation_record *supply;
    uint64_t wanted = r->wanted;
    PSI_TRY(PSI_NEW(&scratch, supply, 1, err));
    for (size_t i = 0; i < PSI_MAX_PRECOMPUTATIONS; i++) {
        const psi_slot_usage *stock = &r->precomputations[i];
        r->ranges[i] = (psi_slot_range){stock->count, 0};
        if (stock->count == 0) continue;
        PSI_TRY(
            psi_ledger_get(ledger, supply, sizeof *supply, PSI_DB_PRECOMPUTATIONS, stock->id, err));
        if (supply->count != stock->count || !psi_same_block(supply->key_id, r->key_id) ||
            (r->checked && !supply->checked))
            continue;

        const uint64_t first = psi_min(psi_max(supply->spent, stock->spent), supply->count);
        r->ranges[i] = (psi_slot_range){first, psi_min(supply->count - first, wanted)};
        r->seeds[i] = supply->seed;
        wanted -= r->ranges[i].count;
        if (supply->spent == first + r->ranges[i].count) continue;
        supply->spent = first + r->ranges[i].count;
        PSI_TRY(put_supply(ledger, &(entry){stock->id, supply}, err));
    }
    return PSI_OK;
}

psi_status psi_db_reserve(psi_db *db, psi_reservation *r, psi_error *err) {
    return psi_ledger_write(db->ledger, reserve, r, err);
}

typedef struct bill {
    psi_budget budget;
    psi_block client;
    uint64_t items, left;
    struct {
        uint64_t spent;
        double began; /* by the calendar */
    } account;
} bill;

static psi_status afford(psi_ledger *ledger, void *context, psi_error *err) {
    bill *b = context;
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
    const bill *b = context;
    PSI_TRY(afford(ledger, context, err));
    return psi_ledger_put(ledger, PSI_DB_BUDGETS, b->client, &b->account, sizeof b->account, err);
}

psi_status psi_db_check_budget(psi_db *db, uint64_t *left, psi_budget budget, psi_block client,
                               uint64_t items, psi_error *err) {
    bill b = {.budget = budget, .client = client, .items = items, .left = UINT64_MAX};
    if (isfinite(budget.items)) PSI_TRY(psi_ledger_read(db->ledger, afford, &b, err));
    *left = b.left;
    return PSI_OK;
}

psi_status psi_db_charge(psi_db *db, psi_budget budget, psi_block client, uint64_t items,
                         psi_error *err) {
    bill b = {.budget = budget, .client = client, .items = items};
    return isfinite(budget.items) && items > 0 ? psi_ledger_write(db->ledger, charge, &b, err)
                                               : PSI_OK;
}
