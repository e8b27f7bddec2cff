"""Draws each protocol's predicted time against the speed of the link, on logarithmic axes."""

import math
from collections.abc import Mapping

from matplotlib.patches import Rectangle

from psilab.commands.backends import links
from psilab.commands.backends.drawing import GUTTER, HALF, colour_of, heading
from psilab.commands.backends.figures import protocol_title
from psilab.commands.backends.findings import Findings, Key, Timing, subjects
from psilab.report.axis import measure_axis
from psilab.report.canvas import LINE, MARGIN, MUTED, RULE, Canvas
from psilab.report.units import BYTES, RATE, SECONDS

HEIGHT, LABEL_WIDTH = 1.15, 0.5
DECADES, STEPS = 3, 12
SHADE = "#eef1f5"


def draw_links(canvas: Canvas, findings: Findings, device: str) -> None:
    timings = {key: timing for key, timing in findings.timings.items() if key.device == device}
    backends = list(dict.fromkeys(key.backend for key in timings))
    for (x, y), backend in zip(canvas.legend(backends), backends, strict=True):
        canvas.line([x - 0.12, x + 0.12], [y, y], color=colour_of(backend), linewidth=1.5)
    protocols = subjects(timings)
    for start in range(0, len(protocols), 2):
        for column, protocol in enumerate(protocols[start : start + 2]):
            own = {key: timing for key, timing in timings.items() if key.subject == protocol}
            _draw_panel(canvas, MARGIN + column * HALF, own, findings.on_links)
        canvas.y += LINE + HEIGHT + 0.45


def _decades(fastest: Timing, limit: float | None) -> tuple[int, int]:
    """From below the threshold to where the link takes little of the time."""
    even = 8 * fastest.traffic / fastest.seconds.median
    first = math.floor(math.log10((limit or links.MARGIN * even) / 1.5))
    return first, max(first + DECADES, math.ceil(math.log10(3 * even)))


def _draw_panel(
    canvas: Canvas,
    edge: float,
    timings: Mapping[Key, Timing],
    on_links: Mapping[tuple[Key, float], Timing],
) -> None:
    fastest = min(timings, key=lambda key: timings[key].seconds.median)
    any_run, limit = timings[fastest], links.threshold(timings, fastest)
    title = f"{protocol_title(fastest, any_run)}, {BYTES.show(any_run.traffic)}"
    heading(canvas, edge, HALF - GUTTER, title)

    first, last = _decades(any_run, limit)
    rates = [10 ** (step / STEPS) for step in range(first * STEPS, last * STEPS + 1)]
    curves = {
        key: [links.predicted_seconds(t, rate) for rate in rates] for key, t in timings.items()
    }
    rings = {
        (key, rate): timing.seconds.median
        for (key, rate), timing in on_links.items()
        if key in timings and rates[0] <= rate <= rates[-1]
    }
    times = measure_axis(
        [*rings.values(), *(s for curve in curves.values() for s in curve)], SECONDS
    )

    left, width = edge + LABEL_WIDTH, HALF - GUTTER - LABEL_WIDTH - 0.25
    bottom = canvas.y + LINE + 0.1 + HEIGHT
    y = {seconds: bottom - place * HEIGHT for seconds, place in times.places.items()}

    def x(rate: float) -> float:
        return left + width * (math.log10(rate) - first) / (last - first)

    if limit:
        top = bottom - HEIGHT
        canvas.add(
            Rectangle((left, top), x(limit) - left, HEIGHT, color=SHADE, linewidth=0, zorder=0)
        )
        note = f"{RATE.show(limit)} for {fastest.backend}"
        canvas.write(left + 0.05, bottom - 0.15, [note])
    for seconds, label in times.ticks.items():
        canvas.line([left, left + width], [y[seconds]] * 2, color=RULE, zorder=1)
        canvas.write(left - 0.05, y[seconds], [label], ha="right", color=MUTED)
    for power in range(first, last + 1):
        canvas.line([x(10**power)] * 2, [bottom, bottom + 0.035], color=MUTED)
        if last - first <= DECADES or (power - first) % 2 == 0:
            label = RATE.show_round(10**power)
            canvas.write(x(10**power), bottom + 0.13, [label], ha="center", color=MUTED)
    canvas.line([left, left + width], [bottom] * 2, color=MUTED)
    for key, curve in curves.items():
        places = [y[seconds] for seconds in curve]
        canvas.line([*map(x, rates)], places, color=colour_of(key.backend), linewidth=1.1)
    for (key, rate), seconds in rings.items():
        canvas.line(
            [x(rate)], [y[seconds]], marker="o", ms=5, mfc="none", mec=colour_of(key.backend)
        )
