"""Each of the paper's costs: as its tables print it, and as the records give it."""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from psilab.report.units import power

from ..measurements import Measurements
from ..quantity import EMPTY, Quantity, extrapolated
from ..workload import Workload
from . import DATA, benchmarks
from .benchmarks import GC, HIGH, LOW, OUR_GC, PAPERS, PREPARED, SERVER_SIZE, Variant

KIB, MIB = 2**10, 2**20
SECONDS_OR_MIB = {"ms": 0.001, "min": 60, "hour": 3600, "days": 86400, "KB": 1 / KIB, "GB": KIB}
TAG_BYTES, STORED_SLOT_BYTES = 16, {"rsa": 512, "nr": 2080, "gc": 165_952}
"""What psilab's client stores for an added item, and for a slot."""

Cost = tuple[str, float]
"""A column of Table 3, 4 or 5: a phase or a step of setup, and the false-positive rate."""
BASE, ENCRYPTION, ONLINE = ("base", LOW), ("encryption", LOW), ("online", LOW)
FILTERS, SETUPS, STORAGES, UPDATES = (
    [(what, HIGH), (what, LOW)] for what in ("filter", "setup", "storage", "update")
)
TIMES = [BASE, ENCRYPTION, *FILTERS, ONLINE, *UPDATES]
SIZES = [BASE, *SETUPS, ONLINE, *STORAGES, *UPDATES]


def converted(text: str) -> Decimal:
    """From such as `1.8 MB` or `3 min`. In seconds or MiB already, it keeps its digits."""
    number, unit = text.split()
    if unit in ("sec", "MB"):
        return Decimal(number)
    return (Decimal(number) * Decimal(str(SECONDS_OR_MIB[unit]))).normalize()


def printed(table: str, variant: Variant, cost: Cost) -> Quantity:
    """In the table's unit. Empty for a variant that is psilab's own."""
    columns = SIZES if table == "table5" else TIMES
    return DATA.row(table, variant.name)[columns.index(cost)] if variant in PAPERS else EMPTY


def scaled(at: Callable[[int], Quantity], size: int) -> Quantity:
    """The value for this server size, or else one in proportion to the largest below it."""
    known = {n: at(n) for n in reversed(benchmarks.SERVER_SIZES) if n <= size}
    if ran := next((n for n in known if known[n]), None):
        how = f"in proportion to the server's set, from the run with {power(ran)} items"
        return known[ran] if ran == size else extrapolated(known[ran] * (size / ran), how)
    # All are empty, and the nearest that knows why explains this one too.
    return next((each for each in known.values() if each.note), EMPTY)


