"""Builds the comparison's report from a folder's records."""

from dataclasses import replace
from pathlib import Path

from psilab.commands.backends import tables
from psilab.commands.backends.findings import Findings, blaming, read_findings
from psilab.commands.backends.plan import KERNELS, TITLE
from psilab.commands.backends.summary import print_summary
from psilab.errors import UsageError
from psilab.report.case_tables import phase_table
from psilab.report.condition_tables import device_table
from psilab.report.folder import PAGE, TABLE_FORMATS, publish
from psilab.report.page import to_html
from psilab.report.problems import collect_problems, problem_table, tally
from psilab.report.results import collect_results
from psilab.report.table import Table
from psilab.report.text import counted
from psilab.run.journal import FILE_NAME
from psilab.terminal import say, stdout


def holds_comparison(folder: Path) -> bool:
    return (folder / KERNELS / FILE_NAME).is_file()


def _tables(findings: Findings) -> list[Table]:
    runs = findings.timed_runs
    profiling_problems = problem_table(collect_problems(findings.profiled_runs))
    return [
        tables.protocol_table(findings),
        tables.kernel_table(findings),
        tables.cycle_table(findings),
        tables.threshold_table(findings),
        tables.confirmation_table(findings),
        tables.floor_table(findings),
        tables.machine_table(findings),
        tables.share_table(findings),
        tables.backend_table(findings),
        tables.kernel_detail_table(findings),
        phase_table(collect_results(runs)),
        device_table(runs),
        problem_table(collect_problems(runs)),
        replace(profiling_problems, name="profile-problems", title="Problems in profiled runs"),
    ]


def _tally(findings: Findings) -> list[str]:
    timed, profiled = findings.timed_runs, findings.profiled_runs
    return tally([*timed, *profiled], [*collect_problems(timed), *collect_problems(profiled)])


def _facts(findings: Findings) -> list[str]:
    runs = findings.timed_runs
    days = sorted({run.fields.text("started")[:10] for run in runs} - {""})
    return [
        *map(findings.label, findings.devices),
        counted(len(findings.working), "back end"),
        *_tally(findings),
        *([" to ".join(dict.fromkeys((days[0], days[-1])))] if days else []),
    ]


def _files(findings: Findings) -> dict[str, bytes | None]:
    # Matplotlib is slow to load, and every command loads this module.
    from psilab.commands.backends.charts import draw_all

    every = _tables(findings)
    files = {
        f"tables/{table.name}.{suffix}": render(table).encode() if table.rows else None
        for table in every
        for suffix, render in TABLE_FORMATS.items()
    }
    plots = []
    for chart, drawn in draw_all(findings):
        files |= {f"plots/{chart.name}.{suffix}": content for suffix, content in drawn.items()}
        plots.append((chart, drawn["svg"]))
    filled = [table for table in every if table.rows]
    return files | {PAGE: to_html(TITLE, _facts(findings), filled, plots).encode()}


def report(folder: Path) -> int:
    """Writes the tables, the plots and the page, and prints a summary."""
    findings = read_findings(folder)
    if not findings.backends:
        raise UsageError(f"{folder / KERNELS / FILE_NAME} holds no records")
    with blaming(folder):
        files = _files(findings)
    publish({folder / name: content for name, content in files.items()})
    print_summary(findings, stdout)
    say(stdout, " · ".join(_tally(findings)), "bold")
    say(stdout, folder / PAGE)
    return 0
