"""The main tables on a terminal, a device at a time, in 80 columns."""

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from psilab.commands.backends import tables
from psilab.commands.backends.findings import Findings
from psilab.report.table import Table
from psilab.terminal import plain, say


def _print_table(table: Table, device: str, console: Console) -> None:
    rows = [row for row in table.rows if row["Device"] == device]
    figures = [c for c in table.columns if c.unit and any(row[c.name] for row in rows)]
    if not figures:
        return
    grid = Grid(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        padding=(0, 0, 0, 1),
    )
    grid.add_column("", overflow="fold")
    for column in figures:
        grid.add_column(column.name, justify="right", overflow="fold")
    for row in rows:
        cells = [column.cell(row[column.name]) for column in figures]
        grid.add_row(plain(row[table.columns[0].name]), *(plain(cell.text) for cell in cells))
        if any(cell.spread for cell in cells):
            grid.add_row(
                plain(row.get("Unit") or "", "dim"), *(plain(cell.spread, "cyan") for cell in cells)
            )
    console.print(plain(f"{table.title}, on {device}", "bold"), grid, Text(), sep="\n")


def print_summary(findings: Findings, console: Console) -> None:
    shown = (tables.kernel_table, tables.cycle_table, tables.protocol_table, tables.threshold_table)
    for table in (make(findings) for make in shown):
        for device in findings.devices:
            _print_table(table, findings.label(device), console)
    say(console, "In brackets: the speed-up over portable; ? may be noise; * is borrowed.", "dim")
    for sentence in tables.missing_cycles(findings):
        say(console, sentence)
    for row in tables.backend_table(findings).rows:
        if row["Reason"]:
            say(console, f"{row['Back end']} on {row['Device']}: {row['State']}: {row['Reason']}")
