"""Traffic and rounds, which the sizes and the options fix."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from psilab.report.results.cases import grouped

from .findings import Finding, Verdict
from .program import SIDES
from .runs import Runs, exact_measures
from .suite import AUTO, Case

JOBS = 2
REPEATS_OF_A_CHANGE = 2


@dataclass(frozen=True)
class Exact:
    case: Case
    measure: str
    base: frozenset[int]
    """Every value seen; there should be one."""
    head: frozenset[int]

    @property
    def verdict(self) -> Verdict:
        if min(self.head) > max(self.base):
            return Verdict.REGRESSION
        if max(self.head) < min(self.base):
            return Verdict.IMPROVEMENT
        return Verdict.UNCHANGED if len(self.base | self.head) == 1 else Verdict.UNDECIDED

    @property
    def values(self) -> str:
        base, head = (" or ".join(f"{n:,}" for n in sorted(ns)) for ns in (self.base, self.head))
        return f"{base} → {head}"


def check(runs: Runs) -> None:
    """Runs each case that HEAD has, and again where it differs, to see if the values hold still."""
    first = [(c, side) for c in runs.cases["head"] for side in SIDES if c in runs.cases[side]]
    _run_all(runs, first)
    changed = dict.fromkeys(e.case for e in compare(runs) if e.verdict != Verdict.UNCHANGED)
    _run_all(runs, [(case, side) for case in changed for side in SIDES] * REPEATS_OF_A_CHANGE)


def _run_all(runs: Runs, work: list[tuple[Case, str]]) -> None:
    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(lambda job: runs.run(job[0], job[1], "exact"), work))


def compare(runs: Runs) -> list[Exact]:
    """Over all runs so far. A phase that a side lacks has no traffic."""
    compared = []
    for case in runs.comparable:
        sides = [[exact_measures(record) for record in runs.results[case, side]] for side in SIDES]
        for measure in sides[0][0] | sides[1][0]:
            base, head = (frozenset(run.get(measure, 0) for run in side) for side in sides)
            compared.append(Exact(case, measure, base, head))
    return compared


def findings(compared: list[Exact]) -> list[Finding]:
    """One for each case and verdict."""
    changed = (exact for exact in compared if exact.verdict != Verdict.UNCHANGED)
    found = []
    for (case, verdict), group in grouped(changed, lambda e: (e.case, e.verdict)).items():
        detail = "; ".join(f"{exact.measure} {exact.values}" for exact in group)
        # Machines differ in their back ends, all of which send the same.
        change = f"{replace(case, backend=AUTO)}: {detail}" if verdict == Verdict.REGRESSION else ""
        found.append(Finding(verdict, str(case), detail, change=change))
    return found
