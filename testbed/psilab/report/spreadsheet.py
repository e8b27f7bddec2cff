"""A table as CSV: every column, with plain numbers in the records' own units."""

import csv
import io

from psilab.report.table import Column, Table, Value
from psilab.report.units import Summary


def to_csv(table: Table) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(header for column in table.columns for header in _headers(column))
    for row in table.rows:
        writer.writerow(
            _field(value) for column in table.columns for value in _parts(column, row[column.name])
        )
    return out.getvalue()


def _headers(column: Column) -> list[str]:
    unit = f" ({column.unit.symbol})" if column.unit and column.unit.symbol else ""
    parts = (" median", " min", " max") if column.summary else ("",)
    return [f"{column.name}{part}{unit}" for part in parts]


def _parts(column: Column, value: Value) -> list[str | float | None]:
    if isinstance(value, Summary):
        return [value.median, value.least, value.most]
    return [value] * (3 if column.summary else 1)


def _field(value: str | float | None) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return f"{value:.15g}"
    # A spreadsheet runs a field that starts like a formula, however it is quoted.
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
