"""One side's psi: what it lists, and its benchmark."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from psilab.commands.regress.suite import Case
from psilab.errors import PsilabError
from psilab.run.records import SCHEMA

Record = dict[str, Any]

SIDES = ("base", "head")
ROLES = ("server", "client")
BAD_USAGE = 2
PATIENCE_SECONDS = 30.0
MEMORY_FOLDER = Path("/dev/shm")


class RunError(PsilabError):
    """A crash, a hang or a wrong result."""


class RefusedError(RunError):
    """The program took the case for bad usage."""


class HungError(RunError):
    pass


@contextmanager
def started(
    words: Sequence[str | Path], errors: IO[bytes] | int = subprocess.PIPE
) -> Iterator[subprocess.Popen[str]]:
    """A process that, with its children, does not outlive the block."""
    try:
        process = subprocess.Popen(
            words,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            errors="replace",
            env=os.environ | {"LC_ALL": "C"},
            process_group=0,
        )
    except OSError as error:
        raise RunError(f"cannot run {words[0]}: {error.strerror}") from error
    with process:
        try:
            yield process
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def finish(process: subprocess.Popen[str], patience: float = PATIENCE_SECONDS) -> tuple[str, str]:
    """What it wrote to standard output and to standard error, if it ended well."""
    try:
        output, errors = process.communicate(timeout=patience)
    except subprocess.TimeoutExpired:
        raise HungError(f"did not end within {patience:g} s") from None
    status, errors = process.returncode, errors or ""
    if status < 0:
        raise RunError(f"was killed by signal {-status} ({signal.strsignal(-status)})")
    if status > 0:
        lines = errors.strip().splitlines()
        last = ([line for line in lines if line.startswith("psi: ")] or lines or [""])[-1]
        kind = RefusedError if status == BAD_USAGE else RunError
        raise kind(last.removeprefix("psi: ") or f"ended with status {status}")
    return output, errors


def read_record(output: str) -> Record:
    try:
        record: Record = json.loads(output)
        if record["schema"] != SCHEMA:
            raise RunError(f"wrote a record of schema {record['schema']!r}, not {SCHEMA}")
        if record["correct"] is not True:
            raise RunError("the result differs from the plain intersection")
    except (ValueError, TypeError, KeyError) as error:
        raise RunError("wrote no record") from error
    return record


@dataclass(frozen=True)
class Program:
    path: Path
    runner: Sequence[str] = ()
    """The emulator or the counter that it runs under, if any."""

    def _list(self, what: str, keys: set[str]) -> list[dict[str, Any]]:
        with started([*self.runner, self.path, what, "--json"]) as process:
            output, _ = finish(process)
        with suppress(ValueError, TypeError, AttributeError):
            listed: list[dict[str, Any]] = json.loads(output)
            if all(keys <= entry.keys() for entry in listed):
                return listed
        raise RunError(f"`{what} --json` gave no list")

    @cached_property
    def protocols(self) -> dict[str, dict[str, Any]]:
        return {entry["name"]: entry for entry in self._list("protocols", {"name", "options"})}

    @cached_property
    def backends(self) -> list[str]:
        """Those that it can run here."""
        listed = self._list("backends", {"name", "available"})
        return [entry["name"] for entry in listed if entry["available"]]

    def check(self) -> None:
        if not self.protocols or not self.backends:
            raise RunError("it lists no protocol or no back end")

    def command(self, case: Case) -> list[str]:
        listed = self.protocols[case.protocol]
        # Some choices need the flag too, and it changes no run.
        insecure = ["--insecure"] * bool(
            listed.get("insecure") or (case.options and "insecure" in listed)
        )
        return [*self.runner, str(self.path), "bench", "--json", *case.flags, *insecure]

    def bench(self, case: Case) -> Record:
        with _scratch(case) as flags, started([*self.command(case), *flags]) as process:
            return read_record(finish(process)[0])


@contextmanager
def _scratch(case: Case) -> Iterator[list[str]]:
    """Puts stores in memory if it can, as a disk's syncs would drown the program's own time."""
    if not case.stored:
        yield []
        return
    parent = MEMORY_FOLDER if os.access(MEMORY_FOLDER, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="psilab-", dir=parent) as folder:
        yield [f"--scratch={folder}"]
