"""What release 0.1.0 (commit ee3ce4b) stored still opens, and still serves."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import history
import psilab
from command import TOP, assert_intersects
from history import ADDED, ADDED_LATER, BUDGET, CASES, KEPT, REMOVED, STRANGER
from service import LEDGER, Client, Database, contents, found_in, numbered, wait_until
from sets import lines, write_items

ASKED = [KEPT, REMOVED, ADDED, ADDED_LATER]


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = Path(__file__).with_name("0.1.0.tar.xz")
    subprocess.run(["tar", "--no-same-owner", "-xf", archive, "-C", folder], check=True)
    return folder


@pytest.fixture
def copy_of(unpacked, tmp_path):
    return lambda name: shutil.copytree(unpacked / name, tmp_path / name)


@pytest.mark.parametrize("name", CASES)
def test_a_database_and_its_client_carry_on(release, copy_of, name):
    case = CASES[name]
    db = case.database(release, copy_of(name))
    db.items = case.last_items
    has_filter = case.protocol != "he"
    assert db.info()["protocol"] == case.protocol
    client = Client(db)
    with db.serve("--budget", BUDGET):
        first = client.query(ASKED)
        assert first.budget_left == BUDGET - 1 - len(ASKED)
        assert (first.slots_taken, first.slots_made) == (0, len(ASKED) * case.has_slots)
        assert first.slots_dropped == (history.SLOTS - 1) * case.has_slots
        assert ("could no longer be trusted" in first.said) == case.has_slots
        assert first.slots_left == 0
        if has_filter:
            assert (first.whole_filter, first.added, first.removed) == (False, 1, 0)
            assert (first.base > 0, first.setup) == (case.protocol in ("gc", "nr"), 0)
        Client(db, "newcomer").query([*ASKED, STRANGER])

        db.add([KEPT, STRANGER])
        db.remove([ADDED, REMOVED])
        second = client.query([*ASKED, STRANGER])
        if has_filter:
            assert (second.whole_filter, second.added, second.removed) == (False, 1, 1)

        db.rotate()
        assert client.query([*ASKED, STRANGER]).whole_filter == has_filter


@pytest.mark.parametrize("name", ["oprf-bloom", "gc", "rsa", "dh"])
def test_what_the_release_removed_is_erased_by_serving(release, copy_of, name):
    db = CASES[name].database(release, copy_of(name))
    with closing(sqlite3.connect(db.path / LEDGER)) as ledger:
        rows = [row for (row,) in ledger.execute("SELECT bytes FROM updates")]
    (removal,) = (row for row in rows if not any(row[24:32]))
    traces = {removal[40:56], removal[56:]}  # the digest, and the value
    assert found_in(db.path, traces) == traces
    with db.serve():
        wait_until(lambda: not found_in(db.path, traces))
    assert db.info()["items"] == len(CASES[name].last_items)


def test_a_database_keeps_its_kind_of_key(release, copy_of):
    db = Database(release, copy_of("two-emails"))
    rows = ["home,work", "ann@EXAMPLE.com,ann@example.org", "bo@example.com,cy@example.org"]
    client = Client(db, stateful=False)
    with db.serve():
        assert client.try_query(rows, *history.EMAIL_COLUMNS).result() == lines(rows[:2])
        client.try_query([KEPT]).assert_fails(1, "email")


def test_paillier_sends_its_stored_filter(release, copy_of, tmp_path):
    state = copy_of("paillier")
    before = contents(state)
    sets = write_items(tmp_path, numbered(0, 3), history.PAILLIER_CLIENT)
    assert_intersects(release, release, sets, ["--protocol", "paillier"], ["--state", state])
    assert contents(state) == before


@pytest.mark.parametrize("command", ["local", "serve", "query", "prepare", "bench", "bench-db"])
def test_a_commands_record_loads(unpacked, command):
    file = unpacked / "stats" / f"{command}.json"
    record = json.loads(file.read_text())
    (row,) = psilab.load_records(file).to_dict("records")
    assert (row["protocol"], row["server_size"]) == (record["protocol"], 100)
    assert row["phases.online.bytes"] == record["phases"]["online"]["bytes"]


def test_an_experiments_records_load_and_give_a_report(copy_of):
    folder = copy_of("results")
    runs = psilab.load_records(folder).groupby(["protocol", "server_size"]).size().to_dict()
    assert runs == {(protocol, size): 4 for protocol in ("bark", "oprf") for size in (256, 1024)}
    environment = {**os.environ, "PYTHONPATH": str(TOP / "testbed")}
    subprocess.run([sys.executable, "-m", "psilab", "report", folder], env=environment, check=True)
    assert "oprf" in (folder / "report.html").read_text()
