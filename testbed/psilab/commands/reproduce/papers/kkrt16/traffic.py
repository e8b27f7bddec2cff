"""Table 5, its plot, and each cell in which psilab differs from it, itemised."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from psilab.report.table import Column, Row
from psilab.report.units import COUNT, power

from ..comparison import Pair
from ..data import Section
from ..measurements import Measurements
from ..quantity import Quantity, agrees, show
from . import DATA
from .benchmarks import DEFAULT, NAIVE, VARIANTS, Variant
from .formulas import HASH_FUNCTIONS, MIB, OT_BITS, SIZES, Traffic

PARAMETERS = ("bins", "stash", "code_bits", "ots_per_bin", "ots_per_stash_place", "mask_bits")


class Cell(NamedTuple):
    variant: Variant
    n: int
    paper: Quantity
    ours: Quantity
    """Both in MiB."""

    def __str__(self) -> str:
        return f"{self.variant} at {power(self.n)}"

    @property
    def by_formula(self) -> float:
        return self.variant.formula(self.n).total / MIB

    @property
    def is_misprinted(self) -> bool:
        return not agrees(self.paper, self.by_formula, tolerance=0)

    @property
    def differs(self) -> bool:
        return bool(self.ours) and not agrees(self.paper, self.ours.value)


def mebibytes(measured: Measurements, variant: Variant, n: int) -> Quantity:
    whole, base = (variant.on_any_link(measured, n, at) for at in ("bytes", "phases.base.bytes"))
    return (whole - base) / MIB


def cells(measured: Measurements, *variants: Variant) -> list[Cell]:
    return [
        Cell(variant, n, printed, mebibytes(measured, variant, n))
        for variant in variants
        for n, printed in zip(SIZES, DATA.row("table5", variant.row), strict=True)
    ]


def _pair(cell: Cell) -> Pair:
    paper, ours = cell.paper, cell.ours
    if cell.is_misprinted:
        paper = paper.noting(f"A slip in the paper: its own formula gives {show(cell.by_formula)}.")
    if cell.differs:
        ours = ours.noting("Beyond 3% and the printed rounding: the differences are itemised.")
    return Pair(paper, ours)


def table5(measured: Measurements) -> Section:
    rows = {each.labels: list(map(_pair, cells(measured, each))) for each in VARIANTS}
    return DATA.comparison("table5", rows)


def plot(measured: Measurements, variants: Iterable[Variant]) -> Section:
    lines = {}
    for variant in variants:
        row = cells(measured, variant)
        paper = {cell.n: cell.paper * MIB / cell.n for cell in row if variant != DEFAULT}
        lines[str(variant)] = paper, {cell.n: cell.ours * MIB / cell.n for cell in row}
    return DATA.plot("traffic", {"Without the base OTs": lines})


def _from_parameters(variant: Variant, n: int, parameters: dict[str, Quantity]) -> Traffic:
    """Table 5's formula, with the run's parameters in place of the paper's."""
    bins, stash, code_bits, ots_a_bin, ots_a_stash_place, mask_bits = (
        parameter.value if parameter else 0 for parameter in parameters.values()
    )
    ots = bins * ots_a_bin + stash * ots_a_stash_place
    matrix = OT_BITS * ots if variant.item_bits else (bins + stash) * code_bits
    lists = 1 if variant == NAIVE else HASH_FUNCTIONS + stash
    return Traffic(matrix / 8, lists * n * mask_bits / 8)


def differences(measured: Measurements) -> Section:
    rows, notes = [], []
    for cell in (cell for cell in cells(measured, *VARIANTS) if cell.differs):
        variant, n = cell.variant, cell.n
        used = {name: variant.parameter(measured, n, name) for name in PARAMETERS}
        theirs, ours = variant.formula(n), _from_parameters(variant, n, used)
        printed, total = round(cell.paper.value * MIB), round(cell.ours.value * MIB)
        saved = HASH_FUNCTIONS * n * (math.log2(n) - 2) / 8 if variant == DEFAULT else 0
        items = {
            "Printed": printed,
            "Rounding or slip": round(theirs.total) - printed,
            "OT matrix": round(ours.matrix - theirs.matrix),
            "Masks": round(ours.masks - theirs.masks),
            "Compression": -round(saved),
        }
        items |= {"Rest": total - sum(items.values()), "psilab": total}
        row: Row = {"Protocol": str(variant), "n": power(n)}
        rows.append(row | {Column(name, COUNT): count for name, count in items.items()})
        listed = ", ".join(f"{name} = {value}" for name, value in used.items() if value)
        notes.append(f"{cell} ran with {listed}.")
    return DATA.table("differences", rows, notes)
