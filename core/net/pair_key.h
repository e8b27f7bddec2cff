/* A pair key: a secret that two parties share, in a file of one line. psi_keygen writes one. */
#pragma once

#include "psilab.h"

typedef struct psi_pair_key {
    uint8_t bytes[32];
} psi_pair_key;

/* The line may follow a byte-order mark, and have white space around it. */
bool psi_pair_key_parse_vartime(psi_pair_key *out, const char *text, size_t size);
PSI_MUST_USE psi_status psi_pair_key_read(psi_pair_key *out, const char *path, psi_error *err);
