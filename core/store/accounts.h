/* What a database remembers of its clients: their budgets. */
#pragma once

#include "store/db.h"

typedef struct psi_budget {
    double items;   /* that one client may ask about; infinite if there is no budget */
    double seconds; /* after which a client starts afresh; may be infinite */
} psi_budget;

/* Both fail with PSI_ERR_PEER unless the client may ask about this many more. The second counts
 * them, on the disk. */
PSI_MUST_USE psi_status psi_db_check_budget(psi_db *db, uint64_t *left, psi_budget budget,
                                            psi_block client, uint64_t items, psi_error *err);
PSI_MUST_USE psi_status psi_db_charge(psi_db *db, psi_budget budget, psi_block client,
                                      uint64_t items, psi_error *err);
