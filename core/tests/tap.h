/* A stream over a socket that logs what a party writes, and can damage it. */
#pragma once

#include "net/wire.h"
#include "tests/fixtures.h"

/* Offsets count the log's bytes, and an offset or limit of 0 means none. */
typedef struct tap {
    size_t most;    /* bytes that one read or write may move */
    size_t cut_at;  /* the connection breaks when this many have been written */
    size_t flip_at; /* a byte of some payload, whose low bit is flipped */
    bool forbidden; /* any further use of the stream fails the test */

    buffer *log; /* without keep-alive frames, which depend on the clock */
    size_t next_frame;
    int socket;
} tap;

psi_stream tap_stream(tap *t);

/* Frame i's header, and where its payload starts. False past the last frame. */
bool frame_at(const tap *t, size_t i, psi_frame *frame, size_t *offset);
size_t frame_count(const tap *t);
span payload_of(const tap *t, size_t i);
/* The payloads of all frames from this one on, joined. */
span payloads_from(psi_arena *arena, const tap *t, size_t first);
