"""Runs a case with one side's psi, and checks its record."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from psilab.devices.device import ROLES
from psilab.devices.launch import ExitError, run_program
from psilab.devices.outcome import RunError, parse_json
from psilab.errors import UsageError
from psilab.plan.catalog import Psi
from psilab.run.records import SCHEMA, Record, parse_record

from .suite import Case

SIDES = ("base", "head")
TIME_LIMIT = 30.0
MEMORY_FOLDER = Path("/dev/shm")
PARTY_MEASURES = ("bytes_sent", "cpu_seconds", "peak_memory_bytes")
MEASURES = (
    *("seconds", "bytes", "rounds", "phases.base"),
    *(f"{role}.{name}" for role in ROLES for name in PARTY_MEASURES),
)


def is_refusal(error: RunError | None) -> bool:
    """Whether the program took the case for bad usage."""
    return isinstance(error, ExitError) and error.outcome.status == UsageError.exit_status


def available_backends(psi: Psi) -> list[str]:
    return [name for name, available in psi.backends.items() if available]


def open_program(path: Path, runner: Sequence[str] = ()) -> Psi:
    psi = Psi(path, runner)
    if not psi.protocols or not available_backends(psi):
        raise RunError("it lists no protocol or no back end")
    return psi


def bench_command(psi: Psi, case: Case) -> list[str]:
    # Some choices need the flag too, and it changes no run.
    insecure = ["--insecure"] * bool(psi.protocols[case.protocol].insecure or case.options)
    return [*psi.command, "bench", "--json", *case.flags, *insecure]


def correct_record(output: list[str]) -> Record:
    fields = parse_json("it", output)
    if not isinstance(fields, dict) or fields.get("schema") != SCHEMA:
        raise RunError(f"wrote no record of schema {SCHEMA}")
    record = parse_record(fields, "its record", RunError)
    if not record.correct:
        raise RunError("the result differs from the plain intersection")
    return record


def bench(psi: Psi, case: Case) -> Record:
    """Puts stores in memory if it can, as a disk's syncs would hide the program's own time."""
    parent = MEMORY_FOLDER if os.access(MEMORY_FOLDER, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="psilab-", dir=parent) as folder:
        words = [*bench_command(psi, case), *[f"--scratch={folder}"] * case.stored]
        record = correct_record(run_program(words, TIME_LIMIT).output)
    for path in MEASURES:
        if record.at(path) is None:
            raise RunError(f"its record lacks the field {path}")
    return record
