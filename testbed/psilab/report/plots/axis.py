"""Logarithmic axes that have a place for zero, and ticks in the report's own units."""

import math
from collections.abc import Collection
from typing import NamedTuple

from psilab.report.units import Unit, power

MOST_TICKS = 6
PADDING = 0.05


class Axis(NamedTuple):
    places: dict[float, float]
    """Of each value and tick, from 0 at the start of the axis to 1 at its end."""
    ticks: dict[float, str]


def log_axis(values: Collection[float], unit: Unit | None) -> Axis:
    """Without a unit the values are set sizes, and each is a tick."""
    if unit:
        marked = [*_round_values(values), *([0] if 0 in values else [])]
        ticks = {tick: unit.show_round(tick) for tick in marked}
    else:
        ticks = {size: power(int(size)) for size in sorted(values)}
    distinct = sorted({*values, *ticks})
    if len(distinct) == 1:
        return Axis({distinct[0]: 0.5}, ticks)
    # Zero, which has no logarithm, goes a decade below the rest.
    logarithms = [math.log(value or distinct[1] / 10) for value in distinct]
    start, span = logarithms[0], logarithms[-1] - logarithms[0] or 1
    places = (PADDING + (1 - 2 * PADDING) * (each - start) / span for each in logarithms)
    return Axis(dict(zip(distinct, places, strict=True)), ticks)


def _round_values(values: Collection[float]) -> list[float]:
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
