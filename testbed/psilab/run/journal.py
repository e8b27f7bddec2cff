"""records.jsonl: one JSON object a run, only ever appended to."""

import fcntl
import json
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from psilab.errors import PsilabError, UsageError
from psilab.run.records import SCHEMA, Record, parse_record

FILE_NAME = "records.jsonl"


def read_records(folder: Path) -> list[Record]:
    objects = enumerate(read_objects(folder / FILE_NAME), start=1)
    return [parse_record(fields, f"record {number}") for number, fields in objects]


def read_objects(path: Path) -> list[dict[str, Any]]:
    """Warns of each line that is not a record, as a power cut may leave, and passes over it."""
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error

    records = []
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict) or "schema" not in record:
            warnings.warn(f"{path}, line {number}: not a record, so left out", stacklevel=2)
        elif record["schema"] != SCHEMA:
            raise UsageError(
                f"{path}, line {number}: schema {record['schema']!r} is not {SCHEMA}; "
                "a newer psilab may read it"
            )
        else:
            records.append(record)
    return records


class Journal:
    """The open file of one run. A record is on the disk by the time append returns."""

    def __init__(self, path: Path, descriptor: int) -> None:
        self._path = path
        self._descriptor = descriptor

    def append(self, record: Record) -> None:
        size = os.fstat(self._descriptor).st_size
        torn = size > 0 and os.pread(self._descriptor, 1, size - 1) != b"\n"
        rest = b"\n" * torn + json.dumps(record.as_json()).encode() + b"\n"
        try:
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
            os.fsync(self._descriptor)
        except OSError as error:
            os.ftruncate(self._descriptor, size)
            raise PsilabError(f"cannot write {self._path}: {error.strerror}") from error


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """Makes the folder if need be, and keeps other runs out of it."""
    path = folder / FILE_NAME
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o666)
    except FileExistsError as error:
        raise UsageError(f"{folder} is a file, not a folder") from error
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise UsageError(f"another psilab is running into {folder}") from error
        yield Journal(path, descriptor)
    finally:
        os.close(descriptor)
