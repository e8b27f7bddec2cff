#include "store/accounts.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"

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
