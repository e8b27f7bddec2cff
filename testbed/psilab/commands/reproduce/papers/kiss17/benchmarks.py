"""The paper's protocols as psilab runs them, what is run, and what that is expected to cost."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from psilab.plan.case import DbBenchmark

from ..workload import Benchmark, Options, Workload

SERVER_SIZE, PREPARED = 2**20, 1024
HIGH, MIDDLE, LOW = 1e-3, 1e-6, 1e-9
"""False-positive rates."""
TABLE_RATES = HIGH, LOW
SERVER_SIZES = 2**8, 2**12, 2**15, 2**20, 2**25, 2**30
CLIENT_SIZES = tuple(2**i for i in range(11))
TINY_SERVER = 2**8
"""For runs that are about the client's items alone."""
SMALL_SERVER = 2**10
"""Stands in for SERVER_SIZE where that takes minutes, in the phases that do not depend on it."""
QUICK_SETUP_SECONDS, QUICK_CLIENT_SIZES = 5, (1, 32, 64, 256, 1024)
"""The rest needs --full, but for one of GC-PSI's setups."""
PROGRAM_BYTES, SORTER_BYTES, SET_BYTES_AN_ITEM = 20e6, 130e6, 17


class Scenario(NamedTuple):
    rate: float
    server_size: int
    client_size: int
    prepared: int


SCENARIOS = {
    "malware": Scenario(HIGH, 2**20, 128, 256),
    "messaging": Scenario(LOW, 2**30, 256, 512),
}


class Variant(NamedTuple):
    """A row of the tables. Its last four fields are for estimates alone."""

    name: str
    protocol: str
    options: Options
    server_item_seconds: float
    client_item_seconds: float
    value_bytes: int
    slot_bytes: int

    @property
    def symmetric(self) -> bool:
        """Whether the server's items cost no public-key work."""
        return self.protocol == "gc"

    @property
    def sends_filter(self) -> bool:
        return self.protocol != "dh"

    def database(self, size: int, rate: float, phone: bool = False) -> Workload:
        """The tables' run: build, prepare for 1,024 items, add one, and ask about one."""
        circuits_unused = self.symmetric and (size != SERVER_SIZE or rate not in TABLE_RATES)
        stored = DbBenchmark(1 if circuits_unused else PREPARED, 1)
        return self._run(size, 1, stored, phone, fpr=rate)

    def setup(self, size: int, rate: float, phone: bool = False) -> Workload:
        """A small one is in memory: a database counts the search for an RSA key as encryption."""
        if self.symmetric or size >= SERVER_SIZE:
            return self.database(size, rate, phone)
        return self._run(size, 1, None, phone, fpr=rate)

    def query(self, size: int, **options: str) -> Workload:
        """In memory, so that no phase waits for a disk."""
        return self._run(TINY_SERVER, size, None, False, **options)

    def update(self) -> Workload:
        return self._run(2**12, 1, DbBenchmark(1, 1024), False)

    def scenario(self, name: str, phone: bool = False) -> Workload:
        rate, _, client_size, prepared = SCENARIOS[name]
        return self._run(TINY_SERVER, client_size, DbBenchmark(prepared, 0), phone, fpr=rate)

    def _run(
        self, n: int, m: int, life: DbBenchmark | None, phone: bool, **options: Any
    ) -> Workload:
        link = "wifi" if phone else "lan"
        named = {"fpr": LOW, **self.options, **options}
        return Workload(self.protocol, n, m, named, link, life, phone)


BLOOM = {"filter": "bloom"}
UNGUARDED = BLOOM | {"adversary": "semi-honest"}
LINKABLE = BLOOM | {"blinding": "fixed"}
RSA = Variant("RSA-PSI", "rsa", BLOOM, 450e-6, 450e-6, 16, 512)
DH = Variant("DH-PSI", "dh", LINKABLE | {"group": "modp2048"}, 700e-6, 700e-6, 256, 0)
ECC = Variant("ECC-DH-PSI", "dh", LINKABLE | {"group": "p256"}, 130e-6, 130e-6, 33, 0)
NR = Variant("NR-PSI", "nr", UNGUARDED | {"group": "modp2048"}, 350e-6, 900e-6, 16, 4096)
GC = Variant("GC-PSI", "gc", UNGUARDED | {"labels": "two"}, 0.3e-6, 60e-6, 16, 168_000)
OUR_OPRF = Variant("oprf (defaults)", "oprf", {}, 60e-6, 160e-6, 16, 0)
OUR_GC = Variant("gc (defaults)", "gc", {}, 0.2e-6, 40e-6, 16, 166_000)
PAPERS = RSA, DH, ECC, NR, GC
ALL = *PAPERS, OUR_OPRF, OUR_GC
SLIDES = tuple(variant for variant in ALL if variant != DH)


