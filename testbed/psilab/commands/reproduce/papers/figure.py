"""A number that knows where it came from, so that no estimate can pass for a measurement."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import IntEnum
from typing import NamedTuple

from psilab.report.axis import size_label
from psilab.report.units import Summary


class Kind(IntEnum):
    """From the firmest to the least firm. Arithmetic gives the less firm of the two."""

    PUBLISHED = 0
    MEASURED = 1
    FORMULA = 2
    EXTRAPOLATED = 3
    EMPTY = 4


@dataclass(frozen=True)
class Figure:
    """False if it is empty. With a plain number, arithmetic is a change of unit."""

    value: float
    kind: Kind
    note: str = ""
    """Becomes a footnote: how it was derived, why it is empty, or what is odd about it."""
    summary: Summary | None = None
    printed: Decimal | None = None
    """A published figure's own digits."""

    def __bool__(self) -> bool:
        return self.kind is not Kind.EMPTY

    def __str__(self) -> str:
        if not self:
            return "\N{EN DASH}"
        about = "≈" if self.kind is Kind.EXTRAPOLATED else ""
        if self.printed is not None:
            return f"{about}{self.printed:,f}"
        return about + show(float(f"{self.value:.3g}") if about else self.value)

    def noting(self, note: str) -> "Figure":
        return replace(self, note=_join(self.note, note))

    def _with(self, other: "Figure | float", apply: Callable[[float, float], float]) -> "Figure":
        if not self:
            return self
        if isinstance(other, Figure):
            if not other:
                return other
            kind = max(self.kind, other.kind)
            return Figure(apply(self.value, other.value), kind, _join(self.note, other.note))
        spread = self.summary and Summary(
            *(apply(end, other) for end in (self.value, self.summary.least, self.summary.most))
        )
        return Figure(apply(self.value, other), self.kind, self.note, spread)

    def __add__(self, other: "Figure | float") -> "Figure":
        return self._with(other, operator.add)

    def __sub__(self, other: "Figure | float") -> "Figure":
        return self._with(other, operator.sub)

    def __mul__(self, other: "Figure | float") -> "Figure":
        return self._with(other, operator.mul)

    def __truediv__(self, other: "Figure | float") -> "Figure":
        if (other.value if isinstance(other, Figure) else other) == 0:
            return EMPTY
        return self._with(other, operator.truediv)

    __radd__ = __add__
    __rmul__ = __mul__


EMPTY = Figure(math.nan, Kind.EMPTY)


def _join(*notes: str) -> str:
    return "\n".join(dict.fromkeys(line for note in notes for line in note.splitlines()))


def show(value: float) -> str:
    """Whole numbers in full, and others to at least three digits."""
    if value % 1 == 0:
        return f"{value:,.0f}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(float(f'{value:.3g}')))))}f}"


def power(size: int) -> str:
    """As in 2²⁰."""
    return size_label(size)


def published(printed: Decimal | int, note: str = "", *, extrapolated: bool = False) -> Figure:
    """A number from `read_published`, where `nan` stands for a cell that the paper leaves empty."""
    if math.isnan(printed):
        return EMPTY.noting(note)
    if extrapolated:
        note = note or "The paper's own extrapolation."
    kind = Kind.EXTRAPOLATED if extrapolated else Kind.PUBLISHED
    return Figure(float(printed), kind, note, printed=Decimal(printed))


def formula(value: float, how: str) -> Figure:
    return Figure(value, Kind.FORMULA, f"From a formula, not measured: {how}.")


def extrapolated(figure: Figure, how: str) -> Figure:
    """Marks a figure that was scaled from measured ones."""
    if not figure:
        return figure
    return Figure(figure.value, Kind.EXTRAPOLATED, _join(figure.note, f"Extrapolated: {how}."))


class Growth(NamedTuple):
    """What a cost is taken to grow in step with."""

    name: str
    of_size: Callable[[int], float]


LINEAR = Growth("the size", float)


def extrapolate(known: Mapping[int, Figure], size: int, growth: Growth = LINEAR) -> Figure:
    """The figure for this size if there is one, or else one on the line through the last two."""
    own = known.get(size, EMPTY)
    below = sorted(n for n, figure in known.items() if figure.kind is Kind.MEASURED and n < size)
    if own or len(below) < 2:
        return own
    small, large = below[-2:]
    x = growth.of_size
    slope = (known[large] - known[small]) / (x(large) - x(small))
    if slope.value <= 0:  # noise hides the growth
        return own
    how = (
        f"from the runs at {power(small)} and {power(large)}, as a linear function of {growth.name}"
    )
    return extrapolated(known[large] + slope * (x(size) - x(large)), how)


def agrees(paper: Figure, ours: float, tolerance: float = 0.03) -> bool:
    """Within the tolerance, or within the rounding of the paper's last digit."""
    rounding = 0.0
    if paper.printed is not None:
        rounding = 10.0 ** int(paper.printed.as_tuple().exponent) / 2
    return abs(ours - paper.value) <= max(tolerance * abs(paper.value), rounding)
