"""A client that prepares: what a query then costs, and how its slots are counted."""

import pytest

from command import STORABLE, Psi
from service import LEDGER, Client, kinds, numbered

WITH_SLOTS = ["gc", "rsa", "nr"]
VARIANTS = [
    "dh --group modp2048",
    "nr --group modp2048",
    "gc --adversary semi-honest",
    "nr --adversary semi-honest",
    "gc --labels two",
]
ASKED = numbered(8, 12)


@pytest.mark.parametrize("options", STORABLE + VARIANTS)
def test_a_database_from_building_to_a_new_key(db, options):
    db.psi = Psi("sanitize")
    protocol, *rest = options.split()
    has_slots = protocol in WITH_SLOTS
    db.build(numbered(0, 10), "--protocol", protocol, *rest)
    client = Client(db)
    with db.serve():
        prepared = client.prepare(12)
        assert (prepared.whole_filter, prepared.slots_left) == (True, 12 * has_slots)

        first = client.query(ASKED)
        assert (first.base, first.setup, first.update) == (0, 0, 0)
        assert first.slots_left == 8 * has_slots

        db.add(ASKED[-1:])
        db.remove(ASKED[:1])
        second = client.query(ASKED)
        assert (second.base, second.setup, second.added, second.removed) == (0, 0, 1, 1)

        db.rotate()
        third = client.query(ASKED)
        assert (third.whole_filter, third.slots_left) == (True, 0)
        assert third.slots_made == 4 * has_slots
        assert "new key" in third.said
    assert kinds(client.path) == ["filter", LEDGER]


def test_a_client_needs_no_state(db):
    db.build(numbered(0, 10))
    assert db.info()["protocol"] == "oprf"
    with db.serve():
        client = Client(db, stateful=False)
        assert [client.query(ASKED).whole_filter for _ in range(2)] == [True, True]
    assert not client.path.exists()


def test_a_state_needs_a_database(release, sets, tmp_path):
    with release.serve(sets, "--protocol", "gc") as server:
        release.query(sets, server.address, "--state", tmp_path / "state").assert_fails(1, "--db")


def test_slots_outlast_a_restart_and_running_out_is_said(db):
    db.build(numbered(0, 10), "--protocol", "gc", "--batch", 3)
    client = Client(db)
    with db.serve():
        client.prepare(5)
    with db.serve():
        assert "1 prepared slots are left" in client.query(ASKED).said
        last = client.query(ASKED)
    assert (last.slots_taken, last.slots_made, last.slots_left) == (1, 3, 0)
    assert "ran out, so 3 more were prepared" in last.said


def test_preparing_again_tops_up_and_a_query_spans_the_precomputations(db):
    db.build(numbered(0, 10), "--protocol", "gc")
    client = Client(db)
    with db.serve():
        assert [client.prepare(size).slots_made for size in (2, 5, 5, 1, 9)] == [2, 3, 0, 0, 4]
        assert kinds(client.path).count("slots") == 3
        spanning = client.query(numbered(6, 12))
        assert (spanning.base, spanning.slots_taken, spanning.slots_left) == (0, 6, 3)
        assert kinds(client.path).count("slots") == 1


def test_any_number_of_top_ups_leaves_enough_slots(db):
    db.build(numbered(0, 10), "--protocol", "rsa")
    client = Client(db)
    with db.serve():
        for size in range(1, 12):
            assert client.prepare(size).slots_left == size
        again = client.prepare(11)
        assert (again.slots_made, again.slots_left) == (0, 11)
        assert client.query(numbered(5, 16)).slots_taken == 11


@pytest.mark.parametrize("protocol", ["gc", "nr"])
def test_unchecked_slots_are_not_spent_against_a_malicious_client(db, protocol):
    db.build(numbered(0, 10), "--protocol", protocol)
    client = Client(db)
    with db.serve("--adversary", "semi-honest"):
        client.prepare(8)
    with db.serve():
        guarded = client.query(ASKED)
        assert (guarded.slots_taken, guarded.slots_made, guarded.slots_left) == (0, 4, 0)
        client.prepare(8)
        assert client.query(ASKED).slots_taken == 4
    with db.serve("--adversary", "semi-honest", "--budget", 9) as server:
        assert server.next_line().startswith("warning: with --adversary semi-honest")
        assert client.query(ASKED).slots_taken == 4


@pytest.mark.parametrize("flag", ["--protocol gc", "--fpr 1e-6", "--filter bloom"])
def test_what_was_built_in_cannot_change(db, flag):
    db.build(numbered(0, 10))
    outcome = db.psi.run("serve", "--db", db.path, "--listen", ":0", *flag.split())
    outcome.assert_fails(2, "cannot change")
