/* The thread that erases a served database's removed items when they are due. */
#pragma once

#include "session/config.h"

/* Starts it, unless this handle has one in this process. It looks at once, and psi_db_free waits
 * for what it is doing. */
PSI_MUST_USE psi_status psi_start_eraser(psi_db *db, const psi_config *cfg, psi_error *err);
