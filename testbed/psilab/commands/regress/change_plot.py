"""Draws each case's change in time, with its bounds, against the smallest effect."""

import math
from collections.abc import Sequence

import matplotlib.style

from psilab.commands.regress.findings import Verdict
from psilab.commands.regress.timing import Timed, percent
from psilab.report.canvas import COLOURS, LINE, MARGIN, MUTED, RULE, STYLE, WIDTH, Canvas, fit
from psilab.report.charts import Chart

LEFT, RIGHT = 2.3, WIDTH - 1.7
ROW = LINE + 0.03
WIDEST = math.log(2)
BLUE, ORANGE, GREEN, _, RED, _, GREY = COLOURS
VERDICT_COLOURS = {
    Verdict.REGRESSION: RED,
    Verdict.UNDECIDED: ORANGE,
    Verdict.IMPROVEMENT: GREEN,
    Verdict.NOISY: GREY,
}


def plot_changes(chart: Chart, answers: Sequence[Timed]) -> dict[str, bytes]:
    """The answers are about one measure. Returns the files by their suffix."""
    with matplotlib.style.context(["default", STYLE]):
        canvas = Canvas()
        canvas.paragraph(chart.title, bold=True)
        canvas.y += 0.08
        _draw(canvas, answers)
        canvas.finish(chart.caption)
        return canvas.save()


def _draw(canvas: Canvas, answers: Sequence[Timed]) -> None:
    effect = answers[0].question.effect
    least = max(-WIDEST, min(-2 * effect, *(answer.shift.low for answer in answers)))
    most = min(WIDEST, max(2 * effect, *(answer.shift.high for answer in answers)))

    def place(change: float) -> float:
        return LEFT + (RIGHT - LEFT) * (min(max(change, least), most) - least) / (most - least)

    top, bottom = canvas.y, canvas.y + ROW * len(answers)
    canvas.line([place(0)] * 2, [top, bottom], color=MUTED)
    canvas.line([place(effect)] * 2, [top, bottom], color=MUTED, linestyle="--")
    canvas.line([LEFT, RIGHT], [bottom] * 2, color=RULE)
    for change, text in ((least, percent(least)), (0, "0"), (most, percent(most))):
        canvas.write(place(change), bottom + LINE, [text], ha="center", color=MUTED)
    for row, answer in enumerate(answers):
        y, shift = top + ROW * (row + 0.5), answer.shift
        colour = VERDICT_COLOURS.get(answer.verdict, BLUE)
        canvas.write(MARGIN, y, fit(answer.subject, LEFT - 2 * MARGIN)[:1])
        canvas.line([place(shift.low), place(shift.high)], [y, y], color=colour, linewidth=1.4)
        canvas.line([place(shift.estimate)], [y], color=colour, marker="o", ms=3.5)
        canvas.write(RIGHT + 0.6, y, [answer.change], ha="right")
        canvas.write(RIGHT + 0.7, y, [answer.verdict.value], color=colour)
    canvas.y = bottom + 2 * LINE
