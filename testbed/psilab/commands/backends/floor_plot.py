"""Draws each phase as a bar of its measured time, with its floor filled in."""

from collections.abc import Mapping

from psilab.commands.backends.drawing import GUTTER, HALF, ROW, box, heading
from psilab.commands.backends.figures import protocol_title, times
from psilab.commands.backends.findings import Findings, Key
from psilab.commands.backends.floors import WHOLE, Floor
from psilab.report.canvas import LINE, MARGIN, MUTED, Canvas
from psilab.report.text import clip
from psilab.report.units import SECONDS

PARTS = {"floor: kernels": "#0072b2", "floor: traffic": "#e69f00", "above the floor": "#dde1e7"}
LABEL_WIDTH, RATIO_WIDTH, TIME_WIDTH = 0.85, 0.5, 0.55


def draw_floors(
    canvas: Canvas, findings: Findings, panels: Mapping[Key, Mapping[str, Floor]]
) -> None:
    for (x, y), colour in zip(canvas.legend([*PARTS]), PARTS.values(), strict=True):
        box(canvas, x - 0.1, y, 0.2, colour, hatched=False)
    keys = list(panels)
    for start in range(0, len(keys), 2):
        pair, top = keys[start : start + 2], canvas.y + LINE + 0.09
        for column, key in enumerate(pair):
            left = MARGIN + column * HALF
            device = f" on {clip(key.device, 12)}" * (len(findings.devices) > 1)
            title = f"{protocol_title(key, findings.timings[key])}, {key.backend}{device}"
            heading(canvas, left, HALF - GUTTER, title)
            for row, (name, floor) in enumerate(panels[key].items()):
                _draw_row(canvas, left, top + (row + 0.5) * ROW, name, floor)
        canvas.y = top + ROW * max(len(panels[key]) for key in pair) + 0.1


def _draw_row(canvas: Canvas, left: float, y: float, name: str, floor: Floor) -> None:
    right, weight = left + HALF - GUTTER, "bold" if name == WHOLE else "normal"
    canvas.write(left, y, [name if name == WHOLE else f"{name}, {floor.role}"], weight=weight)
    canvas.write(right, y, [times(floor.ratio)], ha="right", weight=weight)
    canvas.write(right - RATIO_WIDTH, y, [SECONDS.show(floor.measured)], ha="right", color=MUTED)
    seconds = (sum(floor.kernels.values()), floor.traffic, max(floor.measured - floor.seconds, 0))
    x, room = left + LABEL_WIDTH, HALF - GUTTER - LABEL_WIDTH - RATIO_WIDTH - TIME_WIDTH
    for part, colour in zip(seconds, PARTS.values(), strict=True):
        length = room * part / sum(seconds)
        box(canvas, x, y, length, colour, hatched=False)
        x += length
