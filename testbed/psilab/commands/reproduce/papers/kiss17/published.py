"""The paper's numbers with their slips, and the formulas of its Table 6."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from psilab.commands.reproduce.papers.figure import EMPTY, Figure, published
from psilab.commands.reproduce.papers.kiss17.variants import (
    DH,
    ECC,
    GC,
    HIGH,
    LOW,
    NR,
    PREPARED,
    RSA,
    Variant,
)
from psilab.commands.reproduce.papers.paper import read_published

DATA = read_published(__package__)
KIB, MIB = 2**10, 2**20


class Cost(StrEnum):
    BASE = "Base"
    ENCRYPTION = "Encryption"
    FILTER = "Filter"
    SETUP = "Setup"
    ONLINE = "Online"
    STORAGE = "Client storage"
    UPDATE = "Update"


class Cell(NamedTuple):
    """A column of Table 3, 4 or 5."""

    cost: Cost
    rate: float | None = None


def _both(cost: Cost) -> list[Cell]:
    return [Cell(cost, HIGH), Cell(cost, LOW)]


BASE, ENCRYPTION, ONLINE = Cell(Cost.BASE), Cell(Cost.ENCRYPTION), Cell(Cost.ONLINE)
TIMES = [BASE, ENCRYPTION, *_both(Cost.FILTER), ONLINE, *_both(Cost.UPDATE)]
SIZES = [BASE, *_both(Cost.SETUP), ONLINE, *_both(Cost.STORAGE), *_both(Cost.UPDATE)]

UPDATE_SLIP = "A slip: the paper's own formula, for 30 filter positions, gives 0.093."
SLIPS = {
    ("table3", GC.name, BASE): "Section 3.2.1 misprints this as 13.1 seconds.",
    ("table4", GC.name, ENCRYPTION): "Section 3.1 says 1,120.",
    ("table5", NR.name, BASE): "Section 3.2.1 says 8.1 MB, and Table 6's formula gives 8,390.",
    ("table5", NR.name, Cell(Cost.STORAGE, HIGH)): "A slip: Table 6's formula gives 3,904.",
    **{("table5", each.name, Cell(Cost.UPDATE, LOW)): UPDATE_SLIP for each in (RSA, DH, ECC, NR)},
}


def tabled(table: str, variant: Variant, cell: Cell) -> Figure:
    """In the table's unit. Empty for a variant that is psilab's own."""
    if variant.name not in DATA[table]:
        return EMPTY
    printed = DATA[table][variant.name][(SIZES if table == "table5" else TIMES).index(cell)]
    return published(printed, SLIPS.get((table, variant.name, cell), ""))


def prose(
    points: Iterable[Sequence[Decimal]], unit: float = 1, *, extrapolated: bool = False
) -> dict[int, Figure]:
    return {
        2 ** int(exponent): published(value, extrapolated=extrapolated) * unit
        for exponent, value in points
    }


# ---- Table 6, in bytes ----

N = SIGMA = 128
MODULUS_BITS, K283_BITS = 2048, 284
AND_GATES, GATE_BYTES = 5440, 32
BASE_OT_BYTES = (SIGMA * (5 * MODULUS_BITS + 2 * N) + SIGMA * N) / 8
OT_BYTES_A_SLOT = (2 * N * N + N * (2 * N + 1)) / 8


def filter_bytes(items: float, rate: float) -> float:
    """The formula's 1.44 is 1 / ln 2, as Table 5 shows."""
    return items * -math.log2(rate) / math.log(2) / 8


def base_bytes(variant: Variant, slots: int) -> float:
    if variant not in (NR, GC):
        return 0
    circuit = AND_GATES * GATE_BYTES if variant == GC else 0
    return BASE_OT_BYTES + slots * (OT_BYTES_A_SLOT + N / 8 + circuit)


def online_bytes(variant: Variant, items: int) -> float:
    """An OT's messages have 128 bits, as Table 5's 4 KB shows, though its caption says 2,048."""
    if variant in (NR, GC):
        return items * N * (1 + 2 * N) / 8
    return items * 2 * (K283_BITS if variant == ECC else MODULUS_BITS) / 8


def slot_bytes(variant: Variant) -> float:
    bits = {
        RSA.name: 2 * MODULUS_BITS,
        NR.name: N * (1 + N),
        GC.name: N * N + 8 * AND_GATES * GATE_BYTES,
    }
    return bits.get(variant.name, 0) / 8


def storage_bytes(variant: Variant, items: int, rate: float) -> float:
    """Without the one or two numbers of a key."""
    return PREPARED * slot_bytes(variant) + filter_bytes(items, rate)


def update_bytes(variant: Variant, items: int, rate: float) -> float:
    """Section 3.1: a ciphertext for GC-PSI, and the filter's positions for the others."""
    return (
        N / 8 if variant == GC else -math.log2(rate) * math.log2(8 * filter_bytes(items, rate)) / 8
    )
