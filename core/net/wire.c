#include "net/wire.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>

#include "base/bits.h"

enum { HEAD_SIZE = sizeof(psi_frame), MAX_STEPS = 1 << 16 };
static const psi_preamble our_preamble = {{'P', 'S', 'I', 'L', 'A', 'B'}, PSI_WIRE_VERSION};

void psi_wire_init(psi_wire *wire, psi_stream stream, const char *peer) {
    *wire = (psi_wire){.stream = stream, .peer = peer, .out.head.preamble = our_preamble};
}

static bool failed(const psi_wire *wire) { return wire->failure.status != PSI_OK; }
static bool would_block(void) { return errno == EAGAIN || errno == EINTR; }

static psi_message *oldest(psi_queue *queue) {
    return queue->completed < queue->posted ? &queue->slots[queue->completed % PSI_QUEUE_SIZE]
                                            : NULL;
}

static uint32_t next_length(const psi_message *message) {
    return (uint32_t)psi_min(message->size - message->done, PSI_MAX_FRAME);
}

static void advance(psi_frame_progress *transfer, psi_queue *queue, size_t bytes) {
    psi_message *message = transfer->message;
    transfer->left -= bytes;
    message->done += bytes;
    if (message == oldest(queue) && message->done == message->size) queue->completed++;
}

void psi_wire_describe_loss(const psi_wire *wire, int cause, psi_error *out) {
    /* A close reads the same whether a read or a write was the first to meet it. */
    if (cause != 0 && cause != EPIPE && cause != ECONNRESET)
        psi_describe(out, PSI_ERR_IO, "lost the connection to the %s: %s", wire->peer,
                     strerror(cause));
    else if (wire->bytes_read == 0)
        psi_describe(out, PSI_ERR_IO, "the %s closed the connection without a word", wire->peer);
    else
        psi_describe(out, PSI_ERR_IO, "the %s closed the connection %s", wire->peer,
                     wire->in.head_done > 0 ? "in the middle of a message, which is truncated"
                                            : "before the run was over");
}

void psi_wire_lost(psi_wire *wire, int cause) {
    if (!failed(wire)) psi_wire_describe_loss(wire, cause, &wire->failure);
}

/* ---- Reading ---- */

static void check_preamble(psi_wire *wire) {
    const psi_preamble *theirs = &wire->in.head.preamble;
    if (memcmp(theirs->magic, "\x16\x03", 2) == 0 || memcmp(theirs->magic, "\x15\x03", 2) == 0)
        psi_describe(&wire->failure, PSI_ERR_PEER,
                     "the %s uses TLS, and this side was given no --pair-key or tls- option",
                     wire->peer);
    else if (memcmp(theirs->magic, our_preamble.magic, sizeof theirs->magic) != 0)
        psi_describe(&wire->failure, PSI_ERR_PEER, "the %s does not speak psilab's protocol",
                     wire->peer);
    else if (theirs->version != PSI_WIRE_VERSION)
        psi_describe(&wire->failure, PSI_ERR_PEER,
                     "version mismatch: the %s speaks wire version %u and this program version %u",
                     wire->peer, theirs->version, PSI_WIRE_VERSION);
    wire->in = (psi_frame_progress){.greeted = true};
}

/* Finds where a frame's payload goes. Data that nobody has asked for yet stays in the stream,
 * unless we are only skimming for an abort frame. */
static void admit_frame(psi_wire *wire, bool skimming) {
    const psi_frame frame = wire->in.head.frame;
    const unsigned type = frame.type_and_flight & 0xff;
    if (type < PSI_FRAME_DATA || type > PSI_FRAME_ABORT) {
        psi_describe(&wire->failure, PSI_ERR_PEER, "the %s sent a message of unknown type %u",
                     wire->peer, type);
        return;
    }

    wire->queued = frame.type_and_flight == (PSI_FRAME_KEEP_ALIVE | 1 << 8);
    psi_message *message = &wire->notice_in;
    uint32_t least = 0;
    uint32_t most = type == PSI_FRAME_DATA    ? PSI_MAX_FRAME
                    : type == PSI_FRAME_ABORT ? PSI_MAX_REASON
                                              : 0;
    if (type != PSI_FRAME_DATA)
        *message = (psi_message){.bytes = wire->reason_in};
    else if (skimming)
        *message = (psi_message){0};
    else if ((message = oldest(&wire->inbox)))
        least = most = next_length(message);

    if (frame.length < least || frame.length > most) {
        psi_describe(&wire->failure, PSI_ERR_PEER,
                     "the %s sent %s message: %" PRIu32 " bytes where %s%" PRIu32 " were expected",
                     wire->peer, frame.length > most ? "an oversized" : "a truncated", frame.length,
                     least < most ? "at most " : "", most);
    } else if (message) {
        message->flight = frame.type_and_flight >> 8;
        wire->in.message = message;
        wire->in.left = frame.length;
    }
}

