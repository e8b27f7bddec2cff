"""Table 5, its plot, and the account of each cell in which we differ from it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from psilab.commands.reproduce.papers.evidence import Evidence
from psilab.commands.reproduce.papers.exhibits import Grid, Pair, Panel, Plot, Row, Series
from psilab.commands.reproduce.papers.figure import Figure, agrees, power, published, show
from psilab.commands.reproduce.papers.kkrt16.formulas import (
    DATA,
    HASH_FUNCTIONS,
    MIB,
    OT_BITS,
    SIZES,
    Traffic,
)
from psilab.commands.reproduce.papers.kkrt16.parameters import L
from psilab.commands.reproduce.papers.kkrt16.times import COLUMNS, DEFAULT_NOTE
from psilab.commands.reproduce.papers.kkrt16.trials import (
    DEFAULT,
    NAIVE,
    PLOTTED,
    VARIANTS,
    Variant,
)
from psilab.report.table import Column, Table, Value
from psilab.report.units import BYTES, COUNT

FORMULAS = (
    "The paper's formulas, in bits: nv for naive hashing; k(1.2n + s) + (3 + s)nv for "
    f"BaRK-OPRF-PSI; and 256(1.2n + s) ceil((min(v', {L}) - log n) / 8) + (3 + s)nv' for PSSZ, "
    "where v' = 40 + log 3n². They give its figures only in MiB, and with v' in whole bytes."
)


class Cell(NamedTuple):
    variant: Variant
    n: int
    paper: Figure
    ours: Figure
    """Both in MiB."""

    @property
    def by_formula(self) -> float:
        return self.variant.formula(self.n).total / MIB

    @property
    def is_slip(self) -> bool:
        return not agrees(self.paper, self.by_formula, tolerance=0)

    @property
    def agrees(self) -> bool:
        return agrees(self.paper, self.ours.value)


def mebibytes(evidence: Evidence, variant: Variant, n: int) -> Figure:
    whole, base = (variant.steady(evidence, n, name) for name in ("bytes", "phases.base.bytes"))
    return (whole - base) / MIB


def cells(evidence: Evidence, variant: Variant) -> Iterator[Cell]:
    for n, printed in zip(SIZES, DATA["table5"][variant.row], strict=True):
        yield Cell(variant, n, published(printed), mebibytes(evidence, variant, n))


def _pair(cell: Cell) -> Pair:
    paper, ours = cell.paper, cell.ours
    if cell.is_slip:
        paper = paper.noting(f"A slip in the paper: its own formula gives {show(cell.by_formula)}.")
    if ours and not cell.agrees:
        ours = ours.noting("Beyond 3% and the printed rounding: the differences are itemised.")
    return Pair(paper, ours)


def table5(evidence: Evidence) -> Grid:
    rows = [Row(each.labels, list(map(_pair, cells(evidence, each)))) for each in VARIANTS]
    explanation = "Both directions, without the base OTs. psilab's figures include its framing."
    heads = ["Protocol", "Item bits"]
    notes = [FORMULAS, DEFAULT_NOTE]
    return Grid("table5", "Table 5: traffic, in MiB", explanation, heads, COLUMNS, rows, notes)


def _from_parameters(evidence: Evidence, variant: Variant, n: int) -> Traffic:
    """Table 5's formula, with the run's parameters in place of the paper's."""

    def used(name: str) -> float:
        figure = variant.parameter(evidence, n, name)
        return figure.value if figure else 0

    if variant.item_bits:
        ots = used("bins") * used("ots_per_bin") + used("stash") * used("ots_per_stash_place")
        matrix = OT_BITS * ots
    else:
        matrix = (used("bins") + used("stash")) * used("code_bits")
    lists = 1 if variant == NAIVE else HASH_FUNCTIONS + used("stash")
    return Traffic(matrix / 8, lists * n * used("mask_bits") / 8)


def _account(evidence: Evidence, cell: Cell) -> dict[str, Value]:
    variant, n = cell.variant, cell.n
    theirs, ours = variant.formula(n), _from_parameters(evidence, variant, n)
    printed, measured = round(cell.paper.value * MIB), round(cell.ours.value * MIB)
    saved = HASH_FUNCTIONS * n * (math.log2(n) - 2) / 8 if variant == DEFAULT else 0
    items = {
        "Printed": printed,
        "Rounding or slip": round(theirs.total) - printed,
        "OT matrix": round(ours.matrix - theirs.matrix),
        "Masks": round(ours.masks - theirs.masks),
        "Compression": -round(saved),
    }
    rest = {"Rest": measured - sum(items.values()), "psilab": measured}
    return {"Protocol": str(variant), "n": power(n), **items, **rest}


def _parameters(evidence: Evidence, cell: Cell) -> str:
    names = ("bins", "stash", "code_bits", "ots_per_bin", "ots_per_stash_place", "mask_bits")
    used = {name: cell.variant.parameter(evidence, cell.n, name) for name in names}
    listed = ", ".join(f"{name} = {value}" for name, value in used.items() if value)
    return f"{cell.variant} at {power(cell.n)} ran with {listed}."


def difference_table(evidence: Evidence) -> Table:
    every = (cell for variant in VARIANTS for cell in cells(evidence, variant))
    differing = [cell for cell in every if cell.ours and not cell.agrees]
    rows = [_account(evidence, cell) for cell in differing]
    texts = ("Protocol", "n")
    columns = [Column(name, None if name in texts else COUNT) for row in rows[:1] for name in row]
    explanation = (
        "Each cell of Table 5 that differs by more than 3% and the printed rounding. A row adds up "
        "from the printed figure to psilab's. The first step leads to the paper's own formula. The "
        "next two put the run's parameters into that formula. Compression is the log n - 2 bits a "
        "mask that Elias-Fano coding saves. The rest is what none of these explains: framing and "
        "padding, if it is small."
    )
    return Table(
        "differences",
        "Differences: Table 5 itemised, in bytes",
        explanation,
        columns,
        rows,
        [_parameters(evidence, cell) for cell in differing],
    )


def traffic_plot(evidence: Evidence) -> Plot:
    lines = {
        str(variant): Series(
            {
                cell.n: cell.paper * MIB / cell.n
                for cell in cells(evidence, variant)
                if variant != DEFAULT
            },
            {cell.n: cell.ours * MIB / cell.n for cell in cells(evidence, variant)},
        )
        for variant in (*PLOTTED, *VARIANTS)  # in the colours of the plot of times
    }
    caption = "Table 5, divided by n. Where they agree, psilab's dot lies in the paper's square."
    panels = [Panel("Without the base OTs", lines)]
    return Plot("traffic", "Traffic an item", caption, "items a party", BYTES, panels)