class Costs(NamedTuple):
    """In seconds and bytes."""

    measured: Measurements
    phone: str | None = None
    """The client, unless both parties ran on the server."""

    def __str__(self) -> str:
        """The phone and its link."""
        settings = (result.setting for result in self.measured.results)
        links = {str(setting.link) for setting in settings if setting.client.device == self.phone}
        return ", ".join([str(self.phone), *sorted(links)])

    def of(self, workload: Workload, field: str) -> Quantity:
        return self.measured.get(workload, field, self.phone)

    def stored(self, variant: Variant, size: int, rate: float, field: str) -> Quantity:
        return self.of(variant.database(size, rate, bool(self.phone)), field)

    def set_up(self, variant: Variant, size: int, rate: float, field: str) -> Quantity:
        return self.of(variant.setup(size, rate, bool(self.phone)), field)

    def queried(self, variant: Variant, size: int, field: str) -> Quantity:
        return self.of(variant.query(size), f"phases.{field}")

    def online_each(self, variant: Variant, measure: str) -> Quantity:
        return self.queried(variant, PREPARED, f"online.{measure}") / PREPARED

    def update_each(self, variant: Variant, measure: str) -> Quantity:
        added = self.of(variant.update(), "service.added")
        return added and self.of(variant.update(), f"phases.update.{measure}") / added.value

    def encryption(self, variant: Variant, size: int) -> Quantity:
        """Of both parties. Only for a size that ran."""
        server = self.set_up(variant, size, LOW, "server.setup_seconds.encryption")
        client = self.set_up(variant, size, LOW, "client.setup_seconds.encryption")
        return server if variant.sends_filter else server + client

    def building(self, variant: Variant, size: int, rate: float) -> Quantity:
        builder = "server" if variant.sends_filter else "client"
        return self.set_up(variant, size, rate, f"{builder}.setup_seconds.filter")

    def sending(self, variant: Variant, size: int, rate: float) -> Quantity:
        """The link goes on while the client stores, so its waiting alone would beat the link."""
        waiting = self.stored(variant, size, rate, "client.setup_seconds.transfer")
        return waiting + self.stored(variant, size, rate, "client.setup_seconds.storage")

    def seconds(self, variant: Variant, cost: Cost, size: int = SERVER_SIZE) -> Quantity:
        what, rate = cost
        if what == "encryption":
            return scaled(lambda n: self.encryption(variant, n), size)
        if what != "filter":
            return self._phase(variant, cost, "seconds")
        if not variant.sends_filter:
            return scaled(lambda n: self.building(variant, n, rate), size)
        return _of_filter(
            variant, size, lambda v, n: self.building(v, n, rate) + self.sending(v, n, rate)
        )

    def bytes(self, variant: Variant, cost: Cost, size: int = SERVER_SIZE) -> Quantity:
        what, rate = cost
        if what == "storage":
            return self._storage(variant, rate)
        if what != "setup":
            return self._phase(variant, cost, "bytes")
        if not variant.sends_filter:
            return scaled(lambda n: self.set_up(variant, n, rate, "phases.setup.bytes"), size)
        return _of_filter(variant, size, lambda v, n: self.set_up(v, n, rate, "phases.setup.bytes"))

    def _nearest(self, variant: Variant, rate: float, measure: str) -> tuple[int, str]:
        """The server size of the run that is nearest to the tables', and a note if it differs."""
        if variant.symmetric or self.stored(variant, SERVER_SIZE, rate, measure):
            return SERVER_SIZE, ""
        small = benchmarks.SMALL_SERVER
        return small, f"Measured with a server's set of {power(small)} items."

    def _phase(self, variant: Variant, cost: Cost, measure: str) -> Quantity:
        phase, rate = cost
        size, note = self._nearest(variant, rate, measure)
        value = self.stored(variant, size, rate, f"phases.{phase}.{measure}")
        return value and value.noting(note)

    def _storage(self, variant: Variant, rate: float) -> Quantity:
        """From a smaller server's run, it takes all but the filter."""

        def filter_bytes(of: Variant, size: int) -> Quantity:
            slot = STORED_SLOT_BYTES.get(of.protocol, 0)
            slots = self.stored(of, size, rate, "case.prepared") * slot
            return self.stored(of, size, rate, "client.storage_bytes") - slots - TAG_BYTES

        size, note = self._nearest(variant, rate, "bytes")
        held = self.stored(variant, size, rate, "client.storage_bytes")
        if size == SERVER_SIZE or not held:
            return held
        rest = (held - filter_bytes(variant, size)).noting(note)
        return rest + _of_filter(variant, SERVER_SIZE, filter_bytes)


def _of_filter(variant: Variant, size: int, at: Callable[[Variant, int], Quantity]) -> Quantity:
    """A filter holds 16-byte tags whatever made them, and only AES makes many quickly."""
    if variant.symmetric or (size > SERVER_SIZE and at(variant, SERVER_SIZE)):
        return scaled(lambda n: at(variant, n), size)
    gc = GC if variant in PAPERS else OUR_GC
    same = scaled(lambda n: at(gc, n), size)
    return at(variant, size) or extrapolated(same, f"the same filter, from {gc.name}")


def on_phones(measured: Measurements) -> list[Costs]:
    """An emulated CPU's times say nothing of any phone."""
    emulated = {run.setting.client.device for run in measured.runs if run.is_emulated}
    return [Costs(measured, phone) for phone in measured.phones if phone not in emulated]
