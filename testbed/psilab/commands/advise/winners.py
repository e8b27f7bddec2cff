"""The plot of which protocol wins, at which sizes and on which link."""

from collections.abc import Mapping, Sequence

import matplotlib.style
from matplotlib.patches import Rectangle

from psilab.commands.advise.model import Link, Model, rank
from psilab.report.axis import size_label
from psilab.report.canvas import COLOURS, LINE, MARGIN, MUTED, STYLE, WIDTH, Canvas, text_width

SERVER_BITS, CLIENT_BITS = range(4, 29, 2), range(0, 21, 2)
MEASURES = {"first": "first run", "repeat": "later runs"}
GUTTER, CELL_HEIGHT = 0.5, 0.125


def _panel(canvas: Canvas, left: float, width: float, colours: Sequence[Sequence[str]]) -> None:
    """The rows are the client's sizes, from the largest."""
    step, top = width / len(SERVER_BITS), canvas.y
    for row, (bits, cells) in enumerate(zip(reversed(CLIENT_BITS), colours, strict=True)):
        y = top + row * CELL_HEIGHT
        for column, colour in enumerate(cells):
            corner = left + column * step, y
            canvas.add(Rectangle(corner, step, CELL_HEIGHT, fc=colour, ec="white", lw=0.4))
        if bits % 4 == 0:
            canvas.write(left - 0.04, y + CELL_HEIGHT / 2, [size_label(2**bits)], ha="right")
    bottom = top + len(CLIENT_BITS) * CELL_HEIGHT
    for column, bits in list(enumerate(SERVER_BITS))[::2]:
        canvas.write(left + (column + 0.5) * step, bottom + 0.1, [size_label(2**bits)], ha="center")
    canvas.write(left + width / 2, bottom + 0.1 + LINE, ["server's items"], ha="center", c=MUTED)


def draw(models: Sequence[Model], links: Mapping[str, Link], caption: str) -> dict[str, bytes]:
    winners = {
        (by, name): [
            [rank(models, (2**n, 2**m), link, by)[0][0].name for n in SERVER_BITS]
            for m in reversed(CLIENT_BITS)
        ]
        for by in MEASURES
        for name, link in links.items()
    }
    names = sorted({name for grid in winners.values() for row in grid for name in row})
    colours = {name: COLOURS[i % len(COLOURS)] for i, name in enumerate(names)}
    width = (WIDTH - 2 * MARGIN) / len(links) - GUTTER
    with matplotlib.style.context(["default", STYLE]):
        canvas = Canvas()
        canvas.paragraph(f"The fastest protocol for {models[0].op}, as predicted", bold=True)
        canvas.y += 0.08
        for name, (x, y) in zip(names, canvas.legend(names), strict=True):
            canvas.add(Rectangle((x - 0.05, y - 0.05), 0.16, 0.1, fc=colours[name]))
        for by, words in MEASURES.items():
            canvas.y += LINE + 0.04
            middle = canvas.y + (len(CLIENT_BITS) * CELL_HEIGHT + text_width("client's items")) / 2
            canvas.write(
                MARGIN + 0.12,
                middle,
                ["client's items"],
                rotation=90,
                rotation_mode="anchor",
                c=MUTED,
            )
            for column, link in enumerate(links):
                left = MARGIN + GUTTER + column * (width + GUTTER)
                canvas.write(left, canvas.y - 0.11, [f"{link}, {words}"], weight="bold")
                _panel(
                    canvas, left, width, [[colours[n] for n in row] for row in winners[by, link]]
                )
            canvas.y += len(CLIENT_BITS) * CELL_HEIGHT + 0.42
        canvas.finish(caption)
        return canvas.save()
