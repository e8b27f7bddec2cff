"""A comparison in words and tables."""

from collections.abc import Iterable, Sequence

from psilab.report.table import Column, Table, Value
from psilab.report.text import clip, counted, printable
from psilab.report.units import BYTES, COUNT, SECONDS, Unit

from . import timing
from .comparison import Comparison
from .counts import TOLERANCE
from .exact import Exact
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


def _table(
    name: str,
    title: str,
    explanation: str,
    columns: Sequence[Column],
    rows: Iterable[Sequence[Value]],
) -> Table:
    cleaned = ([_text(value) if isinstance(value, str) else value for value in row] for row in rows)
    return Table(
        name, title, explanation, [dict(zip(columns, row, strict=True)) for row in cleaned]
    )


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
    rows = ((verdict_text(f, result.fail_on), f.subject, f.detail) for f in findings)
    columns = [Column("Verdict"), Column("Case"), Column("What")]
    return _table("findings", "Findings", explanation, columns, rows)


def _exact_table(result: Comparison) -> Table:
    cases: dict[Case, dict[str, Exact]] = {}
    for exact in result.exact_results:
        cases.setdefault(exact.case, {})[exact.measure] = exact
    measures = list(dict.fromkeys(exact.measure for exact in result.exact_results))

    def cell(exact: Exact | None) -> Value:
        if exact is None:
            return None
        same = exact.verdict == Verdict.UNCHANGED
        return min(exact.head) if same else exact.values

    return _table(
        "exact",
        "Traffic and rounds",
        "In all, by phase and by sender. One figure means that both sides gave it.",
        [Column("Case"), *(Column(measure.capitalize(), COUNT) for measure in measures)],
        ([str(case), *(cell(found.get(m)) for m in measures)] for case, found in cases.items()),
    )


def _timed_table(result: Comparison, name: str, measures: Sequence[str], unit: Unit) -> Table:
    explanation = (
        "Medians, and the Hodges-Lehmann change over all pairs of runs, between two 95% bounds. "
        f"A regression is at least {timing.SMALLEST_EFFECT[measures[0]]:.0%}, and has passed a "
        "signed-rank test on fresh pairs. Sampling stops at the first that does."
    )
    columns = [Column("Case"), Column("Measure"), Column("BASE", unit), Column("HEAD", unit)]
    columns += [*(Column(n, COUNT) for n in ("Change", "Bounds", "Pairs")), Column("Verdict")]
    rows: Iterable[list[Value]] = (
        [
            *(t.subject, t.question.measure, *map(t.median, SIDES)),
            *(t.change, t.bounds, t.shift.pairs, t.verdict.value),
        ]
        for t in result.timed
        if t.question.measure in measures
    )
    return _table(name, name.capitalize(), explanation, columns, rows)


def _count_table(result: Comparison) -> Table:
    columns = [Column("Case"), Column("Counted by")]
    columns += [*(Column(name, COUNT) for name in ("BASE", "HEAD", "Change")), Column("Verdict")]
    rows: Iterable[list[Value]] = (
        [
            str(count.case),
            count.counter,
            *(min(count.samples[side]) for side in SIDES),
            f"{count.change:+.2%}",
            count.verdict.value,
        ]
        for count in result.counting.counts
    )
    explanation = (
        f"Both parties' whole processes, in user space. The tolerance is {TOLERANCE:.0%}. "
        "A count on an emulated CPU says nothing of the time on a real one."
    )
    return _table("instructions", "Instructions", explanation, columns, rows)


def all_tables(result: Comparison) -> list[Table]:
    return [
        finding_table(result, result.findings),
        _timed_table(result, "time", TIMES, SECONDS),
        _timed_table(result, "memory", MEMORIES, BYTES),
        _count_table(result),
        _table(
            "uncounted",
            "Not counted",
            "Where instructions could not be counted.",
            [Column("What"), Column("Why")],
            result.counting.gaps,
        ),
        _exact_table(result),
    ]
