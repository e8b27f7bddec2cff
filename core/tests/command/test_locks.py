"""Waiting for a store's locks, and doing without them."""

import fcntl
import os
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import pytest

from command import Psi
from service import LEDGER, LOCK, Client, contents
from sets import lines


@contextmanager
def held(folder):
    """With the kind of lock that NFS's server keeps for another host."""
    with (folder / LOCK).open("r+b") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        yield


@contextmanager
def ledger_held(folder):
    with closing(sqlite3.connect(folder / LEDGER, isolation_level=None)) as ledger:
        ledger.execute("BEGIN EXCLUSIVE")
        yield


def assert_waited_in_vain(outcome, folder):
    notice, outcome.err = outcome.err.split("\n", 1)
    assert notice.startswith(f"waiting up to 0.25 s for the lock on {folder}")
    outcome.assert_fails(1, "still locked", "--timeout")


@pytest.mark.parametrize("hold", [held, ledger_held])
def test_a_wait_says_so_and_obeys_the_timeout(db, hold):
    db.build([1])
    client = Client(db)
    with db.serve():
        client.prepare(0)
        with hold(client.path):
            assert_waited_in_vain(client.try_query([1], "--timeout", 0.25), client.path)
    with hold(db.path):
        for verb, items in {"build": [2], "add": [2], "remove": [1], "rotate": None}.items():
            assert_waited_in_vain(db.run(verb, "--timeout", 0.25, items=items), db.path)
        info = db.run("info", "--timeout", 0.25)
    if hold is held:
        info.result()
    else:
        assert_waited_in_vain(info, db.path)


def test_a_served_run_waits_for_the_ledger_by_its_timeout(db):
    db.build([1])
    with db.serve("--timeout", 1) as server, ledger_held(db.path):
        Client(db).try_query([1]).assert_fails(1, "server.*timed out")
        assert "waiting up to 1 s" in server.next_line()
        assert "still locked" in server.next_line()


def test_a_wait_ends_when_the_lock_is_free(db):
    db.build([1])
    with (db.path / LOCK).open("r+b") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        with db.psi.start("db", "rotate", "--db", db.path) as waiting:
            assert waiting.next_line().startswith("waiting up to 30 s")
            fcntl.lockf(file, fcntl.LOCK_UN)
            waiting.finish().result()


def test_a_file_system_without_locks_is_refused(db, odd_system):
    outcome = db.run("build", items=[1], env=odd_system(locks="none"))
    outcome.assert_fails(1, LOCK, "working locks")


@pytest.mark.parametrize("added", [[0], [1000], range(1000, 1100)], ids=["none", "log", "base"])
@pytest.mark.parametrize("slower", ["rotate", "add"])
def test_two_writers_without_locks_do_no_harm(db, odd_system, tmp_path, slower, added):
    db.build(range(1000), "--protocol", "gc")
    (tmp_path / "more").write_bytes(lines(range(2000, 2100)))
    args = ["--set", tmp_path / "more"] if slower == "add" else []
    stopping = odd_system(locks="off", signal=signal.SIGSTOP)
    with db.psi.start("db", slower, "--db", db.path, *args, env=stopping) as slow:
        os.waitid(os.P_PID, slow.process.pid, os.WSTOPPED)
        db.run("add", items=added, env=odd_system(locks="off")).result()
        slow.process.send_signal(signal.SIGCONT)
        slow.finish().assert_fails(1, "another writer", "not made")
    db.items |= set(added)
    assert db.info()["items"] == len(db.items)
    with db.serve():
        Client(db).query([0, 1000, 2000])


def test_a_writer_without_locks_does_not_undo_a_change_that_made_no_file(db, odd_system):
    db.build(range(1000), "--protocol", "gc")
    stopping = odd_system(locks="off", signal=signal.SIGSTOP)
    with db.psi.start("db", "rotate", "--db", db.path, env=stopping) as slow:
        os.waitid(os.P_PID, slow.process.pid, os.WSTOPPED)
        drafts = {file: file.with_name(f"kept.{file.name}") for file in db.path.glob("*-*")}
        for file, kept in drafts.items():
            os.link(file, kept)
        db.run("add", items=[1000], env=odd_system(locks="off")).result()
        for file, kept in drafts.items():  # as if the other host had not seen them yet
            kept.replace(file)
        slow.process.send_signal(signal.SIGCONT)
        slow.finish().assert_fails(1, "another writer", "not made")
    assert db.info()["items"] == 1001


@pytest.mark.parametrize("has_lock_file", [True, False])
def test_stores_on_a_read_only_disk_still_answer(db, tmp_path, has_lock_file):
    script = 'mount --bind -o ro "$0" "$0" && exec "$@"'
    wrapper = ("unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path)
    if subprocess.run([*wrapper, "true"], check=False).returncode != 0:
        pytest.skip("cannot mount a folder read-only")
    db.build([1, 2])
    with db.serve():
        Client(db).prepare(0)
    db.psi = Psi("gcc", wrapper)
    client = Client(db)
    for folder in () if has_lock_file else (db.path, client.path):
        (folder / LOCK).unlink()
    with db.serve():
        assert client.try_query([2, 3]).result() == lines([2])
    db.run("add", items=[3]).assert_fails(1, "read.?only")


def test_a_record_never_replaces_the_lock(db):
    db.build([1])
    before = contents(db.path)
    serve = ["serve", "--db", db.path, "--listen", ":0", "--once", "--timeout", 0.3]
    db.psi.run(*serve, "--stats", db.path / LOCK).assert_fails(2, "--stats", "--db")
    assert contents(db.path) == before
