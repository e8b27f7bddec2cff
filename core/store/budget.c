#include "store/budget.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <search.h>

#include "base/clock.h"

enum { ITEMS, RUNS, ACCOUNTS };

static double limit_of(const psi_charge *c, size_t i) {
    return i == ITEMS ? c->budget.items : c->budget.runs;
}

static uint64_t amount_of(const psi_charge *c, size_t i) {
    return !isfinite(limit_of(c, i)) ? 0 : i == ITEMS ? c->items : c->runs;
}

static psi_block key_of(const psi_charge *c, size_t i) {
    const psi_block name = c->client.name;
    return i == ITEMS ? name : (psi_block){~name.lo, ~name.hi};
}

/* ---- A set's accounts, in a tree of tsearch ---- */

typedef struct node {
    psi_block key;
    psi_account account;
} node;

static pthread_mutex_t sets_lock = PTHREAD_MUTEX_INITIALIZER;

static int compare_keys(const void *a, const void *b) { return memcmp(a, b, sizeof(psi_block)); }
static void leave_to_arena(void *unused) { (void)unused; }
static void free_tree(void *set) { tdestroy(((psi_set *)set)->accounts, leave_to_arena); }

static psi_status find_in_set(psi_account **out, psi_set *set, psi_block key, psi_error *err) {
    node **found = tfind(&key, &set->accounts, compare_keys);
    if (!found) {
        node *fresh;
        PSI_TRY(PSI_NEW(&set->arena, fresh, 1, err));
        fresh->key = key;
        const bool first = !set->accounts;
        found = tsearch(fresh, &set->accounts, compare_keys);
        if (!found) return psi_fail(err, PSI_ERR_MEMORY, "out of memory");
        if (first && psi_defer(&set->arena, free_tree, set, err) != PSI_OK) {
            set->accounts = NULL;
            return PSI_ERR_MEMORY;
        }
    }
    *out = &(*found)->account;
    return PSI_OK;
}

/* ---- Changing a client's accounts in one step, wherever they are ---- */

typedef struct update {
    psi_charge *charge;
    psi_status (*change)(psi_charge *c, psi_account *account, size_t i, psi_error *err);
} update;

static psi_status update_set(const update *u, psi_error *err) {
    psi_account *kept[ACCOUNTS];
    psi_account changed[ACCOUNTS];
    for (size_t i = ACCOUNTS; i-- > 0;) {
        PSI_TRY(find_in_set(&kept[i], (psi_set *)u->charge->set, key_of(u->charge, i), err));
        changed[i] = *kept[i];
        PSI_TRY(u->change(u->charge, &changed[i], i, err));
    }
    for (size_t i = 0; i < ACCOUNTS; i++) *kept[i] = changed[i];
    return PSI_OK;
}

static psi_status update_ledger(psi_ledger *ledger, void *context, psi_error *err) {
    const update *u = context;
    for (size_t i = ACCOUNTS; i-- > 0;) {
        const psi_block key = key_of(u->charge, i);
        psi_account account;
        PSI_TRY(psi_ledger_get(ledger, &account, sizeof account, PSI_DB_BUDGETS, key, err));
        PSI_TRY(u->change(u->charge, &account, i, err));
        if (amount_of(u->charge, i) > 0)
            PSI_TRY(psi_ledger_put(ledger, PSI_DB_BUDGETS, key, &account, sizeof account, err));
    }
    return PSI_OK;
}

static psi_status apply(update u, psi_error *err) {
    const psi_charge *c = u.charge;
    if (!psi_budget_limits(c->budget)) return PSI_OK;
    if (c->db) {
        const bool writes = amount_of(c, ITEMS) > 0 || amount_of(c, RUNS) > 0;
        return (writes ? psi_ledger_write : psi_ledger_read)(c->db->ledger, update_ledger, &u, err);
    }
    (void)pthread_mutex_lock(&sets_lock);
    const psi_status status = update_set(&u, err);
    (void)pthread_mutex_unlock(&sets_lock);
    return status;
}

/* ---- Charges ---- */

/* One that began in the future did so by a wrong clock. A small step back is no such thing. */
static bool period_is_over(double began, double seconds, double now) {
    return isfinite(seconds) && (now >= began + seconds || began > now + fmin(seconds, 60));
}

static psi_status refuse(const psi_charge *c, size_t i, uint64_t left, psi_error *err) {
    const char *sharing =
        c->client.of_signer ? ", which it shares with its signer; see --budget-per-subject" : "";
    if (i == RUNS)
        return psi_fail(err, PSI_ERR_PEER,
                        "over the query budget: the client has no run left of the server's "
                        "--runs %.0f%s",
                        c->budget.runs,
                        psi_is_anonymous(c->client) ? ", which all anonymous clients share"
                                                    : sharing);
    return psi_fail(err, PSI_ERR_PEER,
                    "over the query budget: the client asks about %" PRIu64
                    " items, and has %" PRIu64 " of %.0f left of the server's --budget%s",
                    c->items, left, c->budget.items, sharing);
}

static uint64_t left_of(psi_account account, double limit) {
    return isfinite(limit) ? (uint64_t)limit - psi_min(account.spent, (uint64_t)limit) : UINT64_MAX;
}

static psi_status spend(psi_charge *c, psi_account *account, size_t i, psi_error *err) {
    const double now = psi_calendar();
    if (account->spent == 0 || period_is_over(account->began, c->budget.seconds, now))
        *account = (psi_account){0, now};
    const uint64_t left = left_of(*account, limit_of(c, i));
    if (amount_of(c, i) > left) return refuse(c, i, left, err);
    account->spent += amount_of(c, i);
    c->after[i] = *account;
    return PSI_OK;
}

static psi_status give_back(psi_charge *c, psi_account *account, size_t i, psi_error *err) {
    (void)err;
    if (account->began == c->after[i].began)
        account->spent -= psi_min(account->spent, amount_of(c, i));
    return PSI_OK;
}

psi_status psi_charge_client(psi_charge *c, psi_error *err) {
    return apply((update){c, spend}, err);
}

psi_status psi_refund_client(psi_charge *c, psi_error *err) {
    return apply((update){c, give_back}, err);
}

uint64_t psi_items_left(const psi_charge *c) { return left_of(c->after[ITEMS], c->budget.items); }
