"""A table as GitHub's Markdown."""

import re
from collections.abc import Iterable

from psilab.report.table import Table

# Markup, and the marks at which GitHub would see a bare address, a mention or an emoji.
SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$#@!]|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def to_markdown(table: Table) -> str:
    lines = [
        f"**{escape(table.title)}.** {escape(' '.join(table.facts))}".rstrip(),
        "",
        _row(escape(column.name) for column in table.shown),
        _row("--:" if column.unit else ":--" for column in table.shown),
        *(_row(escape(str(cell)) for cell in row) for row in table.cells),
        "",
        table.explanation,
        *(f"\n{escape(note)}" for note in table.notes),
    ]
    return "\n".join(lines) + "\n"


def escape(text: str) -> str:
    return SPECIAL.sub(r"\\\g<0>", text)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
