"""What is run: each protocol at each of the paper's sizes, on its LAN and its WAN."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from psilab.commands.reproduce.papers.evidence import Evidence
from psilab.commands.reproduce.papers.figure import Figure, Kind, formula
from psilab.commands.reproduce.papers.kkrt16 import formulas
from psilab.commands.reproduce.papers.kkrt16.formulas import LEAST_OTS, SIZES, Traffic
from psilab.commands.reproduce.papers.paper import Trial
from psilab.commands.reproduce.papers.point import Point

LARGE, LARGEST = SIZES[-2:]
# Spelled out, as an inventory may give the name `wan` to a real link.
LINKS = {"LAN": "unlimited,0.2ms", "WAN": "400mbit,96ms", "bare": "loopback"}
SETTINGS = ("LAN", "WAN")

COST_MODEL = (
    "The model: a run sends what Table 5's formula says, at 500 MB/s, and makes its masks at "
    "150 MB/s; on the WAN it takes three round trips and sends at 50 MB/s. Each party holds the "
    "masks and 100 bytes an item."
)


@dataclass(frozen=True)
class Variant:
    """A row of Tables 3 and 5."""

    label: str
    row: str
    """Its key in the published tables."""
    protocol: str
    options: Mapping[str, float | str] = field(default_factory=dict)
    item_bits: int | None = None
    """None if the cost does not depend on it."""

    def __str__(self) -> str:
        return f"{self.label}, {self.item_bits} bits" if self.item_bits else self.label

    @property
    def labels(self) -> list[str]:
        return [self.label, str(self.item_bits or "any")]

    def point(self, n: int, setting: str = "LAN") -> Point:
        # Items shorter than a hash are what makes pssz need it.
        insecure = self.protocol == "naive" or self.item_bits in (32, 64)
        return Point.of(self.protocol, n, n, self.options, link=LINKS[setting], insecure=insecure)

    def formula(self, n: int, least_ots: int = 1) -> Traffic:
        if self.item_bits:
            return formulas.pssz_traffic(n, self.item_bits, least_ots)
        return formulas.naive_traffic(n) if self.row == "naive" else formulas.bark_traffic(n)

    def needs_more_ots(self, n: int) -> bool:
        """Than the paper's does for a bin."""
        return self.formula(n, LEAST_OTS) != self.formula(n)

    def steady(self, evidence: Evidence, n: int, name: str) -> Figure:
        """A field that is the same on every link."""
        found = [evidence.figure(self.point(n, setting), name) for setting in LINKS]
        return next(filter(None, found), found[0])

    def parameter(self, evidence: Evidence, n: int, name: str) -> Figure:
        """A run records these, but works them out from the sizes alone."""
        used = self.steady(evidence, n, f"parameters.{name}")
        if not used:
            return used
        if name == "stash":
            return Figure(used.value, Kind.FORMULA, "Not measured: psilab takes s from the paper.")
        return formula(used.value, "a parameter that psilab works out from the sizes")


NAIVE = Variant("Naive hashing (insecure)", "naive", "naive")
PSSZ = {
    bits: Variant("PSSZ", f"pssz{bits}", "pssz", {"item-bits": bits}, bits)
    for bits in (32, 64, 128)
}
BARK = Variant("BaRK-OPRF-PSI", "bark", "bark", {"hashing": "stash", "masks": "plain"})
DEFAULT = Variant("psilab's default bark", "bark", "bark")
AS_PUBLISHED = (NAIVE, *PSSZ.values(), BARK)
VARIANTS = (*AS_PUBLISHED, DEFAULT)
PLOTTED = (BARK, PSSZ[128], DEFAULT, NAIVE)
"""All that a plot of times has room for."""
ON_BARE_LOOPBACK = (BARK, PSSZ[128])
"""Run without the emulator too, to show what it costs."""


def _tables(variant: Variant, setting: str) -> tuple[str, ...]:
    needs = {
        "table1": setting == "LAN" and variant not in (NAIVE, DEFAULT),
        "table2": setting == "LAN" and variant == BARK,
        "table3": True,
        "table4": setting in SETTINGS and variant.protocol == "bark",
        "table5": setting == "LAN",
    }
    return tuple(table for table, needed in needs.items() if needed)


def _trial(variant: Variant, n: int, setting: str) -> Trial:
    traffic = variant.formula(n)
    seconds = 0.02 + traffic.total / 500e6 + traffic.masks / 150e6
    if setting == "WAN":
        seconds = 0.3 + traffic.total / 50e6
    memory = 20e6 + traffic.masks + 100 * n
    decides_claims = n >= LARGE and variant in (BARK, PSSZ[128]) and setting in SETTINGS
    return Trial(
        variant.point(n, setting),
        _tables(variant, setting),
        seconds,
        server_bytes=memory,
        client_bytes=memory,
        full=n == LARGEST,
        worth=4 if decides_claims else 1,
        # The WAN's own time is most of a run there, and does not vary.
        repeats=3 if setting != "WAN" else 2 if n < LARGE else 1,
    )


def trials() -> Iterator[Trial]:
    for n in SIZES:
        yield from (_trial(variant, n, setting) for setting in SETTINGS for variant in VARIANTS)
    yield from (_trial(variant, LARGE, "bare") for variant in ON_BARE_LOOPBACK)
