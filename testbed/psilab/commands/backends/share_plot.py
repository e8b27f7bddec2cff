"""Draws one protocol's phases as bars of shares, with the server's beside the client's."""

from psilab.commands.backends.drawing import GUTTER, ROW, box, heading, row_labels
from psilab.commands.backends.figures import kernel_name
from psilab.commands.backends.findings import Findings, Key, Phase
from psilab.plan.case import ROLES
from psilab.report.canvas import INK, LINE, MARGIN, MUTED, WIDTH, Canvas
from psilab.report.runs import PHASES
from psilab.report.units import SECONDS

# Kernels that no protocol uses together share a colour, so that few and distinct ones will do.
COLOURS = {
    "aes_key": "#332288",
    "aes": "#0072b2",
    "prg": "#56b4e9",
    "transpose": "#009e73",
    "row_hash": "#e69f00",
    "garble": "#d55e00",
    "evaluate": "#f0e442",
    "map_to_curve": "#882255",
    "decompress": "#f0e442",
    "multiply": "#cc79a7",
    "generator": "#999933",
    "power": "#d55e00",
    "rsa": "#d55e00",
    "rsa_public": "#f0e442",
    "ntt": "#009e73",
    "multiply_add": "#e69f00",
    "montgomery": "#0072b2",
    "other": "#6b7280",
    "transfer": "#adb4bf",
    "waiting": "#e8ebef",
}
TIME_WIDTH = 0.55
LEAST_IN_LEGEND = 0.005


def draw_shares(canvas: Canvas, findings: Findings, protocol: str) -> None:
    profiles = {key: phases for key, phases in findings.profiles.items() if key.subject == protocol}
    _draw_legend(canvas, [phase for phases in profiles.values() for phase in phases.values()])
    labels, indent = row_labels(findings, profiles)
    step = (WIDTH - 2 * MARGIN - indent + GUTTER) / 2
    for name in PHASES:
        keys = [key for key in profiles if any((name, role) in profiles[key] for role in ROLES)]
        if not keys:
            continue
        top = canvas.y + LINE + 0.09
        for row, key in enumerate(keys):
            canvas.write(MARGIN, top + (row + 0.5) * ROW, labels[key])
        for column, role in enumerate(ROLES):
            left, width = MARGIN + indent + column * step, step - GUTTER
            if any((name, role) in profiles[key] for key in keys):
                heading(canvas, left, width, f"{name}, {role}")
            for row, key in enumerate(keys):
                if phase := profiles[key].get((name, role)):
                    place = left, top + (row + 0.5) * ROW, width
                    _draw_bar(canvas, place, findings, key, phase)
        canvas.y = top + ROW * len(keys) + 0.1


def _in_order(parts: set[str]) -> list[str]:
    return [*sorted(parts - COLOURS.keys()), *(part for part in COLOURS if part in parts)]


def _draw_legend(canvas: Canvas, phases: list[Phase]) -> None:
    parts = _in_order(
        {p for phase in phases for p, s in phase.shares.items() if s >= LEAST_IN_LEGEND}
    )
    if parts:
        for (x, y), part in zip(canvas.legend([*map(kernel_name, parts)]), parts, strict=True):
            box(canvas, x - 0.1, y, 0.2, COLOURS.get(part, INK), hatched=False)


def _draw_bar(
    canvas: Canvas, place: tuple[float, float, float], findings: Findings, key: Key, phase: Phase
) -> None:
    x, y, width = place
    canvas.write(x + width, y, [SECONDS.show(phase.seconds)], ha="right", color=MUTED)
    for part in _in_order(set(phase.shares)):
        length = phase.shares[part] * (width - TIME_WIDTH)
        borrowed = bool(findings.lender(key._replace(subject=part)))
        if length > 0.002:
            box(canvas, x, y, length, COLOURS.get(part, INK), borrowed)
        x += length
