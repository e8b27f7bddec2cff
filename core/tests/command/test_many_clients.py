"""A server with several clients at once."""

import json
from contextlib import ExitStack

from command import Psi
from peers import connect


def test_a_connection_takes_no_place_before_its_hello(psi, sets):
    with (
        psi.serve(sets, "--max-clients", 1, "--timeout", 1000) as server,
        connect(server.address) as stalled,
    ):
        assert stalled.recv(1)
        assert psi.query(sets, server.address).result() == sets.expected


def test_a_crowd_gets_right_results_and_whole_records(psi, sets, protocol, tmp_path):
    stats = tmp_path / "stats.jsonl"
    server_args = ["--protocol", protocol, "--max-clients", 4, "--stats", stats]
    with psi.serve(sets, *server_args) as server, ExitStack() as stack:
        query = ["query", "--set", sets.client, "--connect", server.address]
        clients = [stack.enter_context(Psi("gcc").start(*query)) for _ in range(6)]
        assert [client.finish().result() for client in clients] == [sets.expected] * 6
        summaries = [
            [server.next_line().split()[0 if line else 2] for line in range(7)] for _ in clients
        ]
    assert (
        summaries
        == [["served", protocol, "base", "setup", "online", "total", f"{sets.server}:"]] * 6
    )
    assert [json.loads(line)["client_size"] for line in stats.read_text().splitlines()] == [20] * 6
