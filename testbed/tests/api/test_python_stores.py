"""The stores' locks and their erasure, through the Python API."""

import fcntl
import os
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_double, c_uint64

import pytest

import psilab
from psilab import paths
from psilab.api.native import Handle, call, new
from psilab.api.values import config_of


@pytest.fixture(autouse=True)
def _library(monkeypatch):
    monkeypatch.setenv("PSILAB_LIBRARY", str(paths.BUILD / "gcc/lib/libpsilab.so"))


def everything_in(folder):
    return b"".join(file.read_bytes() for file in folder.iterdir())


def test_a_wait_for_a_lock_is_logged_and_obeys_the_timeout(tmp_path, caplog):
    db = psilab.Database.build(tmp_path / "db", ["fig"], timeout=0.25)
    with (tmp_path / "db/ledger.lock").open("r+b") as lock:
        fcntl.fcntl(lock, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0))
        with pytest.raises(TimeoutError, match="still locked"):
            db.add(["plum"])
    state = new("state", "state_open", bytes(tmp_path / "state"))
    with psilab.Server(db) as server, pytest.raises(TimeoutError, match="still locked"):
        psilab.Client(server.address, state=tmp_path / "state", timeout=0.25).query(["fig"])
    state.free()
    assert [line.startswith("waiting up to 0.25 s") for line in caplog.messages] == [True, True]


def test_a_writer_that_locks_only_the_folder_is_waited_for(tmp_path):
    db = psilab.Database.build(tmp_path / "db", ["fig"], timeout=0.25)
    folder = os.open(tmp_path / "db", os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    with pytest.raises(TimeoutError, match="still locked"):
        db.add(["plum"])
    os.close(folder)
    assert db.add(["plum"]) == 1


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_does_not_hold_its_parents_state(tmp_path):
    """The parent ends without unlocking, and its child lives on."""
    ours, theirs = socket.socketpair()
    if (parent := os.fork()) == 0:
        try:
            ours.close()
            state = new("state", "state_open", bytes(tmp_path / "state"))
            if state and os.fork() == 0:
                theirs.send(b".")
                theirs.recv(1)
        finally:
            os._exit(0)
    theirs.close()
    os.waitpid(parent, 0)
    db = psilab.Database.build(tmp_path / "db", ["fig"])
    with ours, ThreadPoolExecutor() as pool, psilab.Server(db) as server:
        assert ours.recv(1) == b"."
        pool.submit(server.serve_one)
        client = psilab.Client(server.address, state=tmp_path / "state", timeout=5)
        assert client.query(["fig"]) == ["fig"]


@pytest.mark.parametrize("erase_after", [0, 0.2])
def test_a_removed_item_leaves_the_disk(tmp_path, erase_after):
    psilab.Database.build(tmp_path / "one", ["fig"], protocol="gc")
    digest = next((tmp_path / "one").glob("items-*")).read_bytes()[4096 : 4096 + 16]
    db = psilab.Database.build(tmp_path / "db", ["fig", *map(str, range(1000))], protocol="gc")
    assert digest in everything_in(tmp_path / "db")
    assert db.remove(["fig"], erase_after=erase_after) == 1
    if erase_after:
        time.sleep(erase_after)
        psilab.Server(db).close()
    assert digest not in everything_in(tmp_path / "db")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_cannot_use_its_parents_state(tmp_path):
    state = new("state", "state_open", bytes(tmp_path / "state"))
    db = psilab.Database.build(tmp_path / "db", ["fig"])
    with ThreadPoolExecutor() as pool, psilab.Server(db) as server:
        if (child := os.fork()) == 0:
            try:
                connection = new("connection", "connect", server.address.encode(), c_double(30))
                call("prepare", connection, Handle("result").out, state, c_uint64(), config_of({}))
            except psilab.UsageError as error:
                os._exit("forked process" not in str(error))
            finally:
                os._exit(1)
        pool.submit(server.serve_one)
        assert os.waitpid(child, 0)[1] == 0
