/* What this machine can do at best, to hold a protocol's time against. */
#ifndef PSI_CLI_FLOOR_H
#define PSI_CLI_FLOOR_H

#include "base/error.h"

/* Bytes a second through loopback TCP, between two threads that do nothing else. */
PSI_MUST_USE psi_status measure_loopback(double *per_second, psi_error *err);

#endif
