"""Runs cases on either side, and keeps every record and every failure."""

from collections.abc import Mapping
from typing import Any

from psilab.devices.device import ROLES
from psilab.devices.outcome import RunError, TimeLimitError
from psilab.plan.catalog import Psi
from psilab.run.records import Record, new_record

from .findings import Finding, Verdict
from .program import SIDES, available_backends, bench, is_refusal
from .suite import Case, exact_cases, timed_cases

TIMES = ("wall time", "CPU time")
MEMORIES = tuple(f"{role} memory" for role in ROLES)


def exact_measures(record: Record) -> dict[str, int]:
    return {
        "bytes": record.at("bytes"),
        "rounds": record.at("rounds"),
        **{f"{name} bytes": phase.bytes for name, phase in record.phases.items()},
        **{f"{role} bytes": record.at(f"{role}.bytes_sent") for role in ROLES},
    }


def timed_measures(case: Case, record: Record) -> dict[str, float]:
    """All positive. A search for a key is left out, with whatever cannot be told apart from it."""
    wall = record.seconds
    cpu = sum(record.at(f"{role}.cpu_seconds") for role in ROLES if role != case.searches_for_key)
    if case.searches_for_key:
        wall -= record.phases["base"].seconds
    values = [wall, cpu, *(record.at(f"{role}.peak_memory_bytes") for role in ROLES)]
    return {name: max(value, 1e-9) for name, value in zip(TIMES + MEMORIES, values, strict=True)}


def _cases_of(program: Psi) -> list[Case]:
    protocols, backends = program.protocols.values(), available_backends(program)
    return [case for protocol in protocols for case in exact_cases(protocol, backends)]


class Runs:
    def __init__(self, programs: Mapping[str, Psi]) -> None:
        self.programs = programs
        self.cases = {side: _cases_of(programs[side]) for side in SIDES}
        self.records: list[dict[str, Any]] = []
        """The lines of runs.jsonl."""
        self.results: dict[tuple[Case, str], list[Record]] = {}
        self.failures: dict[tuple[Case, str], RunError] = {}
        self._hanging: set[tuple[str, str]] = set()

    @property
    def comparable(self) -> list[Case]:
        """Those that both sides have run, and never failed."""
        return [
            case
            for case in self.cases["head"]
            if all((case, s) in self.results and (case, s) not in self.failures for s in SIDES)
        ]

    @property
    def timed(self) -> list[Case]:
        head, comparable = self.programs["head"], self.comparable
        cases = (
            timed_cases(protocol, available_backends(head)) for protocol in head.protocols.values()
        )
        return [case for some in cases for case in some if case in comparable]

    def keep(self, record: Record, case: Case, side: str, stage: str) -> None:
        self.records.append({"side": side, "stage": stage, "case": str(case)} | record.as_json())

    def run(self, case: Case, side: str, stage: str) -> Record | None:
        """None if it failed."""
        try:
            record = self._bench(case, side)
        except RunError as error:
            self.failures.setdefault((case, side), error)
            self.keep(new_record(error=str(error)), case, side, stage)
            return None
        self.results.setdefault((case, side), []).append(record)
        self.keep(record, case, side, stage)
        return record

    def _bench(self, case: Case, side: str) -> Record:
        if (case.protocol, side) in self._hanging:
            raise RunError("not run, as another case of its protocol hung")
        try:
            return bench(self.programs[side], case)
        except TimeLimitError:
            self._hanging.add((case.protocol, side))
            raise

    def findings(self) -> list[Finding]:
        """On each case that could not be compared."""
        comparable = self.comparable
        cases = dict.fromkeys(self.cases["head"] + self.cases["base"])
        return [self._why_not(case) for case in cases if case not in comparable]

    def _why_not(self, case: Case) -> Finding:
        base, head = (self.failures.get((case, side)) for side in SIDES)
        if is_refusal(head) and (case, "base") not in self.results:
            return Finding(Verdict.LISTED, str(case), f"HEAD refuses it: {head}")
        if head:
            return Finding(Verdict.REGRESSION, str(case), f"fails in HEAD: {head}")
        if base:
            return Finding(Verdict.LISTED, str(case), f"fails in BASE alone: {base}")
        side = "HEAD" if case in self.cases["head"] else "BASE"
        return Finding(Verdict.LISTED, str(case), f"only {side} has it")
