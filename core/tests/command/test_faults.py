"""A peer that is absent, silent, gone or wrong ends the run in one line that names the cause."""

import random
import socket
import struct

import pytest

from command import Psi
from peers import (
    ABORT,
    DATA,
    HEAD,
    KEEP_ALIVE,
    OTHER,
    VERSION,
    Fault,
    closed_port,
    frame,
    frames_from,
    mock_peer,
    preamble,
    run_through_proxy,
)

GONE = "closed the connection|lost the connection"
GARBAGE = random.Random(1).randbytes(4096)
OPENINGS = {
    "only a preamble": (preamble(), GONE),
    "half a preamble": (preamble()[:4], "truncated"),
    "garbage": (GARBAGE, "does not speak"),
    "another service": (b"HTTP/1.1 400 Bad Request\r\n\r\n", "does not speak"),
    "a later version": (preamble(VERSION + 1), f"version {VERSION + 1}.*version {VERSION}"),
    "an unknown frame": (preamble() + frame(9), "unknown type"),
    "a short message": (preamble() + frame(DATA, b"x"), "truncated"),
    "a huge message": (preamble() + frame(DATA, length=2**32 - 1), "oversized"),
    "a fat keep-alive": (preamble() + frame(KEEP_ALIVE, b"x"), "oversized"),
    "a long reason": (preamble() + frame(ABORT, b"x" * 1000), "oversized"),
    "a reason": (preamble() + frame(ABORT, b"out of\n\x1b[2Jluck"), "gave up: out of.*luck"),
}
HELLOS = {  # entries of session/hello.h's list, and what is put in their place
    "garbage": (b"role", GARBAGE[:480], "malformed handshake"),
    "protocol": (b"protocol", b"protocol=future", "protocol.*future"),
    "unended name": (b"protocol", b"x" * 480, "malformed handshake"),
    "operation": (b"op", b"op=future", "operation.*future"),
    "item kind": (b"kind", b"kind=future", "item kind.*future"),
    "store": (b"store", b"store=future", "kind of store"),
    "set size": (b"size", b"size=%d" % 2**40, f"announced {2**40} items"),
    "link": (b"link", b"link=nan,1000,0.001", "malformed handshake"),
}
DAMAGE = {
    "lost": (lambda whole: b"", GONE),
    "cut": (lambda whole: whole[:-1], "truncated"),
    "lengthened": (lambda whole: frame(DATA, whole[HEAD.size :] + b"x"), "oversized"),
}


@pytest.fixture
def psi():
    """The sanitizers see all that a release build would here, and also leaks on the way out."""
    return Psi("sanitize")


@pytest.fixture(params=["server", "client"])
def victim(request):
    return request.param


def test_no_server(psi, sets):
    with closed_port() as address:
        psi.query(sets, address, "--timeout", 0.3).assert_fails(1, address, "refused")


def test_no_client(psi, sets):
    with psi.serve(sets, "--once", "--timeout", 0.3) as server:
        server.finish().assert_fails(1, "no client")


def test_a_silent_peer(psi, sets, victim):
    with mock_peer(psi, victim, sets, "--timeout", 1) as (party, sock):
        sock.sendall(preamble())
        party.finish().assert_fails(1, f"the {OTHER[victim]} was silent")


@pytest.mark.parametrize("opening", OPENINGS)
def test_a_wrong_opening(psi, sets, victim, opening):
    sent, cause = OPENINGS[opening]
    with mock_peer(psi, victim, sets) as (party, sock):
        sock.sendall(sent)
        sock.shutdown(socket.SHUT_WR)
        party.finish().assert_fails(1, f"the {OTHER[victim]}", cause)


def test_a_peer_of_another_version_is_told_ours(psi, sets, victim):
    with mock_peer(psi, victim, sets) as (_, sock):
        sock.sendall(preamble(VERSION + 1))
        assert next(frames_from(sock)) == preamble()


@pytest.mark.parametrize("field", HELLOS)
def test_a_wrong_hello(psi, sets, victim, field):
    name, entry, cause = HELLOS[field]
    start = HEAD.size + 32

    def overwrite(whole):
        kept = [
            each for each in whole[start:].split(b"\0") if each.split(b"=")[0] not in (name, b"")
        ]
        return (whole[:start] + b"\0".join([*kept, entry])).ljust(len(whole), b"\0")[: len(whole)]

    fault = Fault(OTHER[victim], 1, overwrite, hang_up=False)
    outcomes, _ = run_through_proxy(psi, sets, fault=fault)
    outcomes[victim].assert_fails(1, cause)
    outcomes[OTHER[victim]].assert_fails(1, f"the {victim} gave up")


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_to_any_message(psi, sets, protocol, victim, damage):
    alter, cause = DAMAGE[damage]
    sender, server_args = OTHER[victim], ["--protocol", protocol]
    _, sizes = run_through_proxy(psi, sets, server_args)
    last = len(sizes[sender]) - 1
    assert last >= 3
    for index in sorted({1, 2, last // 2, last - 1, last}):
        outcomes, _ = run_through_proxy(psi, sets, server_args, fault=Fault(sender, index, alter))
        outcomes[victim].assert_fails(1, cause)


def test_a_connection_that_is_reset(psi, sets, victim):
    with mock_peer(psi, victim, sets) as (party, sock):
        sock.sendall(preamble())
        assert sock.recv(1)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        sock.close()
        party.finish().assert_fails(1, GONE)
