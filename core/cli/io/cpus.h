/* Pinning to cores, as big and little ones differ. */
#pragma once

#include "psilab.h"

/* Confines this process to a list such as "4" or "0,4-7". Fails unless it gets every one. */
PSI_MUST_USE psi_status pin_to_cpus(const char *list, psi_error *err);
