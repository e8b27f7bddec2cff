"""Builds a report's files and puts them beside the records."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from psilab.errors import PsilabError, UsageError
from psilab.report.case_tables import overall_table, phase_table, resource_table, setup_table
from psilab.report.charts import CHART_NAMES, plan_charts
from psilab.report.condition_tables import device_table, link_table
from psilab.report.latex import to_latex
from psilab.report.markdown import to_markdown
from psilab.report.page import to_html
from psilab.report.peer_table import peer_table
from psilab.report.problems import collect_problems, problem_table, tally
from psilab.report.results import collect_results
from psilab.report.runs import Run, read_runs
from psilab.report.spreadsheet import to_csv
from psilab.report.text import counted
from psilab.run.journal import FILE_NAME, read_records

PAGE = "report.html"
TABLE_FORMATS = {"md": to_markdown, "csv": to_csv, "tex": to_latex}
PLOT_FORMATS = ("svg", "pdf")


def write_report(folder: Path) -> Path:
    """Writes the tables, the plots and the page from the folder's records; returns the page."""
    records = read_records(folder)
    if not records:
        raise UsageError(f"{folder / FILE_NAME} holds no records")
    try:
        files = _build(read_runs(records))
    except UsageError as error:
        raise UsageError(f"{folder / FILE_NAME}: {error}") from error
    publish({folder / name: content for name, content in files.items()})
    return folder / PAGE


def _build(runs: Sequence[Run]) -> dict[str, bytes | None]:
    """Every file that a report can have, with None for those that this one lacks."""
    results, problems = collect_results(runs), collect_problems(runs)
    phased = [result for result in results if result.has_phases]
    tables = [
        overall_table(results),
        peer_table(results),
        phase_table(phased),
        setup_table(phased),
        resource_table(results),
        link_table(runs),
        device_table(runs),
        problem_table(problems),
    ]
    files = {
        f"tables/{table.name}.{suffix}": render(table).encode() if table.rows else None
        for table in tables
        for suffix, render in TABLE_FORMATS.items()
    }
    files |= {f"plots/{name}.{suffix}": None for name in CHART_NAMES for suffix in PLOT_FORMATS}

    plots = []
    for chart in plan_charts(results):
        # Matplotlib is slow to load, and the terminal's summary does without it.
        from psilab.report.plots import plot

        drawn = plot(chart)
        files |= {f"plots/{chart.name}.{suffix}": drawn[suffix] for suffix in PLOT_FORMATS}
        plots.append((chart, drawn["svg"]))

    titles = dict.fromkeys(filter(None, (run.fields.text("experiment") for run in runs)))
    facts = [f"{counted(len(results), 'case')} measured", *tally(runs, problems)]
    if days := sorted({run.fields.text("started")[:10] for run in runs} - {""}):
        facts.append(" to ".join(dict.fromkeys((days[0], days[-1]))))
    filled = [table for table in tables if table.rows]
    files[PAGE] = to_html("; ".join(titles) or "Results", facts, filled, plots).encode()
    return files


def publish(files: Mapping[Path, bytes | None]) -> None:
    """Removes the files given as None. Nothing is replaced until all is on the disk."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            if content is not None:
                path.parent.mkdir(exist_ok=True)
                drafts[path] = path.with_name(f".{path.name}.{os.getpid()}.part")
                with drafts[path].open("wb") as draft:
                    draft.write(content)
                    draft.flush()
                    os.fsync(draft.fileno())
        for path in files:
            if path in drafts:
                drafts[path].replace(path)
            else:
                path.unlink(missing_ok=True)
    except OSError as error:
        raise PsilabError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for leftover in drafts.values():
            with suppress(OSError):
                leftover.unlink()
