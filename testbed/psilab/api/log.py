"""A server's failures, on their way to the logger `psilab`."""

import logging
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from psilab.api.native import OutcomeFunction

BUFFERED = 10_000
CLOSING_SECONDS = 1.0


class _Log:
    """A handler may block, as on an unread standard error, and so has a thread of its own. Entries
    that find the buffer full are counted and dropped."""

    def __init__(self) -> None:
        self._entries: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._dropped = 0
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def _write(self) -> None:
        while entry := self._entries.get():
            logging.getLogger("psilab").warning("%s", entry)

    def _put(self, peer: str, text: str) -> None:
        self._entries.put(f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} {peer} {text}")

    def _put_dropped(self) -> None:
        if self._dropped:
            self._put("-", f"dropped {self._dropped} entries, as the logger did not keep up")
            self._dropped = 0

    def report(self, _context: object, peer: bytes, _result: object, failure: Any) -> None:
        if failure and self._entries.qsize() >= BUFFERED:
            self._dropped += 1
        elif failure:
            self._put_dropped()
            self._put(peer.decode(), f"failed: {failure.contents.message.decode()}")

    def close(self) -> None:
        self._put_dropped()
        self._entries.put(None)
        self._writer.join(CLOSING_SECONDS)


@contextmanager
def logging_failures() -> Iterator[object]:
    """Gives a psi_outcome_fn, for a server that ends within the block."""
    log = _Log()
    try:
        yield OutcomeFunction(log.report)
    finally:
        log.close()
