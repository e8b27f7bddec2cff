"""Connections to a server of ours that hold on, and get nowhere."""

import resource
import threading
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, islice, repeat

from peers import KEEP_ALIVE, connect, frame, frames_from, mock_peer, preamble

KINDS = ["idle", "keep-alives", "trickle", "hello", "hello and keep-alives"]


def hello_of(psi, party, sets, *args):
    """The preamble and the hello that a real party sends."""
    with mock_peer(psi, party, sets, *args) as (_, sock):
        return b"".join(islice((f for f in frames_from(sock) if f[0] != KEEP_ALIVE), 2))


def pieces_of(kind, hello):
    """What such a connection sends at once, and then every tenth of a second."""
    keep_alives = repeat(frame(KEEP_ALIVE))
    return {
        "idle": repeat(b""),
        "keep-alives": chain([preamble()], keep_alives),
        "trickle": chain([hello[:16]], (bytes([byte]) for byte in hello[16:-1]), repeat(b"")),
        "hello": chain([hello], repeat(b"")),
        "hello and keep-alives": chain([hello], keep_alives),
    }[kind]


@contextmanager
def stalling(sockets, kind, hello):
    pieces, done = pieces_of(kind, hello), threading.Event()

    def send_next():
        if piece := next(pieces):
            for sock in sockets:
                with suppress(OSError):
                    sock.send(piece)

    def go_on():
        while not done.wait(0.1):
            send_next()

    send_next()
    sender = threading.Thread(target=go_on)
    sender.start()
    try:
        yield
    finally:
        done.set()
        sender.join()


@contextmanager
def crowd(address, count, kind, hello):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as stack:
        sockets = [stack.enter_context(connect(address)) for _ in range(count)]
        with stalling(sockets, kind, hello):
            yield sockets
