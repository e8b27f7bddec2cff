"""Two processes: finding each other, agreeing, and a server that goes on."""

import json
import re
import signal

import pytest

from command import Psi, assert_intersects, run_pair
from peers import DATA, VERSION, Fault, closed_port, connect, frame, preamble, proxy


@pytest.mark.parametrize("listen", [":0", "0", "localhost:0"])
def test_the_server_listens_on_loopback_unless_told_otherwise(psi, sets, listen):
    with psi.serve(sets, "--once", listen=listen) as server:
        assert re.fullmatch(r"(127\.0\.0\.1|\[::1\]):[1-9]\d*", server.address)
        assert psi.query(sets, server.address).result() == sets.expected


def test_a_port_in_use_is_named(psi, sets):
    with psi.serve(sets) as first:
        second = psi.run("serve", "--set", sets.server, "--listen", first.address)
        second.assert_fails(1, first.address, "in use")


def test_the_client_may_start_first(psi, sets):
    with (
        closed_port() as address,
        psi.start("query", "--set", sets.client, "--connect", address) as client,
    ):
        psi.query(sets, address, "--timeout", 0.3).assert_fails(1, "refused")
        with psi.serve(sets, "--once", listen=address):
            assert client.finish().result() == sets.expected


def test_a_client_may_insist_on_what_the_server_has(psi, sets):
    server_args = ["--protocol", "gc", "--fpr", "1e-12", "--batch", 64]
    client_args = ["--protocol", "gc", "--fpr", "0.000000000001"]
    assert_intersects(psi, psi, sets, server_args, client_args)


@pytest.mark.parametrize(
    ("server_args", "client_args", "cause"),
    [
        ("", "--protocol gc", ["protocol", "bark", "gc"]),
        ("--protocol gc", "--protocol bark", ["protocol", "bark", "gc"]),
        ("--protocol gc", "--protocol gc --fpr 1e-6", ["fpr"]),
        ("--protocol gc --batch 64", "--batch 128", ["batch", "64", "128"]),
        ("--protocol bark", "--fpr 1e-6", ["fpr"]),
        ("--link lan", "--link lan", ["link"]),
    ],
)
def test_a_disagreement_is_named_on_both_sides(psi, sets, server_args, client_args, cause):
    for outcome in run_pair(psi, psi, sets, server_args.split(), client_args.split()):
        outcome.assert_fails(1, *cause)


def test_a_server_keeps_a_record_for_each_client(psi, sets, tmp_path):
    stats = tmp_path / "stats.jsonl"
    with psi.serve(sets, "--stats", stats) as server:
        for items in (b"a\n", b"a\nb\n"):
            sets.client.write_bytes(items)
            psi.query(sets, server.address).result()
            assert any(" served " in line for line in iter(server.next_line, ""))
    assert [json.loads(line)["client_size"] for line in stats.read_text().splitlines()] == [1, 2]


def test_a_server_outlives_bad_clients(psi, sets):
    bad_clients = {
        b"": "silent",
        b"GET / HTTP/1.1\r\n\r\n": "does not speak",
        preamble(VERSION + 1): "version",
        preamble() + frame(DATA, length=2**31): "oversized",
    }
    with psi.serve(sets, "--timeout", 2) as server:
        for sent, cause in bad_clients.items():
            with connect(server.address) as sock:
                sock.sendall(sent)
                assert cause in server.next_line()
        psi.query(sets, server.address, "--protocol", "gc").assert_fails(1, "protocol")
        with proxy(server.address, Fault("client", 3, lambda whole: whole[:-1])) as (address, _):
            psi.query(sets, address).assert_fails(1)

        for _ in range(2):
            assert psi.query(sets, server.address).result() == sets.expected
        assert server.process.poll() is None


@pytest.mark.parametrize(
    ("blow", "cause"),
    [(signal.SIGKILL, "(closed|lost) the connection"), (signal.SIGSTOP, "silent")],
    ids=["killed", "frozen"],
)
def test_a_server_that_dies_in_the_middle_of_a_run(psi, sets, protocol, blow, cause):
    with psi.serve(sets, "--protocol", protocol) as server:

        def strike(whole):
            server.process.send_signal(blow)
            return whole

        with proxy(server.address, Fault("client", 2, strike, hang_up=False)) as (address, _):
            outcome = psi.query(sets, address, "--timeout", 1)
            server.process.kill()
        outcome.assert_fails(1, cause)


def test_a_server_outlives_the_reader_of_its_log(psi, sets):
    with psi.serve(sets, "--max-clients", 1) as server:
        server.process.stderr.close()
        for _ in range(2):
            assert psi.query(sets, server.address).result() == sets.expected


def test_a_closed_standard_output_is_not_mistaken_for_the_connection(psi, sets):
    closing = Psi(psi.tree, ("sh", "-c", 'exec "$0" "$@" >&-'))
    with psi.serve(sets, "--once") as server:
        closing.query(sets, server.address).assert_fails(1, "standard output", "descriptor")
