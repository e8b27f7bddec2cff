"""Draws a measure against set size, on logarithmic axes that all panels share."""

import math
from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from psilab.report.canvas import COLOURS, LINE, MARGIN, MUTED, RULE, WIDTH, Canvas, fit
from psilab.report.charts import LineChart, LinePanel

MARKERS = "os^Dv"
MOST_TICKS = 6
LABEL_WIDTH = 0.62


def draw_lines(canvas: Canvas, chart: LineChart) -> None:
    for index, (x, y) in enumerate(canvas.legend(chart.legend)):
        canvas.add(Line2D([x - 0.12, x, x + 0.12], [y] * 3, markevery=[1], **_style(index)))

    across = min(len(chart.panels), 2)
    width, height = (WIDTH - 2 * MARGIN) / across, 2.5 if across == 1 else 1.7
    inner = width - LABEL_WIDTH - 0.2
    corners = []
    for start in range(0, len(chart.panels), across):
        row = chart.panels[start : start + across]
        titles = [fit(panel.title, width - 0.15, bold=True) for panel in row]
        top = canvas.y + LINE * max(map(len, titles)) + 0.1
        for column, (panel, title) in enumerate(zip(row, titles, strict=True)):
            left = MARGIN + column * width
            canvas.write(left, canvas.y + LINE / 2, title, weight="bold")
            left += LABEL_WIDTH
            bottom = top + height
            canvas.write(left + inner / 2, bottom + 0.33, [panel.axis], ha="center", color=MUTED)
            corners.append((left, bottom))
        canvas.y = top + height + 0.52

    whole = canvas.finish(chart.caption)
    for panel, (left, bottom) in zip(chart.panels, corners, strict=True):
        box = left / WIDTH, 1 - bottom / whole, inner / WIDTH, height / whole
        _draw_panel(canvas.figure.add_axes(box), chart, panel)


def _style(index: int) -> dict[str, Any]:
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": "-" if index < len(COLOURS) else "--",
        "linewidth": 1.3,
        "markersize": 4,
    }


def _draw_panel(axes: Axes, chart: LineChart, panel: LinePanel) -> None:
    sizes = _logarithms(size for points in panel.lines.values() for size, _ in points)
    heights = _logarithms(
        value
        for other in chart.panels
        for points in other.lines.values()
        for _, summary in points
        for value in (summary.least, summary.median, summary.most)
    )
    for entry, points in panel.lines.items():
        style = _style(chart.legend.index(entry))
        xs = [sizes[size] for size, _ in points]
        axes.add_line(Line2D(xs, [heights[summary.median] for _, summary in points], **style))
        ends = [y for _, s in points for y in (heights[s.least], heights[s.most], math.nan)]
        thrice = [x for x in xs for _ in range(3)]
        axes.add_line(Line2D(thrice, ends, color=style["color"], linewidth=0.8, marker="_", ms=4))

    first, last = min(sizes.values()), max(sizes.values())
    marked: dict[float, str] = {}
    for size, x in sizes.items():
        if not marked or x - max(marked) >= (last - first) / MOST_TICKS:
            marked[x] = _size(int(size))
    axes.set_xticks(list(marked), list(marked.values()))
    padding = 0.05 * (last - first) or 1
    axes.set_xlim(first - padding, last + padding)

    ticks = {math.log10(value): chart.unit.show_round(value) for value in _round_values(heights)}
    if 0 in heights:
        ticks = {y: label for y, label in ticks.items() if y > heights[0] + 0.3} | {heights[0]: "0"}
    axes.set_yticks(list(ticks), list(ticks.values()))
    low, high = min(*ticks, *heights.values()), max(*ticks, *heights.values())
    padding = 0.05 * (high - low) or 1
    axes.set_ylim(low - padding, high + padding)
    axes.grid(axis="y", color=RULE, linewidth=0.6)
    axes.tick_params(color=MUTED, labelcolor=MUTED, length=2.5, width=0.6)


def _logarithms(values: Iterable[float]) -> dict[float, float]:
    """In rising order. Zero, which has none, goes a decade below the rest."""
    distinct = sorted(set(values))
    floor = next((math.log10(value) for value in distinct if value > 0), 0) - 1
    return {value: math.log10(value) if value > 0 else floor for value in distinct}


def _round_values(values: Iterable[float]) -> list[float]:
    """A few that reach across the positive values."""
    positive = [value for value in values if value > 0] or [1]
    least, most = min(positive), max(positive)
    decades = range(math.floor(math.log10(least)), math.ceil(math.log10(most)) + 1)
    for steps in ((1, 2, 5), (1, 3), (1,)):
        ladder = [step * 10.0**decade for decade in decades for step in steps]
        start = max((value for value in ladder if value <= least), default=ladder[0])
        end = min((value for value in ladder if value >= most), default=ladder[-1])
        ticks = [value for value in ladder if start <= value <= end]
        if len(ticks) <= MOST_TICKS:
            break
    return ticks[:: math.ceil(len(ticks) / (MOST_TICKS + 1))]


def _size(size: int) -> str:
    """Short enough for a tick: 2²⁰ and 10⁶, as papers write them."""
    superscripts = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
    for base, least in ((2, 256), (10, 10_000)):
        if size >= least and base ** (exponent := round(math.log(size, base))) == size:
            return f"{base}{str(exponent).translate(superscripts)}"
    return f"{size:,}"
