/* The first message each way: a nonce, and a bounded list of names and values. */
#pragma once

#include "psilab.h"

/* Sent as it lies in memory. Each entry is NAME=VALUE in visible ASCII, and a NUL. NULs fill the
 * rest, at least one. No name stands twice. */
typedef struct psi_hello {
    uint8_t nonce[32];
    char list[480];
} psi_hello;

/* Fails if the entry does not fit. */
PSI_MUST_USE psi_status psi_hello_put(psi_hello *hello, const char *name, const char *value,
                                      psi_error *err);
/* The functions below need a hello that has passed this. */
bool psi_hello_is_sound(const psi_hello *hello);

/* The value, or an empty text if there is no such name. */
const char *psi_hello_get(const psi_hello *hello, const char *name);
/* The entry after this one, or after NULL the first. NULL past the last. */
const char *psi_hello_next(const psi_hello *hello, const char *entry);
