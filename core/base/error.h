/* Failing, and passing a failure on. */
#ifndef PSI_BASE_ERROR_H
#define PSI_BASE_ERROR_H

#include "psilab.h"

/* Control characters become '?', so a file name or a peer's words cannot drive a terminal. */
__attribute__((format(printf, 3, 4))) void psi_describe(psi_error *err, psi_status status,
                                                        const char *format, ...);

/* A macro, so that static analysis sees which status comes back. */
#define psi_fail(err, status, ...) (psi_describe(err, status, __VA_ARGS__), (psi_status)(status))

/* Returns early on failure. Arenas (memory.h) own every resource, so nothing is left to undo. */
#define PSI_TRY(call)                                                                              \
    do {                                                                                           \
        const psi_status tried = (call);                                                           \
        if (tried != PSI_OK) return tried;                                                         \
    } while (0)

#endif
