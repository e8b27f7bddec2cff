"""A report, as every command assembles it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from psilab.report.plots.canvas import Plot
from psilab.report.table import Table


@dataclass(frozen=True)
class Overview:
    """A section that only the page has: cards side by side, and a list of notes."""

    name: str
    title: str
    cards: Mapping[str, Sequence[tuple[str, str]]]
    """Terms with their descriptions, under each card's heading."""
    notes: Sequence[str]


Section = Table | Plot | Overview


@dataclass(frozen=True)
class Report:
    title: str
    facts: Sequence[str]
    sections: Sequence[Section]
    """An empty table or plot is left out, and its files from an earlier report are removed."""
    subtitle: str = ""
    provenance: str = ""
    """Ends each table and plot in its own files, which may be shown far from the page."""
