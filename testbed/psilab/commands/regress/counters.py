"""Ways to count the instructions that a run takes in user space."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from psilab.devices.launch import ProcessGroup, run_program
from psilab.devices.outcome import RunError
from psilab.devices.route import LOOPBACK
from psilab.plan.catalog import Psi
from psilab.run.records import Record

from .program import TIME_LIMIT, bench_command, correct_record
from .suite import Case

PLUGIN = Path(__file__).with_name("count_plugin.c")
PLAIN_NUMBERS = {"LC_ALL": "C"}


@dataclass(frozen=True)
class Counter:
    name: str
    """Says whose instructions they are, and if the CPU is emulated."""
    runner: Sequence[str]
    pattern: str
    """Finds counts in what it writes to standard error. They add up."""

    def read(self, lines: Sequence[str]) -> int:
        errors = "\n".join(lines)
        found = re.findall(self.pattern, errors, re.MULTILINE)
        if not (total := sum(int(count.replace(",", "")) for count in found)):
            raise RunError(f"{self.runner[0]} gave no count: {errors or 'it said nothing'}")
        return total

    def probe(self, path: Path) -> None:
        """Raises, with the reason, unless it can count this program."""
        if not shutil.which(self.runner[0]):
            raise RunError(f"{self.runner[0]} is not installed")
        words = [*self.runner, str(path), "backends", "--json"]
        self.read(run_program(words, TIME_LIMIT, PLAIN_NUMBERS).errors)

    def count(self, psi: Psi, case: Case) -> Record:
        """Starts each party by itself: `bench` kills a server that it forked, count and all."""
        command = bench_command(psi, case)
        with ProcessGroup(TIME_LIMIT, environment=PLAIN_NUMBERS) as group:
            server = group.start("server", [*command, f"--listen={LOOPBACK}:0"])
            address = f"{LOOPBACK}:{group.port_of(server)}"
            client = group.start("client", [*command, f"--connect={address}"])
            group.wait()
            counts = {party.name: self.read(party.outcome.errors) for party in (server, client)}
            record = correct_record(client.outcome.output)
        return record | {"counter": self.name, "instructions": counts}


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
        run_program(["cc", "-O2", "-shared", "-fPIC", "-o", plugin, PLUGIN])
    runner = (emulator, "-cpu", cpu, "-plugin", str(plugin).replace(",", ",,"))
    return Counter(f"{name} on an emulated {cpu}", runner, r"^guest instructions: (\d+)")
