"""A server that stays up, and parties that no peer can stall or keep busy."""

import os
import re
import signal
import socket
import time
from pathlib import Path

import pytest

from command import PATIENCE, Psi
from peers import ABORT, OTHER, Fault, connect, frame, mock_peer, preamble, proxy
from service import Client, Database, numbered
from sets import write_random
from stalling import KINDS, crowd, hello_of, stalling

ENTRY = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ "
USUAL_LIMIT = Psi("gcc", ("sh", "-c", 'ulimit -n 1024 && exec "$0" "$@"'))


def cpu_seconds(party):
    """It can still be read of a process that has ended, until that is waited for."""
    fields = Path(f"/proc/{party.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def await_work(party, seconds):
    start, deadline = cpu_seconds(party), time.monotonic() + PATIENCE
    while cpu_seconds(party) < start + seconds:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def log_of(server):
    server.process.terminate()
    outcome = server.finish()
    assert outcome.status == 0, outcome.err
    return outcome.err


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    """Files with so many items."""
    folder = tmp_path_factory.mktemp("numbers")
    for count in (20, 5000, 1_000_000):
        (folder / str(count)).write_text("\n".join(map(str, range(count))) + "\n")
    return lambda count: folder / str(count)


@pytest.mark.parametrize("kind", KINDS)
def test_a_thousand_stalling_connections_lock_no_client_out(release, sets, kind):
    hello = hello_of(release, "client", sets)
    with USUAL_LIMIT.serve(sets, "--timeout", 1000) as server:
        with crowd(server.address, 1000, kind, hello):
            assert release.query(sets, server.address).result() == sets.expected
        assert re.search("failed: .*(gave way|too many clients)", log_of(server))


def test_a_full_database_server_fits_in_the_usual_descriptors(release, sets, tmp_path):
    db = Database(USUAL_LIMIT, tmp_path / "db")
    db.build(numbered(0, 50), "--protocol", "oprf")
    hello = hello_of(release, "client", sets)
    with db.serve("--timeout", 1000) as server:
        with crowd(server.address, 700, "hello", hello):
            Client(db, stateful=False).query(numbered(48, 52))
        assert "open files" not in log_of(server)


@pytest.mark.parametrize("victim", OTHER)
@pytest.mark.parametrize("kind", ["keep-alives", "trickle"])
def test_a_hello_has_a_total_deadline(release, sets, victim, kind):
    hello = hello_of(release, OTHER[victim], sets)
    with (
        mock_peer(release, victim, sets, "--timeout", 1) as (party, sock),
        stalling([sock], kind, hello),
    ):
        party.finish().assert_fails(1, f"the {OTHER[victim]} (did not finish its hello|was silent)")


def test_keep_alives_do_not_prolong_a_run_for_ever(release, sets):
    clients, servers = (hello_of(release, party, sets) for party in ("client", "server"))
    with (
        mock_peer(release, "server", sets, "--timeout", 0.3) as (server, to_server),
        stalling([to_server], "hello and keep-alives", clients),
        mock_peer(release, "client", sets, "--timeout", 0.3) as (client, to_client),
        stalling([to_client], "hello and keep-alives", servers),
    ):
        server.finish().assert_fails(1, "the client (stalled|was silent)")
        client.finish().assert_fails(1, "the server (stalled|was silent)")


def test_a_client_waits_for_a_place_beyond_its_timeout(release, numbers):
    serve = ["serve", "--set", numbers(1_000_000), "--protocol", "rsa", "--max-clients", 1]
    with release.listen(*serve) as server:
        query = ["query", "--set", numbers(20), "--protocol", "rsa", "--connect", server.address]
        with release.start(*query):
            await_work(server, 0.2)
            with release.start(*query, "--timeout", 1) as second:
                time.sleep(1.5)
                server.process.terminate()
                second.finish().assert_fails(1, "gave up: the server is shutting down")
            server.process.terminate()
            assert server.finish().status == -signal.SIGTERM


@pytest.mark.parametrize(
    ("options", "size", "link"),
    [
        *((["--protocol", name], 1_000_000, []) for name in ("oprf", "rsa", "dh", "nr", "he")),
        (["--protocol", "paillier"], 5000, []),
        (["--protocol", "oprf"], 1_000_000, ["--link", "lan"]),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, list) else "",
)
def test_a_server_stops_computing_when_its_client_dies(release, numbers, options, size, link):
    with release.listen("serve", "--set", numbers(size), *options, *link) as server:
        query = ["query", "--set", numbers(20), "--connect", server.address, *options]
        with release.start(*query):
            await_work(server, 0.15)
        at_death = cpu_seconds(server)
        assert "failed: the client closed the connection" in server.next_line()
        assert cpu_seconds(server) - at_death < 1


@pytest.mark.parametrize(
    ("options", "size"),
    [(["--protocol", "paillier"], 5000), (["--protocol", "dh", "--op", "count"], 1_000_000)],
    ids=["paillier", "count"],
)
def test_a_client_stops_computing_when_its_server_dies(release, numbers, options, size):
    with release.listen("serve", "--set", numbers(20), *options) as server:
        query = ["query", "--set", numbers(size), "--connect", server.address, *options]
        with release.start(*query) as client:
            await_work(client, 0.5)
            server.process.kill()
            at_death = cpu_seconds(client)
            assert "the server closed the connection" in client.next_line()
            assert cpu_seconds(client) - at_death < 1


def test_an_unread_log_stops_nothing(release, sets):
    with release.serve(sets, pipesize=4096) as server:
        for _ in range(300):
            connect(server.address).close()
        for _ in range(12):
            assert release.query(sets, server.address).result() == sets.expected
        server.process.terminate()
        assert server.process.wait(PATIENCE) == 0


def test_probes_do_not_end_a_server_that_answers_once(psi, sets):
    with psi.serve(sets, "--once") as server, connect(server.address):
        connect(server.address).close()
        assert "failed: the client closed the connection without a word" in server.next_line()
        assert psi.query(sets, server.address).result() == sets.expected
        assert server.finish().status == 0


def test_an_entry_has_the_time_the_peer_and_harmless_text(psi, sets):
    words = "a\x1b[2Jb\x9bc\u202ed\u2066é".encode() + b"\x9b\xff\xe2\x80"
    with psi.serve(sets) as server, connect(server.address) as sock:
        sock.sendall(preamble() + frame(ABORT, words))
        sock.shutdown(socket.SHUT_WR)
        rest = "{}:{} failed: the client gave up: ".format(*sock.getsockname())
        assert re.fullmatch(ENTRY + re.escape(rest + "a?[2Jb??c???d???é????\n"), server.next_line())


def test_sigterm_lets_a_running_query_finish(psi, tmp_path):
    sets = write_random(tmp_path, server_size=300, client_size=20, shared=7)
    with psi.serve(sets) as server, connect(server.address) as idle:
        assert idle.recv(1)

        def terminate(whole):
            server.process.terminate()
            assert "failed: the server is shutting down" in server.next_line()
            return whole

        with proxy(server.address, Fault("server", 2, terminate, hang_up=False)) as (address, _):
            assert psi.query(sets, address).result() == sets.expected
        outcome = server.finish()
        assert outcome.status == 0
        assert re.match(ENTRY + r"127\.0\.0\.1:\d+ served", outcome.err)


def test_sigterm_ends_the_wait_for_one_client(psi, sets):
    with psi.serve(sets, "--once") as server:
        assert "cancelled" in log_of(server)
