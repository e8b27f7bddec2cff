"""What to run, and what each run is expected to cost."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from psilab.commands.reproduce.papers.kiss17.variants import (
    ALL,
    CLIENT_SIZES,
    DH,
    ECC,
    GC,
    HIGH,
    LOW,
    MIDDLE,
    NR,
    OUR_GC,
    OUR_OPRF,
    PAPERS,
    PREPARED,
    RATES,
    RSA,
    SCENARIOS,
    SERVER_SIZE,
    SERVER_SIZES,
    SLIDES,
    SMALL_SERVER,
    Variant,
)
from psilab.commands.reproduce.papers.paper import Trial
from psilab.commands.reproduce.papers.point import Point


class Cost(NamedTuple):
    server_item: float
    client_item: float
    """Seconds, at both parties."""
    value: int
    slot: int
    """Bytes."""


COSTS = {
    RSA.name: Cost(450e-6, 450e-6, 16, 512),
    DH.name: Cost(700e-6, 700e-6, 256, 0),
    ECC.name: Cost(130e-6, 130e-6, 33, 0),
    NR.name: Cost(350e-6, 900e-6, 16, 4096),
    GC.name: Cost(0.3e-6, 60e-6, 16, 168_000),
    OUR_OPRF.name: Cost(60e-6, 160e-6, 16, 0),
    OUR_GC.name: Cost(0.2e-6, 40e-6, 16, 166_000),
}
BYTES_A_SECOND = {"lan": 1e9 / 8, "wifi": 100e6 / 8}
FIXED_SECONDS = 0.1
PROGRAM_BYTES, SORTER_BYTES, SET_BYTES_AN_ITEM = 20e6, 130e6, 17
QUICK_SETUP_SECONDS = 5
"""The default run leaves out the longer ones, but for one of GC-PSI's."""
QUICK_CLIENT_SIZES = 1, 32, 64, 256, 1024


def _trial(variant: Variant, point: Point, *tables: str, **rest: Any) -> Trial:
    cost, items = COSTS[variant.name], point.server_size
    slots = cost.slot * (point.lifetime.prepared if point.lifetime else point.client_size)
    rate = float(dict(point.options).get("fpr", LOW))
    setup = items * (-0.18 * math.log2(rate) if variant.sends_filter else cost.value)
    work = items * cost.server_item + point.client_size * cost.client_item
    seconds = FIXED_SECONDS + work + (slots + setup) / BYTES_A_SECOND[point.link]
    sorting = min(SORTER_BYTES, 3 * cost.value * items)
    server = PROGRAM_BYTES + SET_BYTES_AN_ITEM * items + sorting
    client = PROGRAM_BYTES + (0 if point.lifetime else slots)
    client += 0 if variant.sends_filter else min(SORTER_BYTES, 48 * items)
    # The database, what its build sorts, and both parties' copies of what is published.
    disk = items * (16 + 2 * cost.value) + 2 * setup + slots if point.lifetime else 0
    return Trial(point, tables, seconds, server, client, disk_bytes=disk, **rest)


def _tables(variant: Variant, size: int, rate: float, phone: bool) -> list[str]:
    """Those that use a setup of this size, if only to extrapolate from."""
    tables = []
    if rate in RATES and size <= SERVER_SIZE:
        tables += ["table4"] if phone else ["table3", "table5"]
    if rate in RATES and variant in SLIDES:
        tables += [
            each.name for each in SCENARIOS if size <= each.server_size and rate <= each.rate
        ]
    if not phone:
        tables += ["figure6"] if variant == GC and size >= 2**15 else []
        tables += ["figure7"] if variant in PAPERS and rate == LOW else []
    return tables


def _setup_sizes(variant: Variant, rate: float, phone: bool) -> list[int]:
    plotted = variant in PAPERS and not phone
    if variant.symmetric:
        return [n for n in SERVER_SIZES if n >= 2**12] if plotted else [SERVER_SIZE]
    if rate == LOW:  # 2^30 items would take days
        return [n for n in SERVER_SIZES if n <= (2**25 if plotted else SERVER_SIZE)]
    # The rate matters only to the filter, which AES's runs show unless the client builds it.
    return [SERVER_SIZE] if variant.sends_filter else [2**12, SERVER_SIZE]


def _setups(variant: Variant, rate: float, phone: bool) -> Iterator[Trial]:
    for size in _setup_sizes(variant, rate, phone):
        long = size * COSTS[variant.name].server_item > QUICK_SETUP_SECONDS
        if tables := _tables(variant, size, rate, phone):
            yield _trial(
                variant,
                variant.setup(size, rate, phone),
                *tables,
                full=long and (variant, size, rate) != (GC, 2**25, LOW),
                repeats=3 if not long and (rate == LOW or variant == GC) else 1,
                worth=4 if size <= SERVER_SIZE else 1,
            )
    if rate in RATES and not variant.symmetric:
        tables = ["table4"] if phone else ["table3", "table5"]
        yield _trial(variant, variant.database(SMALL_SERVER, rate, phone), *tables, worth=4)


def _trials_of(variant: Variant) -> Iterator[Trial]:
    for phone in (False, True):
        for rate in (HIGH, MIDDLE, LOW):
            yield from _setups(variant, rate, phone)
        for scenario in SCENARIOS if variant in SLIDES else ():
            yield _trial(variant, variant.visit(scenario, phone), scenario.name, repeats=2)

    yield _trial(variant, variant.update(), "table3", worth=2, repeats=2)
    for size in CLIENT_SIZES:
        tables = ["table3"] if size in (1, PREPARED) else []
        tables += ["figure5", "figure8"] if variant in PAPERS else []
        if tables:
            full = size not in QUICK_CLIENT_SIZES
            repeats = 3 if variant in PAPERS and size in (1, 64, PREPARED) else 2
            yield _trial(variant, variant.query(size), *tables, full=full, worth=4, repeats=repeats)
    if variant in (NR, GC):
        yield _trial(variant, variant.query(PREPARED, adversary="malicious"), "figure5")


def trials() -> list[Trial]:
    return [trial for variant in ALL for trial in _trials_of(variant)]
