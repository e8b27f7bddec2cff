"""Turns a chart into files."""

import matplotlib.style

from psilab.report.bar_plot import draw_bars
from psilab.report.canvas import STYLE, Canvas
from psilab.report.charts import BarChart, LineChart
from psilab.report.line_plot import draw_lines


def plot(chart: LineChart | BarChart) -> dict[str, bytes]:
    """By the file name's suffix. The user's matplotlibrc has no say."""
    with matplotlib.style.context(["default", STYLE]):
        canvas = Canvas()
        canvas.paragraph(chart.title, bold=True)
        canvas.y += 0.08
        if isinstance(chart, LineChart):
            draw_lines(canvas, chart)
        else:
            draw_bars(canvas, chart)
        canvas.finish(chart.caption)
        return canvas.save()
