"""Watching the wire for a slot that serves twice. oprf_filter.h gives the layouts."""

import struct
from collections import Counter
from contextlib import contextmanager

from peers import DATA, HEAD, proxy

SYNC_STATE = struct.Struct("<48x" + "16s16x" * 8)  # the name of each precomputation
RANGE = struct.Struct("<QQ")
SYNC, REQUEST, RANGES = 2, 3, 3  # among the client's frames, and among the server's


def payload(frames, index):
    return frames[index][HEAD.size :] if index < len(frames) and frames[index][0] == DATA else b""


class Watch:
    def __init__(self, db):
        self.db = db
        self.slots = Counter()  # that the server reserved
        self.masked = Counter()  # each 16 bytes that a client sent through a prepared slot
        self.frames = None  # of the last run

    @contextmanager
    def run(self, fault=None):
        """Yields the address for one client."""
        with proxy(self.db.address, fault) as (address, frames):
            yield address
        if not isinstance(frames.exception(), OSError):  # or else the client never came
            self.frames = frames.result()
            self.note(**self.frames)

    def note(self, client, server):
        if not (ranges := list(RANGE.iter_unpack(payload(server, RANGES)[: 8 * RANGE.size]))):
            return
        precomputations = SYNC_STATE.unpack_from(payload(client, SYNC))
        for precomputation, (first, count) in zip(precomputations, ranges, strict=True):
            self.slots.update((precomputation, slot) for slot in range(first, first + count))
        if any(count for _, count in ranges):
            request = payload(client, REQUEST)
            self.masked.update(request[at : at + 16] for at in range(0, len(request), 16))

    def uses(self):
        """The most that any slot was reserved, and that any masked item was sent."""
        return max(self.slots.values()), max(self.masked.values())
