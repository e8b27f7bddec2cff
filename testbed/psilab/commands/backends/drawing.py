"""What the comparison's plots have in common."""

from collections.abc import Iterable

from matplotlib.patches import Rectangle

from psilab.commands.backends.findings import Findings, Key
from psilab.report.canvas import COLOURS, LINE, MARGIN, RULE, WIDTH, Canvas, fit, text_width
from psilab.report.text import clip

ROW = 0.16
THICKNESS = 0.115
GUTTER = 0.2
HALF = (WIDTH - 2 * MARGIN + GUTTER) / 2
"""From one column of panels to the next."""
BACKENDS = ("aesni", "vaes", "vaes512", "openssl", "ipp", "armv8", "portable")


def colour_of(backend: str) -> str:
    """The same in every report."""
    return dict(zip(BACKENDS, COLOURS, strict=True)).get(backend, "#000000")


def row_labels(findings: Findings, keys: Iterable[Key]) -> tuple[dict[Key, list[str]], float]:
    """With the width that they need. A device is named where there are several."""

    def label(key: Key) -> list[str]:
        device = clip(key.device, 12) + " (emulated)" * (key.device in findings.emulated)
        return fit(f"{device} {key.backend}" if len(findings.devices) > 1 else key.backend, WIDTH)

    labels = {key: label(key) for key in keys}
    return labels, max(text_width(lines[0]) for lines in labels.values()) + 0.08


def heading(canvas: Canvas, left: float, width: float, text: str) -> None:
    canvas.line([left, left + width], [canvas.y] * 2, color=RULE)
    canvas.write(left, canvas.y + 0.05 + LINE / 2, fit(text, WIDTH, bold=True), weight="bold")


def box(canvas: Canvas, x: float, y: float, width: float, colour: str, hatched: bool) -> None:
    corner, hatch = (x, y - THICKNESS / 2), "/////" if hatched else None
    canvas.add(
        Rectangle(
            corner, width, THICKNESS, hatch=hatch, linewidth=0, facecolor=colour, edgecolor="white"
        )
    )
