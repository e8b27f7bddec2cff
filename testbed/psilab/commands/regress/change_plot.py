"""Draws each case's change in time, with its bounds, against the smallest effect."""

import math
from collections.abc import Sequence

from psilab.report.plots.canvas import COLOURS, LINE, MARGIN, MUTED, RULE, WIDTH, Canvas, Plot, fit

from .findings import Verdict
from .timing import SMALLEST_EFFECT, Timed, percent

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


def change_plot(timed: Sequence[Timed], measure: str) -> Plot:
    caption = (
        "From BASE to HEAD, between two 95% bounds. "
        f"The dashed line is the smallest effect, {SMALLEST_EFFECT[measure]:.0%}."
    )
    answers = [answer for answer in timed if answer.question.measure == measure]
    return ChangePlot(measure.lower().replace(" ", "-"), f"Change in {measure}", caption, answers)


class ChangePlot(Plot):
    def draw(self, canvas: Canvas) -> None:
        effect = self.panels[0].question.effect
        least = max(-WIDEST, min(-2 * effect, *(answer.shift.low for answer in self.panels)))
        most = min(WIDEST, max(2 * effect, *(answer.shift.high for answer in self.panels)))

        def place(change: float) -> float:
            return LEFT + (RIGHT - LEFT) * (min(max(change, least), most) - least) / (most - least)

        top, bottom = canvas.y, canvas.y + ROW * len(self.panels)
        canvas.line([place(0)] * 2, [top, bottom], color=MUTED)
        canvas.line([place(effect)] * 2, [top, bottom], color=MUTED, linestyle="--")
        canvas.line([LEFT, RIGHT], [bottom] * 2, color=RULE)
        for change, text in ((least, percent(least)), (0, "0"), (most, percent(most))):
            canvas.write(place(change), bottom + LINE, text, ha="center", color=MUTED)
        for row, answer in enumerate(self.panels):
            y, shift = top + ROW * (row + 0.5), answer.shift
            colour = VERDICT_COLOURS.get(answer.verdict, BLUE)
            canvas.write(MARGIN, y, *fit(answer.subject, LEFT - 2 * MARGIN)[:1])
            canvas.line([place(shift.low), place(shift.high)], [y, y], color=colour, lw=1.4)
            canvas.line([place(shift.estimate)], [y], color=colour, marker="o", ms=3.5)
            canvas.write(RIGHT + 0.6, y, answer.change, ha="right")
            canvas.write(RIGHT + 0.7, y, answer.verdict.value, color=colour)
        canvas.y = bottom + 2 * LINE
