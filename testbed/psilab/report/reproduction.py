"""The report of `psilab reproduce`, from the records alone."""

import base64
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table as Columns
from rich.text import Text

from psilab.commands.reproduce import papers
from psilab.commands.reproduce.papers.claims import Claim, Verdict
from psilab.commands.reproduce.papers.evidence import Evidence
from psilab.commands.reproduce.papers.exhibits import Grid, Plot
from psilab.commands.reproduce.papers.figure import Kind
from psilab.errors import UsageError
from psilab.report.condition_tables import device_table, link_table
from psilab.report.folder import PAGE, PLOT_FORMATS, TABLE_FORMATS, publish
from psilab.report.grid_tables import data_table, lay_out, shown_table
from psilab.report.page import render
from psilab.report.problems import collect_problems, problem_table, tally
from psilab.report.results import grouped
from psilab.report.spreadsheet import to_csv
from psilab.report.table import Column, Table
from psilab.report.terminal import LONGEST_REASON
from psilab.report.text import clip, counted
from psilab.run.journal import FILE_NAME
from psilab.run.records import Record

STYLES = {
    Verdict.HOLDS: "green",
    Verdict.FAILS: "red",
    Verdict.DIFFERENT: "yellow",
    Verdict.NOT_MEASURED: "dim",
}


def paper_of(records: Sequence[Record]) -> str | None:
    """The paper that all of the records reproduce, if there is one."""
    marks = [record.as_json().get("paper") for record in records]
    names = {str(mark.get("name")) if isinstance(mark, dict) else None for mark in marks}
    return names.pop() if len(names) == 1 else None


def _claim_table(claims: Sequence[Claim], machines: str) -> Table:
    names = ("Claim", "Where", "Verdict", "Finding")
    rows = [dict(zip(names, claim, strict=True)) for claim in claims]
    explanation = "Each verdict is computed from the records. An extrapolation decides nothing."
    return Table("claims", "Claims", explanation, list(map(Column, names)), rows, [machines])


class Reproduction:
    def __init__(self, name: str, records: Sequence[Record]) -> None:
        self._paper = papers.load(name)
        self._evidence = Evidence(records)
        self._exhibits = self._paper.exhibits(self._evidence)
        self._claims = self._paper.claims(self._evidence)
        self._problems = collect_problems(self._evidence.runs)
        self._theirs, self._ours = (
            "; ".join(f"{name}: {what}" for name, what in machines.items()) or "nothing ran"
            for machines in (self._paper.machines, self._evidence.machines)
        )
        self._machines = (
            f"The paper ({self._paper.citation}): {self._theirs}. psilab: {self._ours}."
        )

    def _facts(self) -> list[str]:
        runs = self._evidence.runs
        grids = (exhibit for exhibit in self._exhibits if isinstance(exhibit, Grid))
        kinds = Counter(cell.ours.kind for g in grids for row in g.rows for cell in row.cells)
        words = {
            Kind.MEASURED: "cells measured",
            Kind.EXTRAPOLATED: "extrapolated",
            Kind.FORMULA: "from formulas",
            Kind.EMPTY: "empty",
        }
        facts = [", ".join(f"{kinds[kind]} {word}" for kind, word in words.items())]
        facts += tally(runs, self._problems)
        if any(result.mixes_builds for result in self._evidence.results):
            facts.append("some cells mix builds")
        if days := sorted({run.fields.text("started")[:10] for run in runs} - {""}):
            facts.append(" to ".join(dict.fromkeys((days[0], days[-1]))))
        return facts

    def files(self) -> dict[str, bytes | None]:
        """With None for those that these records do not give."""
        runs = self._evidence.runs
        conditions = [link_table(runs), device_table(runs), problem_table(self._problems)]
        files = _table_files(_claim_table(self._claims, self._machines))
        sections: list[dict[str, Any]] = []
        for exhibit in [*self._exhibits, *conditions]:
            if isinstance(exhibit, Grid):
                layout = lay_out(exhibit)
                files |= _table_files(shown_table(layout, self._machines))
                data = data_table(exhibit, self._theirs, self._ours)
                files[f"tables/{exhibit.name}.csv"] = to_csv(data).encode()
                sections.append({"exhibit": exhibit, "layout": layout})
            elif isinstance(exhibit, Plot):
                drawn = self._draw(exhibit)
                files |= {f"plots/{exhibit.name}.{end}": drawn.get(end) for end in PLOT_FORMATS}
                if drawn:
                    svg = base64.b64encode(drawn["svg"]).decode()
                    sections.append({"exhibit": exhibit, "svg": svg})
            else:
                files |= _table_files(replace(exhibit, notes=[*exhibit.notes, self._machines]))
                sections += [{"exhibit": exhibit}] if exhibit.rows else []
        files[PAGE] = render(
            "reproduction.html",
            title=self._paper.title,
            paper=self._paper,
            machines=self._evidence.machines,
            links=sorted({result.setting.link for result in self._evidence.results}),
            facts=self._facts(),
            claims=self._claims,
            sections=sections,
        ).encode()
        return files

    def _draw(self, plot: Plot) -> dict[str, bytes]:
        # Matplotlib is slow to load, and every command imports this module.
        from psilab.report.comparison_plot import draw_comparison, figures_of

        return draw_comparison(plot, self._machines) if figures_of(plot) else {}

    def print_summary(self, console: Console) -> None:
        """Everything is printed as Text, in which rich looks for neither markup nor emoji."""
        console.print(Text(f"{self._paper.citation}: {self._paper.title}", "bold"))
        console.print(Text(f"Measured on {self._ours}\n", "dim"))
        verdicts = Columns.grid(padding=(0, 2))
        verdicts.add_column(no_wrap=True)
        for claim in self._claims:
            if claim.verdict is not Verdict.NOT_MEASURED:
                words = Text.assemble(claim.text, " ", (claim.finding, "cyan"))
                verdicts.add_row(Text(claim.verdict, STYLES[claim.verdict]), words)
        if undecided := sum(claim.verdict is Verdict.NOT_MEASURED for claim in self._claims):
            words = Text(f"{counted(undecided, 'claim')}, which the page lists.")
            verdicts.add_row(Text(Verdict.NOT_MEASURED, STYLES[Verdict.NOT_MEASURED]), words)
        console.print(verdicts, Text(), sep="\n")
        for (outcome, reason), cases in grouped(
            self._problems, lambda p: (p.outcome, p.reason)
        ).items():
            words = Text(
                f"{outcome}, {counted(len(cases), 'case')}: {clip(reason, LONGEST_REASON)}"
            )
            console.print(words, style="red" if outcome == "failed" else "yellow")
        console.print(Text(" · ".join(self._facts()), "bold"))


def _table_files(table: Table) -> dict[str, bytes | None]:
    return {
        f"tables/{table.name}.{suffix}": write(table).encode() if table.rows else None
        for suffix, write in TABLE_FORMATS.items()
    }


def write_reproduction(folder: Path, name: str, records: Sequence[Record]) -> Reproduction:
    try:
        reproduction = Reproduction(name, records)
        files = reproduction.files()
    except UsageError as error:
        raise UsageError(f"{folder / FILE_NAME}: {error}") from error
    publish({folder / path: content for path, content in files.items()})
    return reproduction
