"""Tables on a terminal, in 80 columns."""

from collections.abc import Iterable, Sequence

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from psilab.report.table import Cell, Table
from psilab.terminal import plain


def print_table(table: Table, console: Console) -> None:
    """Under its title, if it has one. Its columns of text must come before those of figures."""
    if table.title:
        console.print(plain(table.title, "bold"))
    words = [column.name for column in table.shown if not column.unit]
    figures = [column.name for column in table.shown if column.unit]
    print_rows(words, figures, (map(_text, row) for row in table.cells), console)


def print_rows(
    words: Sequence[str], figures: Sequence[str], rows: Iterable[Iterable[Text]], console: Console
) -> None:
    """Under these headers. Only words are wrapped, and rich reads no markup in a `Text`."""
    grid = rich.table.Table(
        box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1)
    )
    for header in words:
        grid.add_column(header, overflow="fold")
    for header in figures:
        grid.add_column(header, justify="right", no_wrap=True)
    for row in rows:
        grid.add_row(*row)
    console.print(grid, Text(), sep="\n")


def _text(cell: Cell) -> Text:
    lines = [*map(plain, cell.marked.splitlines()), plain(cell.small_print, "cyan")]
    return Text("\n").join(filter(None, lines))
