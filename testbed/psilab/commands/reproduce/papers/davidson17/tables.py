"""Tables 3 to 5 beside ours."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial

from psilab.commands.reproduce.papers.davidson17.trials import DATA, MODULI, OPS, SIZES, point
from psilab.commands.reproduce.papers.evidence import Evidence
from psilab.commands.reproduce.papers.exhibits import (
    Exhibit,
    Grid,
    Heading,
    Pair,
    Panel,
    Plot,
    Row,
    Series,
)
from psilab.commands.reproduce.papers.figure import Figure, extrapolate, power, published
from psilab.commands.reproduce.papers.point import Point
from psilab.report.units import SECONDS

Reading = Callable[[Evidence, Point], Figure]
COLUMNS = [Heading(power(size), "Items in each set") for size in SIZES]


def full(evidence: Evidence, at: Point) -> Figure:
    return evidence.figure(at, "seconds")


def homomorphic(evidence: Evidence, at: Point) -> Figure:
    return evidence.figure(at, "server.cpu_seconds")


def encryption(evidence: Evidence, at: Point) -> Figure:
    return evidence.figure(at, "client.setup_seconds.encryption")


def output(evidence: Evidence, at: Point) -> Figure:
    return evidence.figure(at, "client.decryption_seconds")


def megabytes(evidence: Evidence, at: Point) -> Figure:
    return evidence.figure(at, "bytes") / 1e6


def by_size(evidence: Evidence, reading: Reading, modulus: str, op: str) -> dict[int, Figure]:
    known = {size: reading(evidence, point(modulus, op, size)) for size in SIZES}
    return {size: extrapolate(known, size) for size in SIZES}


def _pairs(printed: Sequence[Decimal], ours: dict[int, Figure]) -> list[Pair]:
    return list(map(Pair, map(published, printed), ours.values()))


def _table3(evidence: Evidence, modulus: str) -> Grid:
    timings = {"Hom. ops": homomorphic, "Out time": output, "Full time": full}
    rows = [
        Row(
            [op, label],
            _pairs(
                DATA["table3"][modulus][op][reading.__name__],
                by_size(evidence, reading, modulus, op),
            ),
        )
        for op in OPS
        for label, reading in timings.items()
    ]
    about = (
        "The server's work, the client's reading of the replies, and the whole run. psilab's "
        "server does part of its work while the client encrypts."
    )
    title = f"Table 3: seconds, at {int(modulus):,} bits"
    return Grid(f"table3-{modulus}", title, about, ["Operation", "Timing"], COLUMNS, rows)


def _of_unions(evidence: Evidence, name: str, title: str, about: str, reading: Reading) -> Grid:
    rows = [
        Row([f"{int(modulus):,}"], _pairs(printed, by_size(evidence, reading, modulus, "union")))
        for modulus, printed in DATA[name].items()
    ]
    return Grid(name, title, about, ["Bits"], COLUMNS, rows)


def _panel(evidence: Evidence, modulus: str) -> Panel:
    def series(op: str) -> Series:
        theirs = map(published, DATA["table3"][modulus][op]["full"])
        return Series(dict(zip(SIZES, theirs, strict=True)), by_size(evidence, full, modulus, op))

    return Panel(f"{int(modulus):,} bits", {op: series(op) for op in OPS})


def exhibits(evidence: Evidence) -> list[Exhibit]:
    most = "Of a union, which sends the most."
    panels = list(map(partial(_panel, evidence), MODULI))
    return [
        *map(partial(_table3, evidence), MODULI),
        _of_unions(evidence, "table4", "Table 4: seconds", "To encrypt the filter.", encryption),
        _of_unions(evidence, "table5", "Table 5: traffic, in MB", most, megabytes),
        Plot("time", "The whole run", "From Table 3.", "Items in each set", SECONDS, panels),
    ]
