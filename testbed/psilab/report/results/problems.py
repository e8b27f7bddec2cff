"""Runs that failed, were skipped or were flagged, with their reasons."""

from collections.abc import Sequence
from dataclasses import dataclass

from psilab.report.results.cases import grouped
from psilab.report.results.labels import case_cells
from psilab.report.results.runs import Run
from psilab.report.table import Row, Table
from psilab.report.text import counted, shown

LONGEST_REASON = 600
"""On a terminal."""


@dataclass(frozen=True)
class Problem:
    """The runs of one case that went wrong in the same way."""

    outcome: str
    reason: str
    runs: Sequence[Run]

    @property
    def repeats(self) -> str:
        if self.outcome == "skipped":
            return ""
        return ", ".join(filter(None, (shown(run.record.repeat) for run in self.runs)))


def collect_problems(runs: Sequence[Run]) -> list[Problem]:
    last_success = {_attempt(run): run.position for run in runs if run.status == "ok"}

    def verdict(run: Run) -> tuple[str, str, str]:
        reasons = [*filter(None, [run.record.error]), *run.record.flags]
        if not reasons:
            reasons = ["wrong result" if run.record.correct is False else "no reason given"]
        outcome = "flagged" if run.status == "ok" else run.status
        retried = run.status == "failed" and shown(run.record.repeat)
        if retried and last_success.get(_attempt(run), 0) > run.position:
            outcome = "failed, later succeeded"
        return outcome, "; ".join(reasons), run.request

    troubled = (run for run in runs if run.status != "ok" or run.record.flags)
    problems = [
        Problem(outcome, reason, alike)
        for (outcome, reason, _), alike in grouped(troubled, verdict).items()
    ]
    return sorted(problems, key=lambda p: (p.outcome, p.runs[0].setting, p.runs[0].sizes))


def _attempt(run: Run) -> tuple[str, str]:
    return run.request, shown(run.record.repeat)


def problem_table(problems: Sequence[Problem]) -> Table:
    rows: list[Row] = [
        {
            "Outcome": problem.outcome,
            **case_cells(problem.runs[0].setting, problem.runs[0].sizes),
            "Repeats": problem.repeats,
            "Reason": problem.reason,
        }
        for problem in problems
    ]
    explanation = (
        "Failed and skipped runs are in no figure; flagged runs are kept. Repeats count from 0. "
        "Where nothing ran, the back ends are those asked for."
    )
    return Table("problems", "Failed, skipped and flagged", explanation, rows)


def tally(runs: Sequence[Run], problems: Sequence[Problem]) -> list[str]:
    """As in ["12 good runs", "1 failed"]."""
    outcomes = grouped(problems, lambda problem: problem.outcome)
    return [
        counted(sum(run.status == "ok" for run in runs), "good run"),
        *(f"{sum(len(p.runs) for p in alike):,} {outcome}" for outcome, alike in outcomes.items()),
    ]


def dates(runs: Sequence[Run]) -> list[str]:
    """As in ["2026-01-02 to 2026-01-05"]; empty if no run says when it started."""
    days = sorted({run.record.started[:10] for run in runs} - {""})
    return [" to ".join(dict.fromkeys((days[0], days[-1])))] if days else []