static void end_frame(psi_wire *wire) {
    if ((wire->in.head.frame.type_and_flight & 0xff) == PSI_FRAME_ABORT)
        psi_describe(&wire->failure, PSI_ERR_PEER, "the %s gave up: %s", wire->peer,
                     (const char *)wire->reason_in);
    wire->in = (psi_frame_progress){.greeted = true};
}

/* Returns how many bytes came. */
static size_t read_some(psi_wire *wire, void *out, size_t size) {
    const ssize_t got = wire->stream.read(wire->stream.context, out, size);
    if (got > 0) {
        wire->bytes_read += (size_t)got;
        return (size_t)got;
    }
    if (got == 0 || errno == ECONNRESET)
        wire->ended = true;
    else if (!would_block())
        psi_wire_lost(wire, errno);
    return 0;
}

static size_t read_payload(psi_wire *wire) {
    const psi_message *message = wire->in.message;
    uint8_t skipped[4096];
    const size_t got = message->bytes
                           ? read_some(wire, message->bytes + message->done, wire->in.left)
                           : read_some(wire, skipped, psi_min(wire->in.left, sizeof skipped));
    wire->payload_read += got;
    advance(&wire->in, &wire->inbox, got);
    return got;
}

/* Returns whether it is waiting for the stream. A flood of frames cannot keep it from returning. */
static bool pump_in(psi_wire *wire, bool skimming) {
    psi_frame_progress *in = &wire->in;
    for (size_t steps = 0; !failed(wire) && !wire->ended; steps++) {
        if (in->head_done < HEAD_SIZE) {
            if (steps >= MAX_STEPS) return true;
            const size_t got =
                read_some(wire, (uint8_t *)&in->head + in->head_done, HEAD_SIZE - in->head_done);
            if (got == 0) return true;
            in->head_done += got;
        } else if (!in->greeted) {
            check_preamble(wire);
        } else if (!in->message) {
            admit_frame(wire, skimming);
            if (!in->message) return false;
        } else if (in->left == 0) {
            end_frame(wire);
        } else if (read_payload(wire) == 0) {
            return true;
        }
    }
    return false;
}

/* ---- Writing ---- */

bool psi_wire_between_frames(const psi_wire *wire) {
    return wire->out.greeted && !wire->out.message;
}

static void start_frame(psi_wire *wire, psi_frame_type type, psi_message *message) {
    wire->out =
        (psi_frame_progress){.head.frame = {type | message->flight << 8, next_length(message)},
                             .message = message,
                             .left = next_length(message),
                             .greeted = true};
}

void psi_wire_notify(psi_wire *wire, psi_frame_type type, const char *text) {
    wire->notice_out = (psi_message){
        .bytes = (uint8_t *)text, .size = strnlen(text, PSI_MAX_REASON), .flight = wire->queuing};
    start_frame(wire, type, &wire->notice_out);
}

/* Returns whether it is waiting for the stream. After a failure, only a notice may still go. */
static bool pump_out(psi_wire *wire) {
    psi_frame_progress *out = &wire->out;
    while (!failed(wire) || out->message == &wire->notice_out) {
        if (psi_wire_between_frames(wire)) {
            psi_message *next = oldest(&wire->outbox);
            if (!next) return false;
            start_frame(wire, PSI_FRAME_DATA, next);
        }
        const struct iovec parts[] = {
            {(uint8_t *)&out->head + out->head_done, HEAD_SIZE - out->head_done},
            {out->message ? out->message->bytes + out->message->done : NULL, out->left}};
        const ssize_t put = wire->stream.write(wire->stream.context, parts, 2);
        if (put < 0 && would_block()) return true;
        if (put < 0) {
            /* A peer that gave up has said why, behind whatever else it had sent. */
            const int cause = errno;
            (void)pump_in(wire, true);
            if (oldest(&wire->outbox)) psi_wire_lost(wire, cause);
            wire->ended = true;
            return false;
        }
        const size_t of_head = psi_min((size_t)put, parts[0].iov_len);
        wire->bytes_written += (size_t)put;
        wire->payload_written += (size_t)put - of_head;
        out->head_done += of_head;
        if (out->message) advance(out, &wire->outbox, (size_t)put - of_head);
        if (out->head_done < HEAD_SIZE || out->left > 0) return true;
        *out = (psi_frame_progress){.greeted = true};
    }
    return false;
}

short psi_wire_pump(psi_wire *wire) {
    const bool writing = pump_out(wire);
    const bool reading = pump_in(wire, false);
    return (short)((writing ? POLLOUT : 0) | (reading ? POLLIN : 0));
}
