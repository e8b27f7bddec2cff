"""A paper's table as lines of marked figures, and as the tables that the writers take."""

import itertools
import math
import string
from dataclasses import dataclass
from typing import NamedTuple

from psilab.commands.reproduce.papers.exhibits import Grid, Heading, Pair, Row
from psilab.commands.reproduce.papers.figure import Figure, Kind, show
from psilab.report.table import Column, Table, Value
from psilab.report.units import COUNT

SOURCE = "Source"
PAPER, OURS, RATIO = "paper", "psilab", "psilab/paper"


class Mark(NamedTuple):
    """A figure as it is shown."""

    text: str
    kind: str = ""
    letters: str = ""
    """Of its footnotes."""
    spread: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.letters})" if self.letters else self.text


class Block(NamedTuple):
    """One row of the paper's."""

    labels: list[str]
    """Empty where they repeat those above."""
    lines: dict[str, list[Mark]]
    """By their source."""


@dataclass(frozen=True)
class Layout:
    grid: Grid
    blocks: list[Block]
    footnotes: dict[str, str]
    """Each with its letter."""

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each with the number of columns that it spans; none if the table has no groups."""
        names = [heading.group for heading in self.grid.columns]
        return [(name, len(list(run))) for name, run in itertools.groupby(names) if any(names)]


def _letter(index: int) -> str:
    return string.ascii_lowercase[index % 26] * (index // 26 + 1)


def _mark(figure: Figure, footnotes: dict[str, str]) -> Mark:
    notes = figure.note.splitlines()
    letters = [footnotes.setdefault(note, _letter(len(footnotes))) for note in notes]
    spread = figure.summary.spread if figure.summary else ""
    return Mark(str(figure), figure.kind.name.lower(), ",".join(sorted(letters)), spread)


def _our_mark(cell: Pair, footnotes: dict[str, str]) -> Mark:
    """With no fewer decimals than the paper prints."""
    mark = _mark(cell.ours, footnotes)
    theirs, ours = (len(str(figure).partition(".")[2]) for figure in cell)
    if cell.ours.kind in (Kind.MEASURED, Kind.FORMULA) and cell.paper.printed and ours < theirs:
        return mark._replace(text=f"{cell.ours.value:,.{theirs}f}")
    return mark


def _ratio(ratio: Figure) -> Mark:
    if not ratio:
        return Mark("")
    about = "≈" if ratio.kind is Kind.EXTRAPOLATED else ""
    digits = f"{ratio.value:.2f}" if ratio.value < 10 else show(ratio.value)
    if 0 < ratio.value < 0.1:
        digits = f"{ratio.value:.{1 - math.floor(math.log10(ratio.value))}f}"
    return Mark(f"{about}{digits}\N{MULTIPLICATION SIGN}", ratio.kind.name.lower())


def _lines(row: Row, footnotes: dict[str, str]) -> dict[str, list[Mark]]:
    lines = {}
    if any(cell.paper for cell in row.cells):
        lines[PAPER] = [_mark(cell.paper, footnotes) for cell in row.cells]
    lines[OURS] = [_our_mark(cell, footnotes) for cell in row.cells]
    ratios = [cell.ours / cell.paper for cell in row.cells]
    if any(ratios):
        lines[RATIO] = [_ratio(ratio) for ratio in ratios]
    return lines


def lay_out(grid: Grid) -> Layout:
    footnotes: dict[str, str] = {}
    blocks = []
    above: list[str] = []
    for row in grid.rows:
        labels = list(row.labels)
        same = sum(labels[: n + 1] == above[: n + 1] for n in range(len(labels) - 1))
        blocks.append(Block([""] * same + labels[same:], _lines(row, footnotes)))
        above = labels
    return Layout(grid, blocks, footnotes)


def _name(heading: Heading) -> str:
    return f"{heading.group}: {heading.name}" if heading.group else heading.name


def shown_table(layout: Layout, machines: str) -> Table:
    """For Markdown and LaTeX, which travel without the page and so name the machines again."""
    grid = layout.grid
    columns = [
        *(Column(name) for name in (*grid.heads, SOURCE)),
        *(Column(_name(heading), COUNT, group=heading.group) for heading in grid.columns),
    ]
    rows: list[dict[str, Value]] = []
    for block in layout.blocks:
        for number, (source, marks) in enumerate(block.lines.items()):
            labels = [""] * len(block.labels) if number else block.labels
            texts = [*labels, source, *(str(mark) or " " for mark in marks)]
            rows.append({column.name: text for column, text in zip(columns, texts, strict=True)})
    footnotes = [f"({letter}) {note}" for note, letter in layout.footnotes.items()]
    notes = [*footnotes, *grid.notes, machines]
    return Table(grid.name, grid.title, grid.explanation, columns, rows, notes)


def data_table(grid: Grid, paper_machines: str, our_machines: str) -> Table:
    """For CSV: a row for each cell, with plain numbers in the paper's unit."""
    names = ["Column", "Paper", "Paper kind", "psilab", "psilab kind", "psilab min", "psilab max"]
    names = [*grid.heads, *names, "Ratio", "Notes", "Table", "Paper's machine", "psilab's machine"]
    rows = []
    for row in grid.rows:
        for heading, (paper, ours) in zip(grid.columns, row.cells, strict=True):
            ratio, spread = ours / paper, ours.summary
            values: list[Value] = [*row.labels, _name(heading)]
            for figure in (paper, ours):
                values += [figure.value if figure else None, figure.kind.name.lower()]
            values += [spread.least, spread.most] if spread else [None, None]
            values += [
                ratio.value if ratio else None,
                " ".join(f"{paper.note} {ours.note}".split()),
            ]
            values += [grid.title, paper_machines, our_machines]
            rows.append(dict(zip(names, values, strict=True)))
    return Table(grid.name, grid.title, grid.explanation, [Column(name) for name in names], rows)