def _benchmark(variant: Variant, run: Workload, *needed_by: str, **rest: Any) -> Benchmark:
    items, value = run.server_size, variant.value_bytes
    slots = variant.slot_bytes * (
        run.db_benchmark.prepared if run.db_benchmark else run.client_size
    )
    rate = float(run.options["fpr"])
    setup = items * (-0.18 * math.log2(rate) if variant.sends_filter else value)
    work = items * variant.server_item_seconds + run.client_size * variant.client_item_seconds
    seconds = 0.1 + work + (slots + setup) / ((100e6 if run.phone else 1e9) / 8)
    server = PROGRAM_BYTES + SET_BYTES_AN_ITEM * items + min(SORTER_BYTES, 3 * value * items)
    client = PROGRAM_BYTES + (0 if run.db_benchmark else slots)
    client += 0 if variant.sends_filter else min(SORTER_BYTES, 48 * items)
    # The database, what its build sorts, and both parties' copies of what is published.
    disk = items * (16 + 2 * value) + 2 * setup + slots if run.db_benchmark else 0
    return Benchmark(run, needed_by, seconds, server, client, server_disk=disk, **rest)


def _setup_sizes(variant: Variant, rate: float, plotted: bool) -> list[int]:
    if variant.symmetric:
        return [n for n in SERVER_SIZES if n >= 2**12] if plotted else [SERVER_SIZE]
    if rate == LOW:  # 2^30 items would take days
        return [n for n in SERVER_SIZES if n <= (2**25 if plotted else SERVER_SIZE)]
    # The rate matters only to the filter, which AES's runs show unless the client builds it.
    return [SERVER_SIZE] if variant.sends_filter else [2**12, SERVER_SIZE]


def _setups(variant: Variant, rate: float, phone: bool) -> Iterator[Benchmark]:
    tables = [] if rate not in TABLE_RATES else ["table4"] if phone else ["table3", "table5"]
    plotted = variant in PAPERS and not phone
    for size in _setup_sizes(variant, rate, plotted):
        # All that use a setup of this size, if only to extrapolate from.
        needed_by = tables * (size <= SERVER_SIZE)
        if tables and variant in SLIDES:
            needed_by += [
                n for n, s in SCENARIOS.items() if size <= s.server_size and rate <= s.rate
            ]
        needed_by += ["figure6"] * (plotted and variant == GC and size >= 2**15)
        needed_by += ["figure7"] * (plotted and rate == LOW)
        long = size * variant.server_item_seconds > QUICK_SETUP_SECONDS
        if needed_by:
            yield _benchmark(
                variant,
                variant.setup(size, rate, phone),
                *needed_by,
                full=long and (variant, size, rate) != (GC, 2**25, LOW),
                repeats=3 if not long and (rate == LOW or variant == GC) else 1,
                priority=4 if size <= SERVER_SIZE else 1,
            )
    if tables and not variant.symmetric:
        yield _benchmark(variant, variant.database(SMALL_SERVER, rate, phone), *tables, priority=4)


def _benchmarks(variant: Variant) -> Iterator[Benchmark]:
    for phone in (False, True):
        for rate in (HIGH, MIDDLE, LOW):
            yield from _setups(variant, rate, phone)
        for name in SCENARIOS if variant in SLIDES else ():
            yield _benchmark(variant, variant.scenario(name, phone), name, repeats=2)
    yield _benchmark(variant, variant.update(), "table3", priority=2, repeats=2)
    for size in CLIENT_SIZES:
        plots = ["figure5", "figure8"] * (variant in PAPERS)
        if needed_by := ["table3"] * (size in (1, PREPARED)) + plots:
            run, full = variant.query(size), size not in QUICK_CLIENT_SIZES
            repeats = 3 if plots and size in (1, 64, PREPARED) else 2
            yield _benchmark(variant, run, *needed_by, full=full, priority=4, repeats=repeats)
    if variant in (NR, GC):
        yield _benchmark(variant, variant.query(PREPARED, adversary="malicious"), "figure5")


BENCHMARKS = [benchmark for variant in ALL for benchmark in _benchmarks(variant)]
