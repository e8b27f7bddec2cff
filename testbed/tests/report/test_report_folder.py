"""What a report leaves on the disk, and what it refuses."""

import errno
import os

import pytest

from psilab.errors import PsilabError, UsageError
from report_samples import bare_run, good_run, lost_run, save_records, write_experiment


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_the_same_records_give_the_same_bytes(tmp_path, monkeypatch):
    built = []
    for moment in ("0", "1000000000"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", moment)
        (folder := tmp_path / moment).mkdir()
        save_records(folder, [bare_run(1), bare_run(2)])
        assert write_experiment(folder).is_file()
        built.append(contents(folder))
    assert built[0] == built[1]
    assert built[0]["plots/time.pdf"].startswith(b"%PDF")


def test_a_rebuild_removes_its_own_stale_files_and_no_others(tmp_path):
    write_experiment(save_records(tmp_path, [good_run()]))
    (tmp_path / "plots/mine.svg").write_text("mine")
    write_experiment(save_records(tmp_path, [lost_run("failed", "timed out")]))
    left = contents(tmp_path)
    problems = {f"tables/problems.{suffix}" for suffix in ("md", "csv", "tex")}
    assert left.keys() == {"records.jsonl", "report.html", "plots/mine.svg", *problems}
    assert b"timed out" in left["report.html"]


def test_a_full_disk_leaves_the_old_report_whole(tmp_path, monkeypatch):
    write_experiment(save_records(tmp_path, [lost_run("failed", "old")]))
    before = contents(save_records(tmp_path, [lost_run("failed", "new")]))
    room = [None, None]

    def fill_up(_descriptor):
        if not room:
            raise OSError(errno.ENOSPC, "No space left on device")
        room.pop()

    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(PsilabError, match=r"cannot write .*problems\.tex: No space left"):
        write_experiment(tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([], "holds no records"),
        ([good_run(), good_run() | {"seconds": None}], "record 2 lacks the field seconds"),
        ([good_run() | {"phases": {}}], "lacks the field phases.base.seconds"),
        ([good_run() | {"link": {"name": "lan"}}], "lacks the field link.emulated"),
        ([good_run() | {"bytes": "many"}], 'bytes is "many", not a number'),
        ([good_run() | {"seconds": float("nan")}], "seconds is NaN"),
        ([good_run() | {"server_size": -1}], "server_size is -1, not zero or more"),
        ([good_run() | {"client": []}], r"client is \[\], not an object"),
        ([good_run() | {"status": "fine"}], 'status is "fine"'),
    ],
)
def test_unusable_records_are_named_and_nothing_is_written(tmp_path, records, message):
    with pytest.raises(UsageError, match=message):
        write_experiment(save_records(tmp_path, records))
    assert contents(tmp_path).keys() == {"records.jsonl"}
