"""How each kind of quantity is written."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from psilab.intervals import Summary

TIMES = "\N{MULTIPLICATION SIGN}"


@dataclass(frozen=True)
class Unit:
    symbol: str
    """Of the records' own numbers, which CSV keeps."""
    scales: tuple[tuple[float, str], ...] = ()
    """Rising factors, each with its suffix. A unit without any is a count."""

    def show(self, value: float) -> str:
        if self.symbol == "%":
            return f"{value:.1f}%"
        if not self.scales:
            return f"{value:,.1f}".removesuffix(".0") + f" {self.symbol}".rstrip()
        if value == 0:
            return f"0 {self.symbol}".rstrip()
        rounded = abs(float(f"{value:.3g}"))
        reached = [scale for scale in self.scales if scale[0] <= rounded]
        factor, suffix = reached[-1] if reached else self.scales[0]
        decimals = max(0, 2 - math.floor(math.log10(rounded / factor) + 1e-9))
        return f"{value / factor:,.{0 if suffix == ' B' else decimals}f}{suffix}"

    def with_spread(self, figure: Summary | None) -> str:
        """Its median and interval, as in `1.20 s ±3.1%`; empty for None."""
        return f"{self.show(figure.median)} {figure.spread}".rstrip() if figure else ""

    @property
    def suffixes(self) -> dict[str, float]:
        return {suffix.strip(): factor for factor, suffix in self.scales}

    def show_in(self, suffix: str, value: float) -> str:
        """The number alone, for a column whose heading has the suffix."""
        if not self.scales or suffix == "B":
            return COUNT.show(value)
        return Unit("", ((self.suffixes[suffix], ""),)).show(value)

    def best_suffix(self, values: Sequence[float]) -> str:
        """The largest of those in which the longest number is the shortest."""

        def longest(suffix: str) -> int:
            return max((len(self.show_in(suffix, value)) for value in values), default=0)

        return min(reversed(self.suffixes), key=longest, default=self.symbol)

    def show_round(self, value: float) -> str:
        """Without trailing zeros, for a value that was set rather than measured."""
        return re.sub(r"(\.\d*[1-9])0+(?!\d)|\.0+(?!\d)", r"\1", self.show(value), count=1)


def power(size: int) -> str:
    """A set's size as papers write it: 2²⁰, 10⁶, or else in full."""
    superscripts = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
    for base, least in ((2, 256), (10, 10_000)):
        if size >= least and base ** (exponent := round(math.log(size, base))) == size:
            return f"{base}{str(exponent).translate(superscripts)}"
    return f"{size:,}"


def _decimal(symbol: str) -> Unit:
    prefixes = enumerate(("", "k", "M", "G", "T"))
    return Unit(symbol, tuple((1000.0**power, f" {prefix}{symbol}") for power, prefix in prefixes))


SECONDS = Unit("s", ((1e-6, " µs"), (1e-3, " ms"), (1, " s")))
JOULES = Unit("J", ((1e-3, " mJ"), (1, " J"), (1e3, " kJ")))
BYTES = _decimal("B")
RATE = _decimal("bit/s")
RATIO = Unit("", ((1, TIMES),))
COUNT = Unit("")
PERCENT = Unit("%")
CELSIUS = Unit("°C")
DBM = Unit("dBm")
MEGAHERTZ = Unit("MHz")
