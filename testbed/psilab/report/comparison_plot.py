"""Draws a paper's lines and psilab's together."""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

import matplotlib.style

from psilab.commands.reproduce.papers.exhibits import Panel, Plot
from psilab.commands.reproduce.papers.figure import Figure, Kind
from psilab.report.axis import Axis, close_axis, size_axis
from psilab.report.canvas import COLOURS, LINE, MARGIN, MUTED, STYLE, WIDTH, Canvas, fit
from psilab.report.line_plot import LABEL_WIDTH, draw_axes

HEIGHT = 2.7
LONGEST_CAPTION = 2000

Style = dict[str, Any]


class Look(NamedTuple):
    line: Style
    marker: Style


HOLLOW: Style = {"ms": 5.5, "mfc": "white", "mew": 0.8}
# By whether the figure is the paper's, and whether it is firm: published or measured.
LOOKS = {
    (True, True): Look({"ls": (0, (4, 2)), "linewidth": 0.8}, HOLLOW | {"marker": "s"}),
    (True, False): Look({"ls": ":", "linewidth": 0.8}, HOLLOW | {"marker": "D", "ms": 4.5}),
    (False, True): Look({"ls": "-", "linewidth": 1.4}, {"marker": "o", "ms": 3}),
    (False, False): Look({"ls": ":", "linewidth": 1.2}, {"marker": "x", "ms": 4}),
}
KEYS = {
    (True, True): "the paper",
    (True, False): "the paper, derived",
    (False, True): "psilab, measured",
    (False, False): "psilab, derived",
}
DERIVED = "A derived point is extrapolated, or from a formula."


def _look(of_paper: bool, *figures: Figure) -> tuple[bool, bool]:
    """A stretch of a line is only as firm as both its ends."""
    return of_paper, all(figure.kind <= Kind.MEASURED for figure in figures)


def _looks_used(plot: Plot) -> list[tuple[bool, bool]]:
    used = {
        _look(of_paper, figure)
        for panel in plot.panels
        for series in panel.lines.values()
        for of_paper, line in ((True, series.paper), (False, series.ours))
        for figure in line.values()
        if figure
    }
    return [look for look in LOOKS if look in used]


def figures_of(plot: Plot) -> list[tuple[int, Figure]]:
    lines = (line for panel in plot.panels for series in panel.lines.values() for line in series)
    return [(size, figure) for line in lines for size, figure in line.items() if figure]


def draw_comparison(plot: Plot, machines: str) -> dict[str, bytes]:
    """By the file name's suffix."""
    entries = dict.fromkeys(entry for panel in plot.panels for entry in panel.lines)
    colours = dict(zip(entries, itertools.cycle(COLOURS)))
    with matplotlib.style.context(["default", STYLE]):
        canvas = Canvas()
        canvas.paragraph(plot.title, bold=True)
        canvas.y += 0.08
        for (x, y), colour in zip(canvas.legend(list(colours)), colours.values(), strict=True):
            canvas.line([x - 0.11, x + 0.11], [y, y], color=colour, linewidth=4)
        canvas.y -= 0.06
        used = _looks_used(plot)
        for (x, y), look in zip(canvas.legend([KEYS[look] for look in used]), used, strict=True):
            style = LOOKS[look].line | LOOKS[look].marker
            canvas.line([x - 0.13, x, x + 0.13], [y] * 3, markevery=[1], color=MUTED, **style)
        _draw_panels(canvas, plot, colours)
        derived = "" if all(firm for _, firm in used) else DERIVED
        canvas.paragraph(f"{plot.caption} {derived}", longest=LONGEST_CAPTION)
        canvas.y += 0.05
        canvas.finish(machines, LONGEST_CAPTION)
        return canvas.save()


def _draw_panels(canvas: Canvas, plot: Plot, colours: Mapping[str, str]) -> None:
    figures = figures_of(plot)
    sizes = size_axis(size for size, _ in figures)
    measures = close_axis([figure.value for _, figure in figures], plot.unit)
    across = min(len(plot.panels), 2)
    width = (WIDTH - 2 * MARGIN) / across
    for start in range(0, len(plot.panels), across):
        row = plot.panels[start : start + across]
        titles = [fit(panel.title, width - 0.15, bold=True) for panel in row]
        bottom = canvas.y + LINE * max(map(len, titles)) + 0.06 + HEIGHT
        for column, (panel, title) in enumerate(zip(row, titles, strict=True)):
            left = MARGIN + column * width
            canvas.write(left, canvas.y + LINE / 2, title, weight="bold")
            box = left + LABEL_WIDTH, bottom, width - LABEL_WIDTH - 0.2, HEIGHT
            _draw_panel(canvas, box, panel, (sizes, measures), plot.axis, colours)
        canvas.y = bottom + 0.52


def _draw_panel(
    canvas: Canvas,
    box: tuple[float, float, float, float],
    panel: Panel,
    axes: tuple[Axis, Axis],
    name: str,
    colours: Mapping[str, str],
) -> None:
    x, y = draw_axes(canvas, box, *axes, name)
    for entry, series in panel.lines.items():
        for of_paper, line in ((True, series.paper), (False, series.ours)):
            points = [(x[n], y[line[n].value], line[n]) for n in sorted(line) if line[n]]
            for (x0, y0, start), (x1, y1, end) in itertools.pairwise(points):
                style = LOOKS[_look(of_paper, start, end)].line
                canvas.line([x0, x1], [y0, y1], color=colours[entry], zorder=2, **style)
            for across, down, figure in points:
                # Where the two agree, our dot must show inside the paper's square.
                style = LOOKS[_look(of_paper, figure)].marker | {"zorder": 3 if of_paper else 4}
                canvas.line([across], [down], color=colours[entry], **style)
