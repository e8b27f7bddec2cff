"""What a reproduction shows, apart from any format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from psilab.commands.reproduce.papers.figure import EMPTY, Figure
from psilab.report.table import Table
from psilab.report.units import Unit


class Pair(NamedTuple):
    """One cell of the paper's table. Both figures are in the paper's unit."""

    paper: Figure = EMPTY
    ours: Figure = EMPTY


class Heading(NamedTuple):
    name: str
    group: str = ""
    """Spans the neighbouring columns that share it."""


class Row(NamedTuple):
    labels: Sequence[str]
    cells: Sequence[Pair]


@dataclass(frozen=True)
class Grid:
    """A table in the paper's shape. Each row is shown as three: the paper, psilab, their ratio."""

    name: str
    """Of its files."""
    title: str
    """With the unit, unless the headings or the labels have it."""
    explanation: str
    heads: Sequence[str]
    """Over the rows' labels."""
    columns: Sequence[Heading]
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    """Shown under it, after its figures' own."""


class Series(NamedTuple):
    """The paper's line and psilab's, in one colour. Each maps a set size to a figure."""

    paper: Mapping[int, Figure]
    ours: Mapping[int, Figure]


class Panel(NamedTuple):
    title: str
    lines: Mapping[str, Series]
    """By their entry in the legend."""


@dataclass(frozen=True)
class Plot:
    """Both axes are logarithmic."""

    name: str
    title: str
    caption: str
    axis: str
    """What the sizes are of."""
    unit: Unit
    """Such as `report.units.SECONDS`. The figures are in its base unit: seconds, or bytes."""
    panels: Sequence[Panel]


Exhibit = Grid | Plot | Table
"""A plain `Table` is for what the paper has no shape for, such as an itemised difference."""
