"""Runs that failed, were skipped or were flagged, with their reasons."""

from collections.abc import Sequence
from dataclasses import dataclass

from psilab.report.case_tables import case_cells, case_columns
from psilab.report.results import grouped
from psilab.report.runs import Run
from psilab.report.table import Column, Table
from psilab.report.text import counted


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
        return ", ".join(filter(None, (run.fields.text("repeat") for run in self.runs)))


def collect_problems(runs: Sequence[Run]) -> list[Problem]:
    last_success = {_attempt(run): run.fields.position for run in runs if run.status == "ok"}

    def verdict(run: Run) -> tuple[str, str, str]:
        reasons = [*run.fields.sentences("error"), *run.fields.sentences("flags")]
        if not reasons:
            reasons = ["wrong result" if run.fields.flag("correct") is False else "no reason given"]
        outcome = "flagged" if run.status == "ok" else run.status
        retried = run.status == "failed" and run.fields.text("repeat")
        if retried and last_success.get(_attempt(run), 0) > run.fields.position:
            outcome = "failed, later succeeded"
        return outcome, "; ".join(reasons), run.request

    troubled = (run for run in runs if run.status != "ok" or run.fields.sentences("flags"))
    problems = [
        Problem(outcome, reason, alike)
        for (outcome, reason, _), alike in grouped(troubled, verdict).items()
    ]
    return sorted(problems, key=lambda p: (p.outcome, p.runs[0].setting, p.runs[0].sizes))


def _attempt(run: Run) -> tuple[str, str]:
    return run.request, run.fields.text("repeat")


def problem_table(problems: Sequence[Problem]) -> Table:
    labels = case_columns(problems[0].runs[0].setting) if problems else []
    columns = [Column("Outcome"), *labels, Column("Repeats"), Column("Reason")]
    rows = [
        case_cells(problem.runs[0].setting, problem.runs[0].sizes)
        | {"Outcome": problem.outcome, "Repeats": problem.repeats, "Reason": problem.reason}
        for problem in problems
    ]
    explanation = (
        "Failed and skipped runs are in no figure; flagged runs are kept. Repeats count from 0. "
        "Where nothing ran, the back ends are those asked for."
    )
    return Table("problems", "Failed, skipped and flagged", explanation, columns, rows)


def tally(runs: Sequence[Run], problems: Sequence[Problem]) -> list[str]:
    """As in ["12 good runs", "1 failed"]."""
    outcomes = grouped(problems, lambda problem: problem.outcome)
    return [
        counted(sum(run.status == "ok" for run in runs), "good run"),
        *(f"{sum(len(p.runs) for p in alike):,} {outcome}" for outcome, alike in outcomes.items()),
    ]
