"""Ways to count the instructions that a run takes in user space."""

import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from psilab.commands.regress.program import (
    PATIENCE_SECONDS,
    HungError,
    Program,
    Record,
    RunError,
    finish,
    read_record,
    started,
)
from psilab.commands.regress.suite import Case

PLUGIN = Path(__file__).with_name("count_plugin.c")
LISTENING = re.compile(r"listening on (\S+)\n")


@dataclass(frozen=True)
class Counter:
    name: str
    """Says whose instructions they are, and if the CPU is emulated."""
    runner: Sequence[str]
    pattern: str
    """Finds counts in what it writes to standard error. They add up."""

    def read(self, errors: str) -> int:
        found = re.findall(self.pattern, errors, re.MULTILINE)
        if not (total := sum(int(count.replace(",", "")) for count in found)):
            raise RunError(f"{self.runner[0]} gave no count: {errors.strip() or 'it said nothing'}")
        return total

    def probe(self, path: Path) -> None:
        """Raises, with the reason, unless it can count this program."""
        if not shutil.which(self.runner[0]):
            raise RunError(f"{self.runner[0]} is not installed")
        with started([*self.runner, path, "backends", "--json"]) as process:
            self.read(finish(process)[1])

    def count(self, counted: Program, case: Case) -> Record:
        """Starts each party by itself: `bench` kills a server that it forked, count and all."""
        command = counted.command(case)
        with tempfile.NamedTemporaryFile() as log:
            with started([*command, "--listen=127.0.0.1:0"], log.file) as server:
                address = _address(server, Path(log.name))
                with started([*command, f"--connect={address}"]) as client:
                    output, errors = finish(client)
                finish(server)
            counts = {"server": self.read(_text(Path(log.name))), "client": self.read(errors)}
        return read_record(output) | {"counter": self.name, "instructions": counts}


def _text(log: Path) -> str:
    return log.read_text(encoding="utf-8", errors="replace")


def _address(server: subprocess.Popen[str], log: Path) -> str:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := LISTENING.search(_text(log))):
        if server.poll() is not None:
            raise RunError(f"the server ended with status {server.returncode} before it listened")
        if time.monotonic() > deadline:
            raise HungError("the server did not listen")
        time.sleep(0.01)
    return found[1]


HARDWARE = Counter(
    "hardware counters",
    # A CPU with two kinds of core has a counter for each, and neither may be scaled up.
    ("perf", "stat", "--no-scale", "--field-separator=,", "--event=instructions:u", "--"),
    r"^(\d+),[^,]*,[^,]*instructions",
)
VALGRIND = Counter(
    "valgrind's emulated CPU",
    ("valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"),
    r"I +refs: +([\d,]+)",
)


def qemu_counter(name: str, emulator: str, cpu: str, folder: Path) -> Counter:
    """Compiles the plugin into `folder`."""
    plugin = folder / "count_plugin.so"
    if not plugin.exists():
        with started(["cc", "-O2", "-shared", "-fPIC", "-o", plugin, PLUGIN]) as compiler:
            finish(compiler)
    runner = (emulator, "-cpu", cpu, "-plugin", str(plugin).replace(",", ",,"))
    return Counter(f"{name} on an emulated {cpu}", runner, r"^guest instructions: (\d+)")
