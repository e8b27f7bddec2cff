"""What the records say of each of the paper's quantities, in seconds and bytes."""

from collections.abc import Callable
from dataclasses import dataclass

from psilab.commands.reproduce.papers.evidence import Evidence, is_emulated
from psilab.commands.reproduce.papers.figure import Figure, extrapolated, power
from psilab.commands.reproduce.papers.kiss17.published import Cell, Cost
from psilab.commands.reproduce.papers.kiss17.variants import (
    GC,
    LOW,
    OUR_GC,
    OURS,
    PREPARED,
    SERVER_SIZE,
    SERVER_SIZES,
    SMALL_SERVER,
    Variant,
)
from psilab.commands.reproduce.papers.point import Point

SLOT_BYTES = {"rsa": 512, "nr": 2080, "gc": 165_952}
"""As a client stores them."""
TAG_BYTES = 16


def scaled(at: Callable[[int], Figure], size: int) -> Figure:
    """The figure for this server size, or else one in proportion to the largest below it."""
    if own := at(size):
        return own
    below = {smaller: at(smaller) for smaller in reversed(SERVER_SIZES) if smaller < size}
    for smaller, known in below.items():
        if known:
            how = f"in proportion to the server's set, from the run with {power(smaller)} items"
            return extrapolated(known * (size / smaller), how)
    # All are empty, and the nearest that knows why explains this one too.
    return next((figure for figure in (own, *below.values()) if figure.note), own)


def _with_size(figure: Figure, size: int) -> Figure:
    if size == SERVER_SIZE or not figure:
        return figure
    return figure.noting(f"Measured with a server's set of {power(size)} items.")


@dataclass(frozen=True)
class Readings:
    evidence: Evidence
    phone: str | None = None
    """The client, unless both parties ran on the server."""

    def of(self, point: Point, field: str) -> Figure:
        return self.evidence.figure(point, field, self.phone)

    def stored(self, variant: Variant, size: int, rate: float, field: str) -> Figure:
        return self.of(variant.database(size, rate, bool(self.phone)), field)

    def set_up(self, variant: Variant, size: int, rate: float, field: str) -> Figure:
        return self.of(variant.setup(size, rate, bool(self.phone)), field)

    def queried(self, variant: Variant, size: int, field: str) -> Figure:
        return self.of(variant.query(size), field)

    # ---- Setup ----

    def encryption(self, variant: Variant, size: int) -> Figure:
        """Of both parties. Only for a size that ran."""
        field = "setup_seconds.encryption"
        server = self.set_up(variant, size, LOW, f"server.{field}")
        if variant.sends_filter:
            return server
        return server + self.set_up(variant, size, LOW, f"client.{field}")

    def building(self, variant: Variant, size: int, rate: float) -> Figure:
        builder = "server" if variant.sends_filter else "client"
        return self.set_up(variant, size, rate, f"{builder}.setup_seconds.filter")

    def sending(self, variant: Variant, size: int, rate: float) -> Figure:
        """The link goes on while the client stores, so its waiting alone would beat the link."""
        steps = (f"client.setup_seconds.{step}" for step in ("transfer", "storage"))
        waiting, storing = (self.stored(variant, size, rate, step) for step in steps)
        return waiting + storing

    def filter_seconds(self, variant: Variant, size: int, rate: float) -> Figure:
        if not variant.sends_filter:
            return scaled(lambda n: self.building(variant, n, rate), size)
        return self._of_filter(
            variant, size, lambda v, n: self.building(v, n, rate) + self.sending(v, n, rate)
        )

    def setup_bytes(self, variant: Variant, size: int, rate: float) -> Figure:
        def sent(variant: Variant, size: int) -> Figure:
            return self.set_up(variant, size, rate, "phases.setup.bytes")

        if variant.sends_filter:
            return self._of_filter(variant, size, sent)
        return scaled(lambda n: sent(variant, n), size)

    def filter_bytes(self, variant: Variant, rate: float) -> Figure:
        """What a client stores for 2^20 items, less its slots and the tag that was added."""
        return self._of_filter(variant, SERVER_SIZE, lambda v, n: self._filter_held(v, n, rate))

    def _filter_held(self, variant: Variant, size: int, rate: float) -> Figure:
        slots = self.stored(variant, size, rate, "case.prepared") * slot_bytes(variant)
        return self.stored(variant, size, rate, "client.storage_bytes") - slots - TAG_BYTES

    def _of_filter(
        self, variant: Variant, size: int, at: Callable[[Variant, int], Figure]
    ) -> Figure:
        """A filter holds 16-byte tags whatever made them, and only AES makes many quickly."""
        if variant.symmetric or (size > SERVER_SIZE and at(variant, SERVER_SIZE)):
            return scaled(lambda n: at(variant, n), size)
        lender = OUR_GC if variant in OURS else GC
        lent = scaled(lambda n: at(lender, n), size)
        return at(variant, size) or extrapolated(lent, f"the same filter, from {lender.name}")

    # ---- The cells of Tables 3 to 5 ----

    def _largest(self, variant: Variant, rate: float, measure: str) -> int:
        """The server size of the run that comes nearest to the tables'."""
        ran = variant.symmetric or self.stored(variant, SERVER_SIZE, rate, measure)
        return SERVER_SIZE if ran else SMALL_SERVER

    def _phase(self, variant: Variant, cell: Cell, measure: str) -> Figure:
        rate = cell.rate or LOW
        size = self._largest(variant, rate, measure)
        figure = self.stored(variant, size, rate, f"phases.{cell.cost.lower()}.{measure}")
        return _with_size(figure, size)

    def seconds(self, variant: Variant, cell: Cell) -> Figure:
        if cell.cost is Cost.ENCRYPTION:
            return scaled(lambda n: self.encryption(variant, n), SERVER_SIZE)
        if cell.cost is Cost.FILTER:
            return self.filter_seconds(variant, SERVER_SIZE, cell.rate or LOW)
        return self._phase(variant, cell, "seconds")

    def size(self, variant: Variant, cell: Cell) -> Figure:
        rate = cell.rate or LOW
        if cell.cost is Cost.SETUP:
            return self.setup_bytes(variant, SERVER_SIZE, rate)
        if cell.cost is not Cost.STORAGE:
            return self._phase(variant, cell, "bytes")
        size = self._largest(variant, rate, "bytes")
        held = self.stored(variant, size, rate, "client.storage_bytes")
        if size == SERVER_SIZE:
            return held
        unfiltered = _with_size(held - self._filter_held(variant, size, rate), size)
        return unfiltered + self.filter_bytes(variant, rate)

    # ---- For each item of many ----

    def online_each(self, variant: Variant, measure: str) -> Figure:
        return self.queried(variant, PREPARED, f"phases.online.{measure}") / PREPARED

    def update_each(self, variant: Variant, measure: str) -> Figure:
        added = self.of(variant.update(), "service.added")
        total = self.of(variant.update(), f"phases.update.{measure}")
        return total / added.value if added else added


def slot_bytes(variant: Variant) -> int:
    return SLOT_BYTES.get(variant.protocol, 0)


def on_phones(evidence: Evidence) -> list[Readings]:
    """An emulated CPU's times say nothing of any phone."""
    emulated = {run.setting.client.device for run in evidence.runs if is_emulated(run)}
    return [Readings(evidence, phone) for phone in evidence.phones if phone not in emulated]


def describe(phone: Readings) -> str:
    """The device and its link."""
    settings = (result.setting for result in phone.evidence.results)
    links = {str(setting.link) for setting in settings if setting.client.device == phone.phone}
    return ", ".join([str(phone.phone), *sorted(links)])
