/* Back ends that observe a party, or that break its privacy. They let a test learn the values that
 * a protocol really used, and show that a check notices a leak. For one run at a time. */
#pragma once

#include "tests/two_party.h"

/* With any of these, a run still gives the right intersection. */
typedef enum flaw {
    SOUND = 0,
    ZERO_PRG = 1,      /* OT extension masks nothing */
    REWINDING_PRG = 2, /* every call starts its streams again */
    UNTAGGED_HASH = 4  /* the row hash skips its last four bytes */
} flaw;
void inject_flaws(two_party *d, unsigned flaws);

/* Blocks, in no order. */
typedef struct observations {
    buffer *keys, *ciphertexts, *streams;
    buffer *column_inputs; /* the first that each key encrypts, in a call of prg with several */
    buffer *hashed;        /* the first block of each hashed row */
    buffer
        *tweaks; /* the XOR of its others; or a garbled table's, beside a fingerprint of the key */
    psi_block delta;
} observations;

/* For one side at a time, after any flaw has been injected. */
const observations *spy_on(psi_arena *arena, side *s);
