import resource
import signal

import pytest

from psilab.errors import PsilabError, UsageError
from psilab.run.records import open_journal, read_records


def test_a_torn_line_is_kept_and_costs_no_other_record(tmp_path):
    before = '{"schema": 1, "n": 1}\n{"schema": 1, "n'
    (tmp_path / "records.jsonl").write_text(before)
    with open_journal(tmp_path) as journal:
        journal.append({"schema": 1, "n": 3})
    with pytest.warns(UserWarning, match="line 2: not a record"):
        assert [record["n"] for record in read_records(tmp_path)] == [1, 3]
    assert (tmp_path / "records.jsonl").read_text().startswith(before)


def test_a_full_disk_leaves_no_part_of_a_record(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    with open_journal(tmp_path) as journal:
        journal.append({"schema": 1})
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            with pytest.raises(PsilabError, match=r"cannot write .*records\.jsonl"):
                journal.append({"schema": 1, "padding": "x" * 200})
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)
    assert read_records(tmp_path) == [{"schema": 1}]


def test_a_newer_schema_is_refused(tmp_path):
    (tmp_path / "records.jsonl").write_text('{"schema": 2}\n')
    with pytest.raises(UsageError, match="line 1: schema 2"):
        read_records(tmp_path)


def test_a_file_is_not_taken_for_the_folder(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(UsageError, match="not a folder"), open_journal(tmp_path / "out"):
        pass
