/* Failing, and passing a failure on: psilab.h has psi_fail and PSI_TRY. Arenas (memory.h) own every
 * resource, so an early return leaves nothing to undo. */
#ifndef PSI_BASE_ERROR_H
#define PSI_BASE_ERROR_H

#include "psilab.h"

#endif
