"""Itemises where psilab's traffic and storage differ from Table 5.

Each item is worked out from the two designs, never from the difference itself. What they leave
over is framing if it is as small as framing, and is otherwise shown as unexplained.
"""

from collections.abc import Iterator
from typing import NamedTuple

from psilab.commands.reproduce.papers.figure import Figure, Kind, agrees
from psilab.commands.reproduce.papers.kiss17 import published as paper
from psilab.commands.reproduce.papers.kiss17.published import KIB, SIZES, Cell, Cost, tabled
from psilab.commands.reproduce.papers.kiss17.readings import TAG_BYTES, Readings, slot_bytes
from psilab.commands.reproduce.papers.kiss17.variants import (
    DH,
    ECC,
    GC,
    LOW,
    NR,
    PAPERS,
    PREPARED,
    RATE_NAMES,
    RSA,
    SERVER_SIZE,
    Variant,
)
from psilab.report.table import Column, Table, Value
from psilab.report.units import COUNT

Items = dict[str, float]
"""Bytes that psilab has more than the paper, by their cause."""

AND_GATES = 5120
POINT_BYTES, NUMBER_BYTES = 33, 256
BASE_OT_BYTES, OT_BYTES_A_SLOT = 129 * 65, 4096
HANDSHAKE: Items = {"handshake": 1240}
FEWER_GATES = PREPARED * (AND_GATES - paper.AND_GATES) * paper.GATE_BYTES
GATES: Items = {"5,120 AND gates against 5,440": FEWER_GATES}
FORMULA = "the paper's formula against its printed figure"
UNEXPLAINED = "UNEXPLAINED"


class Account(NamedTuple):
    variant: Variant
    cell: Cell
    theirs: float
    items: Items
    ours: Figure


def _base(variant: Variant, theirs: float) -> Items:
    if variant not in (NR, GC):
        return ({"the public key": NUMBER_BYTES} if variant == RSA else {}) | HANDSHAKE
    circuits = GATES | {"a hash key for each circuit": PREPARED * 16}
    return {
        FORMULA: paper.base_bytes(variant, PREPARED) - theirs,
        **(circuits if variant == GC else {"no 128-bit value for each slot": -PREPARED * 16}),
        "OTs on random keys, 32 bytes each against 64⅛": PREPARED
        * (OT_BYTES_A_SLOT - paper.OT_BYTES_A_SLOT),
        "base OTs on P-256": BASE_OT_BYTES - paper.BASE_OT_BYTES,
        **HANDSHAKE,
    }


def _setup(variant: Variant, theirs: float) -> Items:
    if variant != ECC:
        return {}
    return {
        "points of 33 bytes against K-283's 35.5": SERVER_SIZE * POINT_BYTES - theirs,
    }


def _online(variant: Variant, theirs: float) -> Items:
    own: dict[str, Items] = {
        ECC.name: {"two points of 33 bytes against 35.5": 2 * POINT_BYTES - paper.K283_BITS / 4},
        NR.name: {"a group element and a salt": NUMBER_BYTES + 16},
        GC.name: {"the output's pad": 16},
    }
    formula = {FORMULA: paper.online_bytes(variant, 1) - theirs}
    return formula | own.get(variant.name, {}) | HANDSHAKE


def _storage(variant: Variant, theirs: float, rate: float) -> Items:
    gates = GATES if variant == GC else {}
    slots = PREPARED * (slot_bytes(variant) - paper.slot_bytes(variant)) - sum(gates.values())
    return {
        FORMULA: paper.storage_bytes(variant, SERVER_SIZE, rate) - theirs,
        **gates,
        "a few more blocks in each slot, such as its number": slots,
        "the filter's 1/64 of spare room": paper.filter_bytes(SERVER_SIZE / 64, rate),
        "the added item's tag": TAG_BYTES,
    }


def _update(variant: Variant, theirs: float, rate: float) -> Items:
    formula = paper.update_bytes(variant, SERVER_SIZE, rate)
    elements = {DH.name: NUMBER_BYTES, ECC.name: POINT_BYTES}
    what = "a group element" if variant.name in elements else "a 16-byte tag"
    value = elements.get(variant.name, TAG_BYTES)
    positions = {f"{what} against filter positions": value - formula}
    return {FORMULA: formula - theirs} | positions | HANDSHAKE


def _items(variant: Variant, cell: Cell, theirs: float) -> Items:
    if cell.cost in (Cost.STORAGE, Cost.UPDATE):
        rated = _storage if cell.cost is Cost.STORAGE else _update
        return rated(variant, theirs, cell.rate or LOW)
    unrated = {Cost.BASE: _base, Cost.SETUP: _setup, Cost.ONLINE: _online}
    return unrated[cell.cost](variant, theirs)


def _remainder(cell: Cell, ours: Figure, left: float) -> str:
    if cell.cost is Cost.STORAGE:
        most = paper.filter_bytes(SERVER_SIZE, cell.rate or LOW) / 100
        return "the filter's margin for uneven shards" if 0 <= left <= most else UNEXPLAINED
    if ours.kind is Kind.EXTRAPOLATED:
        small = abs(left) <= ours.value / 1000
        return "framing, and the error of extrapolating" if small else UNEXPLAINED
    return "framing" if abs(left) <= 64 + ours.value / 5000 else UNEXPLAINED


def accounts(pc: Readings) -> Iterator[Account]:
    """Of the cells that do not agree. In whole bytes, which add up."""
    for variant in PAPERS:
        for cell in SIZES:
            printed, ours = tabled("table5", variant, cell), pc.size(variant, cell)
            if not ours or agrees(printed, ours.value / KIB):
                continue
            theirs = round(printed.value * KIB)
            items: Items = {why: round(n) for why, n in _items(variant, cell, theirs).items()}
            left = round(ours.value) - theirs - sum(items.values())
            items[_remainder(cell, ours, left)] = left
            yield Account(variant, cell, theirs, {why: n for why, n in items.items() if n}, ours)


def table(pc: Readings) -> Table:
    rows: list[dict[str, Value]] = []
    for variant, cell, theirs, items, ours in accounts(pc):
        signed = (
            f"{why}: " + f"{n:+,.0f}".replace("-", "\N{MINUS SIGN}") for why, n in items.items()
        )
        about = "≈" if ours.kind is Kind.EXTRAPOLATED else ""
        rows.append(
            {
                "Protocol": variant.name,
                "Cell": cell.cost + (f", {RATE_NAMES[cell.rate]}" if cell.rate else ""),
                "Paper": theirs,
                "psilab": f"{about}{ours.value:,.0f}",
                "The difference": "; ".join(signed),
            }
        )
    names = ["Protocol", "Cell", "Paper", "psilab", "The difference"]
    return Table(
        "table5-itemised",
        "Itemised: where Table 5 differs, in bytes",
        "The paper's figure and the items add up to psilab's. Every other cell of the paper's that "
        "psilab fills agrees within 3% or the printed rounding.",
        [Column(name, COUNT if name in ("Paper", "psilab") else None) for name in names],
        rows,
        [
            "The handshake is the two hellos, the client's bookmark and the server's grant, once a "
            "connection. The formulas are Table 6's, and for an update section 3.1's.",
            "Table 5's footnotes apply: they say which figures come from a smaller server's set.",
        ],
    )
