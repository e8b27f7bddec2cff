"""A removed item leaves every byte of the database's folder."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from command import STORABLE
from service import LEDGER, Client, contents, file_of, found_in, records, wait_until

DAY = 86400
BLOCK = 16


def logged(db):
    """The digests and the values of the last update."""
    with closing(sqlite3.connect(db.path / LEDGER)) as ledger:
        key = db.info()["version"].to_bytes(BLOCK, "little")
        (row,) = ledger.execute("SELECT bytes FROM updates WHERE key = ?", [key]).fetchone()
    count, blocks = int.from_bytes(row[32:40], "little"), row[40:]
    split = [blocks[at : at + BLOCK] for at in range(0, len(blocks), BLOCK)]
    return set(split[:count]), set(split[count:])


def remove(db, items, *args, **options):
    db.run("remove", *args, items=items, **options).result()
    db.items -= set(items)


@pytest.fixture
def traces(db):
    """Of items 0 and 5000, which are still there: one in the base, and one in the log."""
    db.build(range(2000), "--protocol", "gc")
    db.add([5000])
    digests, values = logged(db)
    db.remove([0])
    more_digests, more_values = logged(db)
    db.add([0])
    return digests | more_digests, values | more_values


@pytest.mark.parametrize("protocol", [*STORABLE, "he"])
def test_the_flag_erases_at_once(db, protocol):
    def stored():
        if protocol == "he":  # an entry is a digest, a label's key and a tag
            return records(file_of(db.path, "entries"), 3 * len(db.items))
        files = file_of(db.path, "items"), file_of(db.path, "values")
        return {record for file in files for record in records(file, len(db.items))}

    db.build(range(20), "--protocol", protocol)
    db.add([20])
    before, client = stored(), Client(db, stateful=protocol != "he")
    with db.serve():
        client.query([0, 20])
        remove(db, [0, 20], "--erase-after", 0)
        gone = before - stored()
        assert len(gone) >= 4
        assert not found_in(db.path, gone)
        client.query([0, 1, 20])


def test_the_flag_erases_what_was_removed_before(db, traces):
    db.remove([0, 5000])
    assert found_in(db.path, traces[0]) == traces[0]
    remove(db, [0], "--erase-after", 0)
    assert not found_in(db.path, traces[0] | traces[1])
    assert db.info()["items"] == 1999


def test_a_rewrite_takes_the_digests_and_still_updates_clients(db, traces):
    client = Client(db)
    with db.serve():
        client.prepare(0)
        db.remove([0, 5000])
        db.add(range(6000, 6020))
        assert not found_in(db.path, traces[0])
        report = client.query([0, 1, 5000, 6000])
    assert (report.whole_filter, report.added, report.removed) == (False, 20, 2)


@pytest.mark.parametrize("use", ["idle server", "one client", "add", "idle add", "rotate"])
def test_any_use_erases_within_a_day(db, traces, odd_system, use):
    remove(db, [0, 5000], env=odd_system(clock=60 - DAY))
    everything = traces[0] | traces[1]
    assert found_in(db.path, everything) == everything
    if use == "idle server":
        with db.serve():
            wait_until(lambda: not found_in(db.path, everything))
    elif use == "one client":
        with db.serve("--once") as server:
            Client(db).query([0, 1])
            server.finish().result()
    elif use == "rotate":
        db.rotate()
    else:
        db.add([1 if use == "idle add" else 7000])
    assert not found_in(db.path, everything)
    assert db.info()["items"] == len(db.items)


def test_a_server_erases_when_the_time_comes(db, traces):
    remove(db, [0, 5000], "--erase-after", 1)
    with db.serve():
        wait_until(lambda: not found_in(db.path, traces[0] | traces[1]))


def test_a_deadline_from_a_wrong_clock_has_come(db, traces, odd_system):
    remove(db, [0, 5000], env=odd_system(clock=365 * DAY))
    db.add([1])
    assert not found_in(db.path, traces[0] | traces[1])


def test_only_clients_behind_an_erased_removal_fetch_the_filter_again(db, traces, odd_system):
    behind, recent = Client(db, "behind"), Client(db, "recent")
    with db.serve():
        behind.prepare(0)
        db.remove([0, 5000])
        recent.prepare(0)
        remove(db, [1], env=odd_system(clock=DAY // 2))
        db.run("add", items=[2], env=odd_system(clock=DAY)).result()
        assert not found_in(db.path, traces[0] | traces[1])
        assert behind.query([0, 1, 2]).whole_filter
        report = recent.query([0, 1, 2])
    assert (report.whole_filter, report.removed) == (False, 1)


def test_no_page_of_a_long_log_keeps_a_copy(db):
    db.build(range(3), "--protocol", "gc")
    batches = [range(100 * n, 100 * n + 1 + n * 7 % 40) for n in range(1, 41)]
    kept = records(file_of(db.path, "items"), len(db.items))
    for batch in batches:
        db.add(batch)
    gone = records(file_of(db.path, "items"), len(db.items)) - kept
    db.remove([item for batch in batches for item in batch])
    assert len(gone) > 500
    assert not found_in(db.path, gone)


@pytest.mark.parametrize(("protocol", "kind"), [("gc", "items"), ("he", "entries")])
def test_a_server_deletes_the_old_files_of_a_writer_that_died(db, tmp_path, protocol, kind):
    db.build(range(5), "--protocol", protocol)
    old = shutil.copy(file_of(db.path, kind), tmp_path)
    db.remove([0])
    before = contents(db.path)
    left = shutil.copy(old, db.path)
    with db.serve():
        wait_until(lambda: left not in map(str, db.path.iterdir()))
    assert contents(db.path) == before
