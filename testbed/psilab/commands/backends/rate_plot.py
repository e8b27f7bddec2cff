"""Draws rates as bars, in two columns of panels that each have their own scale."""

from collections.abc import Mapping

from psilab.commands.backends.drawing import GUTTER, HALF, ROW, box, colour_of, heading, row_labels
from psilab.commands.backends.figures import PER_SECOND, Rate
from psilab.commands.backends.findings import Findings, Key
from psilab.report.canvas import LINE, MARGIN, Canvas

FIGURE_WIDTH = 0.95


def draw_rates(
    canvas: Canvas, findings: Findings, panels: Mapping[str, Mapping[Key, Rate]]
) -> None:
    labels, indent = row_labels(findings, (key for rates in panels.values() for key in rates))
    room = HALF - GUTTER - indent - FIGURE_WIDTH
    titles = list(panels)
    for start in range(0, len(titles), 2):
        pair, top = titles[start : start + 2], canvas.y + LINE + 0.09
        for column, title in enumerate(pair):
            left = MARGIN + column * HALF
            heading(canvas, left, HALF - GUTTER, title)
            most = max(rate.per_second for rate in panels[title].values()) or 1
            for row, (key, rate) in enumerate(panels[title].items()):
                y, length = top + (row + 0.5) * ROW, room * rate.per_second / most
                canvas.write(left, y, labels[key])
                box(canvas, left + indent, y, length, colour_of(key.backend), rate.borrowed)
                figure = f"{PER_SECOND.show(rate.per_second)} {rate.note}"
                canvas.write(left + indent + length + 0.05, y, [figure])
        canvas.y = top + ROW * max(len(panels[title]) for title in pair) + 0.1
