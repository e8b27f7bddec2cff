/* The wire format, and the part of a channel that moves frames without ever blocking.
 *
 * Each direction opens with a psi_preamble and then carries frames: a psi_frame and its payload. A
 * message is cut into frames of PSI_MAX_FRAME bytes and one for the rest. The receiver knows every
 * message's length beforehand, so a peer's length is only ever compared, never used to allocate. */
#pragma once

#include "net/stream.h"
#include "psilab.h"

enum { PSI_WIRE_VERSION = 3, PSI_MAX_FRAME = 1 << 20, PSI_MAX_REASON = 200, PSI_QUEUE_SIZE = 16 };

/* No version may change these eight bytes' meaning. */
typedef struct psi_preamble {
    char magic[6]; /* "PSILAB" */
    uint16_t version;
} psi_preamble;

typedef enum psi_frame_type {
    PSI_FRAME_DATA = 1,
    PSI_FRAME_KEEP_ALIVE = 2, /* no payload; its flight is 1 while a client waits for a place */
    PSI_FRAME_ABORT = 3       /* up to PSI_MAX_REASON bytes of text */
} psi_frame_type;

typedef struct psi_frame {
    uint32_t type_and_flight; /* the type in the low 8 bits, the message's flight above them */
    uint32_t length;
} psi_frame;

typedef struct psi_message {
    uint8_t *bytes;
    size_t size, done;
    uint32_t flight; /* one more than the greatest that its sender had received */
} psi_message;

/* Message i is in slot i % PSI_QUEUE_SIZE. */
typedef struct psi_queue {
    psi_message slots[PSI_QUEUE_SIZE];
    uint64_t posted, completed;
} psi_queue;

/* The frame that is passing in one direction. */
typedef struct psi_frame_progress {
    union {
        psi_preamble preamble;
        psi_frame frame;
    } head;
    size_t head_done;
    psi_message *message; /* whose bytes follow the head, if any do */
    size_t left;
    bool greeted; /* the preamble has passed */
} psi_frame_progress;

typedef struct psi_wire {
    psi_stream stream;
    const char *peer; /* "server" or "client" */
    psi_queue outbox, inbox;
    psi_frame_progress out, in;
    psi_message notice_out, notice_in; /* the payloads of keep-alive and abort frames */
    uint8_t reason_in[PSI_MAX_REASON + 1];
    uint64_t bytes_written, bytes_read, payload_read, payload_written;
    bool queuing,
        queued;        /* our keep-alives say that the peer waits for a place; its last said so */
    bool ended;        /* the peer has closed, which fails only what still needs it */
    psi_error failure; /* the first cause, kept */
} psi_wire;

void psi_wire_init(psi_wire *wire, psi_stream stream, const char *peer);
/* Moves what can move now, and returns the poll events that would let more move. */
short psi_wire_pump(psi_wire *wire);
/* Whether no frame is partly written. */
bool psi_wire_between_frames(const psi_wire *wire);
/* Starts a keep-alive or abort frame, between frames. The text must outlive the wire. */
void psi_wire_notify(psi_wire *wire, psi_frame_type type, const char *text);
/* Says that the peer went away, with errno or 0 as the cause. */
void psi_wire_describe_loss(const psi_wire *wire, int cause, psi_error *out);
/* Fails the wire with that. */
void psi_wire_lost(psi_wire *wire, int cause);
