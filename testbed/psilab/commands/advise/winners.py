"""The plot of which protocol wins, at which sizes and on which link."""

from collections.abc import Mapping, Sequence

from psilab.devices.link import Link
from psilab.report.plots.canvas import LINE, MUTED, Canvas, Plot, palette
from psilab.report.units import power

from .model import Model, rank

SERVER_SIZES = [2**bits for bits in range(4, 29, 2)]
CLIENT_SIZES = [2**bits for bits in range(20, -1, -2)]
RANKINGS = {"first": "first run", "repeat": "later runs"}
LABEL_WIDTH, CELL_HEIGHT = 0.4, 0.125


class WinnerPlot(Plot):
    """A panel is a title, and the winners' names in a row for each client size."""

    def draw(self, canvas: Canvas) -> None:
        colours = palette(sorted({name for _, rows in self.panels for row in rows for name in row}))
        for name, x, y in canvas.legend(colours):
            canvas.box(x - 0.05, y, 0.16, 0.1, fc=colours[name])
        for rows, edge, width in canvas.grid(self.panels, len(self.panels) // len(RANKINGS)):
            left, step = edge + LABEL_WIDTH, (width - LABEL_WIDTH) / len(SERVER_SIZES)
            upright = {"rotation": 90, "ha": "center", "va": "center", "c": MUTED}
            canvas.write(edge + 0.05, canvas.y + 5 * CELL_HEIGHT, "client's items", **upright)
            for number, row in enumerate(rows):
                y = canvas.y + CELL_HEIGHT / 2
                for column, name in enumerate(row):
                    canvas.box(left + column * step, y, step, CELL_HEIGHT, fc=colours[name], lw=0.4)
                if number % 2 == 0:
                    canvas.write(left - 0.04, y, power(CLIENT_SIZES[number]), ha="right")
                canvas.y += CELL_HEIGHT
            for column, size in list(enumerate(SERVER_SIZES))[::2]:
                canvas.write(left + (column + 0.5) * step, canvas.y + 0.1, power(size), ha="center")
            canvas.y += 0.1 + LINE
            canvas.write(
                (left + edge + width) / 2, canvas.y, "server's items", ha="center", c=MUTED
            )
            canvas.y += LINE / 2


def winner_plot(models: Sequence[Model], links: Mapping[str, Link], caption: str) -> Plot:
    def row(m: int, link: Link, by: str) -> list[str]:
        return [rank(models, (n, m), link, by)[0][0].name for n in SERVER_SIZES]

    panels = [
        (f"{name}, {words}", [row(m, link, by) for m in CLIENT_SIZES])
        for by, words in RANKINGS.items()
        for name, link in links.items()
    ]
    title = f"The fastest protocol for {models[0].op}, as predicted"
    return WinnerPlot("winners", title, caption, panels)
