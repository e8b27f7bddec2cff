"""A table as LaTeX, which compiles alone and can also be input by a paper.

Each part of a long table is a float of its own, as longtable neither works in two columns nor
can be scaled to the width of the text.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence

from psilab.report.table import Cell, Column, Table
from psilab.report.text import clip, code_point

LINES_A_PAGE = 44
LONGEST_LINE = 32  # characters, in a cell
LONGEST_CELL = 400
LONGEST_FACT = 160

# Only what the default fonts hold, so that neither fontenc nor further fonts are needed.
SYMBOLS = {
    **{c: f"\\{c}" for c in "#%&_"},
    **{c: f"\\texttt{{\\char{ord(c)}}}" for c in '\\{}~^"'},
    **{c: f"${c}$" for c in "<>|"},
    **{c: f"{{{c}}}" for c in "[]*"},  # after \\, these would start its argument
    **{c: f"{{}}{c}" for c in "-`'"},  # these would form ligatures
    "$": r"{\char36}",
    **{c: rf"\textsuperscript{{{digit}}}" for digit, c in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    "\N{NO-BREAK SPACE}": "~",
    "≈": r"$\approx$",
    "§": r"$\mathsection$",
    "\N{SCRIPT SMALL L}": r"$\ell$",
    "±": r"$\pm$",
    "µ": r"$\mu$",
    "°": r"$^\circ$",
    "…": r"\ldots{}",
    "ß": r"\ss{}",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{EN DASH}": "{--}",
    "\N{EM DASH}": "{---}",
}
ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))

OPENING = r"""% Compiles alone, or with \input in a document that uses booktabs and graphicx.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\psilabend{}
\else
  \documentclass{article}
  \usepackage{booktabs,graphicx}
  \usepackage[margin=15mm]{geometry}
  \pagestyle{empty}
  \def\psilabend{\end{document}}
  \begin{document}
\fi"""

SHRINK_TO_FIT = r"""\ifdim\wd0>\linewidth \sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi
\ifdim\dimexpr\ht0+\dp0>.75\textheight \sbox0{\resizebox*{!}{.75\textheight}{\usebox0}}\fi
\usebox0"""


def to_latex(table: Table) -> str:
    facts = " ".join(_breakable(clip(fact, LONGEST_FACT)) for fact in table.facts)
    header = _row([_stack(_header(column), column, "b") for column in table.shown])
    lines = [OPENING]
    for number, rows in enumerate(_pages(table)):
        title = _escape(f"{table.title}, continued" if number else table.title)
        label = "" if number else rf"\label{{tab:psilab-{table.name}}}"
        lines += [
            *([r"\clearpage\addtocounter{table}{-1}"] if number else []),
            r"\begin{table}[!htbp]",
            rf"\caption[{title}]{{\rightskip0pt plus 10em\relax {title}. {facts}}}{label}",
            r"\medskip\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\sbox0{{\begin{{tabular}}{{@{{}}{''.join(map(_alignment, table.shown))}@{{}}}}",
            r"\toprule",
            *_groups(table),
            header,
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}}",
            SHRINK_TO_FIT,
            rf"\par\smallskip\raggedright\footnotesize {_escape(table.explanation)}",
            *(rf"\par {_escape(note)}" for note in table.notes),
            r"\end{table}",
        ]
    return "\n".join([*lines, r"\psilabend", ""])


def _pages(table: Table) -> Iterator[list[str]]:
    page: list[str] = []
    used = 0
    for row in table.cells:
        wrapped = [_lines(cell) for cell in row]
        height = max(map(len, wrapped))
        if page and used + height > LINES_A_PAGE:
            yield page
            page, used = [], 0
        cells = zip(wrapped, table.shown, strict=True)
        page.append(_row([_stack(lines, column, "t") for lines, column in cells]))
        used += height
    yield page


def _lines(cell: Cell) -> list[str]:
    if cell.small_print:
        return [rf"{_escape(cell.marked)} {{\scriptsize {_escape(cell.small_print)}}}"]
    text = "".join(c if _character(c) else code_point(c) for c in cell.marked)
    return [_escape(line) for line in textwrap.wrap(clip(text, LONGEST_CELL), LONGEST_LINE)] or [""]


def _header(column: Column) -> list[str]:
    name = column.heading.replace(" / ", "\N{NO-BREAK SPACE}/ ")
    return [_escape(line) for line in name.split(" ", 1)]


def _groups(table: Table) -> list[str]:
    """The row of shared headings and the rules under them, if there are any."""
    cells, rules, first = [], [], 1
    for group, span in table.groups:
        cells.append(rf"\multicolumn{{{span}}}{{c}}{{{_escape(group)}}}")
        rules += [rf"\cmidrule(l){{{first}-{first + span - 1}}}"] if group else []
        first += span
    return [" & ".join(cells) + r" \\", "".join(rules)] if rules else []


def _alignment(column: Column) -> str:
    return "r" if column.unit else "l"


def _stack(lines: Sequence[str], column: Column, anchor: str) -> str:
    if len(lines) == 1:
        return lines[0]
    body = r"\\".join(lines)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{_alignment(column)}@{{}}}}{body}\end{{tabular}}"


def _row(cells: Sequence[str]) -> str:
    # Without the braces, a booktabs rule would read a leading parenthesis or bracket as an option.
    return "{}" + " & ".join(cells) + r" \\"


def _breakable(text: str) -> str:
    pieces = re.split(r"(\S{16}(?=\S{4})|[^\x00-\u024f])", text)
    return r"\allowbreak{}".join(_escape(piece) for piece in pieces if piece)


def _escape(text: str) -> str:
    return "".join(_character(c) or _escape(code_point(c)) for c in text)


def _character(c: str) -> str | None:
    """None if pdflatex cannot set it."""
    if c in SYMBOLS or c.isascii():
        return SYMBOLS.get(c, c)
    parts = unicodedata.normalize("NFD", c)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in ACCENTS:
        return f"\\{ACCENTS[accent]}{{{letter}}}"
    return None
