"""A comparison in words and tables."""

from collections.abc import Iterable, Sequence

from psilab.report.table import Column, Row, Table
from psilab.report.text import clip, counted, printable
from psilab.report.units import BYTES, COUNT, SECONDS, Unit

from . import timing
from .comparison import Comparison
from .counts import TOLERANCE
from .findings import TRAILER, Finding, Status, Verdict
from .program import SIDES
from .runs import MEMORIES, TIMES
from .suite import Case

LONGEST_TEXT = 400
HEADLINES = {
    Status.PASSED: "No regression",
    Status.REGRESSED: "Regression",
    Status.UNDECIDED: "Could not tell",
}


def headline(result: Comparison) -> str:
    scope = " in the exact measures" if result.fail_on == "exact" else ""
    accepted = any(finding.verdict == Verdict.ACCEPTED for finding in result.findings)
    beyond = ", beyond what was accepted" if accepted and result.status == Status.PASSED else ""
    return HEADLINES[result.status] + scope + beyond


def facts(result: Comparison) -> list[str]:
    found = [f"{side.upper()}: {_text(result.names[side])}" for side in SIDES]
    if result.exact_results:
        exact = len({measure.case for measure in result.exact_results})
        timed = len({answer.question.case for answer in result.timed} - {None})
        found.append(
            f"{counted(exact, 'case')} compared exactly, {timed} timed and "
            f"{len(result.counting.counts)} counted in {result.seconds:.0f} s"
        )
    found += [
        f"{answer.question.measure} over all cases {answer.change} ({answer.bounds})"
        for answer in result.timed
        if answer.question.case is None
    ]
    machines = (record.get("client", {}).get("machine") for record in result.records)
    if machine := next(filter(None, machines), None):
        emulated = ", emulated" if machine.get("emulated") else ""
        found.append(_text(f"{machine.get('cpu')}, {machine.get('arch')}{emulated}"))
    return found


def trailer(result: Comparison) -> str:
    return f"{TRAILER}: {result.token} REASON"


def _text(text: str) -> str:
    return clip(printable(text), LONGEST_TEXT)


def _table(name: str, title: str, explanation: str, rows: Iterable[Row]) -> Table:
    cleaned = [{k: _text(v) if isinstance(v, str) else v for k, v in row.items()} for row in rows]
    return Table(name, title, explanation, cleaned)


def verdict_text(finding: Finding, fail_on: str) -> str:
    severe = finding.verdict in (Verdict.REGRESSION, Verdict.UNDECIDED)
    ignored = severe and not finding.exact and fail_on == "exact"
    return f"{finding.verdict}{' (reported only)' if ignored else ''}"


def finding_table(result: Comparison, findings: Sequence[Finding]) -> Table:
    explanation = "Changes run from BASE to HEAD, and a timed one has its bounds in brackets."
    if result.token:
        explanation += (
            f" If the exact changes are meant, end a commit's message with `{trailer(result)}`."
        )
    rows: Iterable[Row] = (
        {"Verdict": verdict_text(f, result.fail_on), "Case": f.subject, "What": f.detail}
        for f in findings
    )
    return _table("findings", "Findings", explanation, rows)


def _exact_table(result: Comparison) -> Table:
    columns = {e.measure: Column(e.measure.capitalize(), COUNT) for e in result.exact_results}
    rows: dict[Case, Row] = {}
    for exact in result.exact_results:
        row = rows.setdefault(
            exact.case, {"Case": str(exact.case), **dict.fromkeys(columns.values())}
        )
        same = exact.verdict == Verdict.UNCHANGED
        row[columns[exact.measure]] = min(exact.head) if same else exact.values
    explanation = "In all, by phase and by sender. One figure means that both sides gave it."
    return _table("exact", "Traffic and rounds", explanation, rows.values())


def _timed_table(result: Comparison, name: str, measures: Sequence[str], unit: Unit) -> Table:
    explanation = (
        "Medians, and the Hodges-Lehmann change over all pairs of runs, between two 95% bounds. "
        f"A regression is at least {timing.SMALLEST_EFFECT[measures[0]]:.0%}, and has passed a "
        "signed-rank test on fresh pairs. Sampling stops at the first that does."
    )
    rows: Iterable[Row] = (
        {
            "Case": t.subject,
            "Measure": t.question.measure,
            **{Column(side.upper(), unit): t.median(side) for side in SIDES},
            Column("Change", COUNT): t.change,
            Column("Bounds", COUNT): t.bounds,
            Column("Pairs", COUNT): t.shift.pairs,
            "Verdict": t.verdict.value,
        }
        for t in result.timed
        if t.question.measure in measures
    )
    return _table(name, name.capitalize(), explanation, rows)


def _count_table(result: Comparison) -> Table:
    rows: Iterable[Row] = (
        {
            "Case": str(count.case),
            "Counted by": count.counter,
            **{Column(side.upper(), COUNT): min(count.samples[side]) for side in SIDES},
            Column("Change", COUNT): f"{count.change:+.2%}",
            "Verdict": count.verdict.value,
        }
        for count in result.counting.counts
    )
    explanation = (
        f"Both parties' whole processes, in user space. The tolerance is {TOLERANCE:.0%}. "
        "A count on an emulated CPU says nothing of the time on a real one."
    )
    return _table("instructions", "Instructions", explanation, rows)


def all_tables(result: Comparison) -> list[Table]:
    gaps: list[Row] = [{"What": what, "Why": why} for what, why in result.counting.gaps]
    return [
        finding_table(result, result.findings),
        _timed_table(result, "time", TIMES, SECONDS),
        _timed_table(result, "memory", MEMORIES, BYTES),
        _count_table(result),
        _table("uncounted", "Not counted", "Where instructions could not be counted.", gaps),
        _exact_table(result),
    ]
