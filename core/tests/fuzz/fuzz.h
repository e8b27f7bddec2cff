/* What the fuzzers share. Each NAME_fuzz.c defines the first two functions. */
#pragma once

#include "tests/fixtures.h"

/* What is left of the fuzzer's bytes. Past their end it gives zeros. */
typedef struct input {
    const uint8_t *bytes;
    size_t left;
} input;

/* Makes the first inputs, and passes each to keep_seed. */
void sow(psi_arena *arena);
void fuzz(psi_arena *arena, input in);

void keep_seed(const buffer *seed);
void put_number(buffer *seed, uint64_t number, size_t size);
uint64_t take_number(input *in, size_t size);
span take_bytes(input *in, size_t most);
/* Up to a NUL, in memory of just that size. */
char *take_text(psi_arena *arena, input *in);

/* An edit is an offset, a length and that many bytes, to be laid over something long and real. An
 * input thus stays short, and what it leaves alone stays valid. */
typedef struct edit {
    size_t offset;
    span bytes;
} edit;
/* The edit that changes nothing, and shows the fuzzer a stretch of the original. */
void put_edit(buffer *seed, span original, size_t offset, size_t most);
edit take_edit(input *in);
void apply_edit(edit e, uint8_t *bytes, size_t size);

/* Requires that a failure is described, in one line that is safe to print. */
void check_outcome(psi_status status, const psi_error *err);
