"""Draws groups of horizontal bars, each with its figure beside it in place of an axis."""

from matplotlib.patches import Rectangle

from psilab.report.canvas import COLOURS, INK, LINE, MARGIN, RULE, WIDTH, Canvas, fit, text_width
from psilab.report.charts import Bar, BarChart
from psilab.report.units import SECONDS

WIDEST_LABEL = 3.3
FIGURE_WIDTH = 0.7
THICKNESS = 0.14


def draw_bars(canvas: Canvas, chart: BarChart) -> None:
    colours = {entry: COLOURS[index % len(COLOURS)] for index, entry in enumerate(chart.legend)}
    for (x, y), colour in zip(canvas.legend(chart.legend), colours.values(), strict=True):
        _box(canvas, x - 0.1, y, 0.2, colour)

    labels = {bar.label: fit(bar.label, WIDEST_LABEL) for _, bars in chart.panels for bar in bars}
    widest = max(text_width(line) for lines in labels.values() for line in ["", *lines])
    left = MARGIN + widest + 0.15
    for title, bars in chart.panels:
        canvas.line([MARGIN, WIDTH - MARGIN], [canvas.y] * 2, color=RULE)
        canvas.y += 0.06
        canvas.paragraph(title, bold=True)
        canvas.y += 0.05
        longest = max(_reach(chart, bar) for bar in bars) or 1
        scale = (WIDTH - MARGIN - FIGURE_WIDTH - left) / longest
        for bar in bars:
            y = canvas.y + LINE / 2
            canvas.write(MARGIN, y, labels[bar.label])
            x = left
            for entry, seconds in bar.parts.items():
                _box(canvas, x, y, seconds * scale, colours[entry])
                x += seconds * scale
            if chart.whiskers and bar.total.spread:
                ends = [left + bar.total.least * scale, left + bar.total.most * scale]
                canvas.line(ends, [y, y], color=INK, marker="|", ms=4)
            if bar.mark:
                x = left + bar.mark * scale
                canvas.line([x], [y], marker="D", ms=3.5, mfc="white", mec=INK, mew=0.7)
            figure = SECONDS.show(bar.total.median)
            canvas.write(left + _reach(chart, bar) * scale + 0.07, y, [figure])
            canvas.y += LINE * max(1, len(labels[bar.label])) + 0.055
        canvas.y += 0.06
    canvas.y += 0.05


def _reach(chart: BarChart, bar: Bar) -> float:
    return max(sum(bar.parts.values()), bar.total.most if chart.whiskers else 0, bar.mark or 0)


def _box(canvas: Canvas, x: float, y: float, width: float, colour: str) -> None:
    canvas.add(Rectangle((x, y - THICKNESS / 2), width, THICKNESS, color=colour, linewidth=0))
