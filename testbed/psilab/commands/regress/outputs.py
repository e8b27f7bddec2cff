"""The files that a comparison leaves."""

import json
from collections import Counter
from pathlib import Path

from psilab.commands.regress import tables, trackers
from psilab.commands.regress.comparison import Comparison
from psilab.commands.regress.findings import Finding, Verdict
from psilab.commands.regress.runs import TIMES
from psilab.commands.regress.timing import SMALLEST_EFFECT, WALL
from psilab.errors import PsilabError, UsageError
from psilab.report.charts import Chart
from psilab.report.folder import PAGE, PLOT_FORMATS, TABLE_FORMATS, publish
from psilab.report.markdown import SPECIAL, to_markdown
from psilab.report.page import to_html
from psilab.report.text import counted
from psilab.run import journal

SUMMARY = "summary.md"
RUNS = "runs.jsonl"
TRACKERS = {
    "github-action-benchmark.json": trackers.for_github_action,
    "bencher.json": trackers.for_bencher,
    "bencher-v0.json": trackers.for_bencher_v0,
}
MOST_ROWS_A_VERDICT = 5


def clear(folder: Path) -> None:
    """Sees that the folder can be used, and leaves no earlier verdict in it."""
    if (folder / journal.FILE_NAME).exists():
        raise UsageError(f"{folder} holds an experiment, whose report would be lost")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        publish({folder / RUNS: b""} | {folder / name: None for name in (SUMMARY, PAGE, *TRACKERS)})
    except OSError as error:
        raise UsageError(f"cannot write {folder}: {error.strerror}") from error
    except PsilabError as error:
        raise UsageError(str(error)) from error


def shortlist(result: Comparison) -> tuple[list[Finding], str]:
    """The first few findings of each verdict, and a sentence on the rest."""
    shown: list[Finding] = []
    rest: Counter[Verdict] = Counter()
    for finding in result.findings:
        details = [other.detail for other in shown if other.verdict == finding.verdict]
        # A change in traffic shows alike on every back end.
        repeats = finding.detail in details and finding.verdict != Verdict.LISTED
        if repeats or finding.verdict == Verdict.NOISY or len(details) == MOST_ROWS_A_VERDICT:
            rest[finding.verdict] += 1
        else:
            shown.append(finding)
    sentences = []
    if noisy := rest.pop(Verdict.NOISY, 0):
        sentences.append(
            f"In {counted(noisy, 'case')}, wall time was too noisy to rule out "
            f"{SMALLEST_EFFECT[WALL]:.0%} more."
        )
    if more := ", ".join(f"{verdict} ({count})" for verdict, count in rest.items()):
        sentences.append(f"The report has more: {more}.")
    return shown, " ".join(sentences)


def to_summary(result: Comparison) -> str:
    shown, more = shortlist(result)
    facts = (SPECIAL.sub(r"\\\g<0>", fact) for fact in tables.facts(result))
    blocks = [
        f"### psilab: {tables.headline(result)}",
        "\n".join(f"- {fact}" for fact in facts),
        to_markdown(tables.finding_table(result, shown)).rstrip() if shown else "",
        more,
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def write(result: Comparison, folder: Path) -> None:
    all_tables = tables.all_tables(result)
    files = {
        f"tables/{table.name}.{suffix}": render(table).encode() if table.rows else None
        for table in all_tables
        for suffix, render in TABLE_FORMATS.items()
    }
    plots = []
    for measure in TIMES:
        chart, drawn = _plot(result, measure)
        files |= {f"plots/{chart.name}.{suffix}": drawn.get(suffix) for suffix in PLOT_FORMATS}
        plots += [(chart, drawn["svg"])] if drawn else []
    filled = [table for table in all_tables if table.rows]
    files[PAGE] = to_html(tables.headline(result), tables.facts(result), filled, plots).encode()
    files[SUMMARY] = to_summary(result).encode()
    files[RUNS] = "".join(json.dumps(record) + "\n" for record in result.records).encode()
    for name, convert in TRACKERS.items():
        files[name] = json.dumps(convert(result), indent=2).encode() + b"\n"
    publish({folder / name: content for name, content in files.items()})


def _plot(result: Comparison, measure: str) -> tuple[Chart, dict[str, bytes]]:
    caption = (
        "From BASE to HEAD, between two 95% bounds. "
        f"The dashed line is the smallest effect, {SMALLEST_EFFECT[measure]:.0%}."
    )
    chart = Chart(measure.lower().replace(" ", "-"), f"Change in {measure}", caption)
    answers = [answer for answer in result.timed if answer.question.measure == measure]
    if not answers:
        return chart, {}
    # Matplotlib is slow to load, and every psilab command loads this module.
    from psilab.commands.regress.change_plot import plot_changes

    return chart, plot_changes(chart, answers)
