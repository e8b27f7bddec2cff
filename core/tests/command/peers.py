"""Stand-ins for a peer and for the network, all on loopback. net/wire.h gives the format."""

import socket
import struct
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from command import PATIENCE

VERSION = 3
DATA, KEEP_ALIVE, ABORT = 1, 2, 3
HEAD = struct.Struct("<II")  # type and flight, then the payload's length
OTHER = {"server": "client", "client": "server"}


def preamble(version=VERSION):
    return b"PSILAB" + struct.pack("<H", version)


def frame(kind, payload=b"", length=None):
    return HEAD.pack(kind, len(payload) if length is None else length) + payload


def address_of(sock):
    return "{}:{}".format(*sock.getsockname())


def listen():
    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(PATIENCE)
    return listener


def connect(address):
    return socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2])))


@contextmanager
def closed_port():
    """An address that refuses connections. It stays bound, so that no other test is given it."""
    with socket.socket() as sock:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        sock.bind(("127.0.0.1", 0))
        yield address_of(sock)


@contextmanager
def mock_peer(psi, victim, sets, *args):
    """Starts a real party, and yields it with a socket that stands for its peer."""
    if victim == "server":
        with psi.serve(sets, "--once", *args) as party, connect(party.address) as sock:
            yield party, sock
    else:
        with listen() as listener:
            query = ["query", "--set", sets.client, "--connect", address_of(listener), *args]
            with psi.start(*query) as party, listener.accept()[0] as sock:
                yield party, sock


def frames_from(sock):
    """The preamble, then each frame, until the connection ends."""
    with sock.makefile("rb") as stream, suppress(ConnectionError):
        yield stream.read(len(preamble()))
        while len(head := stream.read(HEAD.size)) == HEAD.size:
            yield head + stream.read(HEAD.unpack(head)[1])


@dataclass
class Fault:
    """Alters the sender's frame at an index. The preamble is 0, and keep-alives do not count."""

    sender: str
    index: int
    alter: Callable[[bytes], bytes]
    hang_up: bool = True


def relay(source, sink, fault):
    frames = []
    with suppress(OSError):  # the receiver may go first
        for whole in frames_from(source):
            counts = not frames or whole[0] != KEEP_ALIVE
            struck = counts and fault and fault.index == len(frames)
            if counts:
                frames.append(whole)
            sink.sendall(fault.alter(whole) if struck else whole)
            if struck and fault.hang_up:
                break
        sink.shutdown(socket.SHUT_WR)
    with suppress(OSError):
        while source.recv(1 << 16):
            pass
    return frames


@contextmanager
def proxy(server_address, fault=None):
    """Yields an address for the client, and a future of the frames that each side sent."""

    def pass_on(sender, ends):
        own_fault = fault if fault and fault.sender == sender else None
        return relay(ends[sender], ends[OTHER[sender]], own_fault)

    def stand_between():
        with listener.accept()[0] as client, connect(server_address) as server:
            ends = {"client": client, "server": server}
            for end in ends.values():
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                end.settimeout(PATIENCE)
            upward = pool.submit(pass_on, "client", ends)
            return {"server": pass_on("server", ends), "client": upward.result()}

    with listen() as listener, ThreadPoolExecutor(2) as pool:
        try:
            yield address_of(listener), pool.submit(stand_between)
        finally:
            listener.shutdown(socket.SHUT_RDWR)  # a client that never came is not waited for


def run_through_proxy(psi, sets, server_args=(), client_args=(), fault=None):
    """Each party's outcome, and the sizes of the frames that each sent."""
    with (
        psi.serve(sets, "--once", *server_args) as server,
        proxy(server.address, fault) as (address, frames),
    ):
        outcomes = {"client": psi.query(sets, address, *client_args), "server": server.finish()}
        return outcomes, {side: list(map(len, sent)) for side, sent in frames.result().items()}
