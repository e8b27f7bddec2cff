/* Secrets that stores hold as they lie in memory, whatever the protocol makes of them. */
#pragma once

#include <stdint.h>

/* Unused bytes are zero. */
typedef struct psi_key_pair {
    uint8_t secret[1024], public[512];
} psi_key_pair;

/* Random, and for one precomputation alone. */
typedef struct psi_seed {
    uint8_t bytes[32];
} psi_seed;
