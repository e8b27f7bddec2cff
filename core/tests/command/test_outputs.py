"""--out and --stats appear whole or not at all, and standard output holds the result alone."""

import json
import os
import signal
import stat
from pathlib import Path
from subprocess import DEVNULL

import pytest

from command import Psi
from peers import closed_port
from service import wait_until
from sets import write_random

either_flag = pytest.mark.parametrize("flag", ["--out", "--stats"])


def snapshot(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_files_replace_older_ones_and_leave_nothing_else(psi, sets, tmp_path):
    out, stats = tmp_path / "out", tmp_path / "stats"
    out.write_text("older and longer\n" * 1000)
    assert psi.local(sets, "--out", out, "--stats", stats).result() == b""
    assert out.read_bytes() == sets.expected
    assert json.loads(stats.read_text())["matches"] == 7
    assert set(snapshot(tmp_path)) == {"server.txt", "client.txt", "out", "stats"}


def test_no_match_gives_an_empty_file(psi, tmp_path):
    psi.local(write_random(tmp_path, 5, 5, shared=0), "--out", tmp_path / "out").result()
    assert (tmp_path / "out").read_bytes() == b""


@either_flag
@pytest.mark.parametrize("alias", [None, os.symlink, os.link], ids=["same", "symlink", "link"])
def test_an_input_is_never_overwritten(psi, sets, tmp_path, flag, alias):
    for file in (sets.server, sets.client):
        target = file.with_suffix(".alias") if alias else file
        if alias:
            alias(file, target)
        before = snapshot(tmp_path)
        psi.local(sets, flag, target).assert_fails(2, "overwrite|input")
        assert snapshot(tmp_path) == before


def test_result_and_record_cannot_share_a_file(psi, sets, tmp_path):
    psi.local(sets, "--out", tmp_path / "both", "--stats", tmp_path / "both").assert_fails(2)
    assert not (tmp_path / "both").exists()


@either_flag
def test_a_failed_run_keeps_the_older_file(psi, sets, tmp_path, flag):
    (tmp_path / "older").write_text("older\n")
    before = snapshot(tmp_path)
    with closed_port() as address:
        psi.query(sets, address, "--timeout", 0.3, flag, tmp_path / "older").assert_fails(1)
    assert snapshot(tmp_path) == before


@either_flag
def test_an_impossible_path_is_refused_before_the_run(psi, sets, tmp_path, flag):
    with closed_port() as address:
        outcome = psi.query(sets, address, "--timeout", 1, flag, tmp_path / "absent" / "file")
    outcome.assert_fails(2, "absent/file")


def test_a_full_standard_output_fails_the_run(psi, sets):
    with Path("/dev/full").open("wb") as full:
        psi.local(sets, stdout=full).assert_fails(1, "no space")
        psi.run("backends", "--json", stdout=full).assert_fails(1, "no space")


@either_flag
def test_a_full_device_fails_the_run(psi, sets, flag):
    # By descriptor, so that a program that renames a file over its target cannot harm /dev/full.
    with Path("/dev/full").open("wb") as full:
        fd = full.fileno()
        outcome = psi.local(sets, flag, f"/proc/self/fd/{fd}", pass_fds=[fd], stdout=DEVNULL)
    outcome.assert_fails(1, "no space")


@either_flag
def test_a_write_that_fails_halfway_leaves_no_file(psi, sets, tmp_path, flag):
    limited = Psi(psi.tree, ("env", "--ignore-signal=XFSZ", "prlimit", "--fsize=100"))
    assert len(sets.expected) > 100
    before = snapshot(tmp_path)
    limited.local(sets, flag, tmp_path / "file", stdout=DEVNULL).assert_fails(1, "too large")
    assert snapshot(tmp_path) == before


@either_flag
@pytest.mark.parametrize(
    ("older", "mode"), [(None, 0o600), (0o644, 0o600), (0o600, 0o600), (0o640, 0o640)]
)
def test_a_file_is_never_for_everyone(release, sets, tmp_path, flag, older, mode):
    file = tmp_path / "file"
    if older:
        file.touch()
        file.chmod(older)
    release.local(sets, flag, file, umask=0).result()
    assert stat.S_IMODE(file.stat().st_mode) == mode


def test_a_servers_records_are_for_its_owner_alone(release, sets, tmp_path):
    stats = tmp_path / "stats"
    with release.serve(sets, "--stats", stats, umask=0) as server:
        release.query(sets, server.address).result()
        wait_until(stats.exists)
    assert stat.S_IMODE(stats.stat().st_mode) == 0o600


@either_flag
@pytest.mark.parametrize(
    ("blow", "no_tmpfile"),
    [(signal.SIGKILL, 0), (signal.SIGINT, 0), (signal.SIGTERM, 1), (signal.SIGUSR1, 1)],
)
def test_a_signal_leaves_no_part_behind(
    release, sets, tmp_path, odd_system, flag, blow, no_tmpfile
):
    (tmp_path / "older").write_text("older\n")
    before = snapshot(tmp_path)
    env = odd_system(signal=blow, no_tmpfile=no_tmpfile)
    assert release.local(sets, flag, tmp_path / "older", env=env).status == -blow
    assert snapshot(tmp_path) == before


def test_a_file_system_without_nameless_files_gets_the_result(release, sets, tmp_path, odd_system):
    out = tmp_path / "out"
    release.local(sets, "--out", out, env=odd_system(no_tmpfile=1), umask=0).result()
    assert (out.read_bytes(), stat.S_IMODE(out.stat().st_mode)) == (sets.expected, 0o600)
    assert set(snapshot(tmp_path)) == {"server.txt", "client.txt", "out"}
