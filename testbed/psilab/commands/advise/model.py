"""What a protocol is expected to cost, at any sizes and on any link."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from psilab.devices.link import Link
from psilab.errors import UsageError
from psilab.plan.catalog import Catalog, Protocol
from psilab.report.results.cases import Result, collect_results, grouped
from psilab.report.results.options import INTERSECT, read_marks
from psilab.report.results.runs import Run
from psilab.report.text import shown

from .fit import Fit, Sizes

LEAST_SIZES = 4


class Forecast(NamedTuple):
    """Times are seconds, and the rest bytes."""

    first: float
    repeat: float
    traffic: float
    storage: float


def op_of(result: Result) -> str:
    return result.record.op or INTERSECT


def name_of(result: Result) -> str:
    """The protocol, and the options that tell it from others in its records."""
    marks = read_marks(result.record)
    options = (word for word in result.setting.options.split(", ") if word not in marks)
    return " ".join([result.setting.protocol, *options]).strip()


def _fit(results: Sequence[Result], *fields: str) -> Fit:
    """Of the fields' sum."""
    return Fit({each.sizes: sum(each.median(field) or 0 for field in fields) for each in results})


class Cost(NamedTuple):
    """Of a kind of run, on loopback."""

    seconds: Fit
    down: Fit
    up: Fit
    rounds: Fit

    def on(self, sizes: Sizes, link: Link, saved: float = 0) -> float:
        """`saved` bytes need not come down. Work and transfer overlap, but not fully."""
        down = max(self.down(sizes) - saved, 0)
        transfer = 8 * down / (link.down_bits_per_second or math.inf)
        transfer += 8 * self.up(sizes) / (link.up_bits_per_second or math.inf)
        waiting = self.rounds(sizes) / 2 * (link.rtt_seconds or 0)
        return math.hypot(self.seconds(sizes), transfer) + waiting


class Model:
    """Of one protocol and operation, on the devices, back ends and threads of its results."""

    def __init__(
        self, plain: Sequence[Result], stored: Sequence[Result], protocol: Protocol
    ) -> None:
        self.name, self.op, self.protocol = name_of(plain[0]), op_of(plain[0]), protocol
        self.setting = plain[0].setting
        self.cpu = plain[0].record.server.machine.cpu
        options = plain[0].record.case.options if plain[0].record.case else {}
        self.off_default = [
            f"--{name} {shown(options[name])}"
            for name, option in protocol.options.items()
            if options.get(name, option.default) != option.default
        ]
        """The flags that it was measured with."""
        self.largest = max(r.sizes[0] for r in plain), max(r.sizes[1] for r in plain)
        fields = ("seconds", "server.bytes_sent", "client.bytes_sent", "rounds")
        self._first = self._repeat = Cost(*(_fit(plain, field) for field in fields))
        self._storage = self._saved = _fit(plain)
        if len(stored) >= LEAST_SIZES:
            work = _fit(stored, "phases.base.seconds", "phases.online.seconds")
            self._repeat = self._first._replace(seconds=work)
            self._storage = _fit(stored, "client.storage_bytes")
            self._saved = _fit(plain, "phases.setup.bytes")
        elif plain[0].median("client.decryption_seconds"):  # it can keep its own filter
            work = _fit(plain, "server.cpu_seconds", "client.decryption_seconds")
            self._repeat = self._first._replace(seconds=work)
            self._storage = _fit(plain, "client.storage_bytes")

    def forecast(self, sizes: Sizes, link: Link) -> Forecast:
        first = self._first.on(sizes, link)
        repeat = self._repeat.on(sizes, link, self._saved(sizes))
        traffic = self._first.down(sizes) + self._first.up(sizes)
        return Forecast(first, min(first, repeat), traffic, self._storage(sizes))


def secure_results(runs: Sequence[Run]) -> list[Result]:
    """Of psi bench, on real CPUs."""
    real = [run for run in runs if not run.is_emulated and not run.record.at("parameters.insecure")]
    return [result for result in collect_results(real) if result.has_phases]


def fit_models(runs: Sequence[Run], catalog: Catalog, op: str) -> list[Model]:
    usable = (
        result
        for result in secure_results(runs)
        if op_of(result) == op
        and result.setting.link.name == "loopback"
        and result.setting.protocol in catalog.protocols
    )
    models = []
    for results in grouped(usable, name_of).values():
        if len({(result.setting.server, result.setting.client) for result in results}) > 1:
            raise UsageError("the records must be of one pair of devices, back ends and threads")
        plain = [result for result in results if not result.setting.db_benchmark]
        stored = [result for result in results if result.setting.db_benchmark]
        if len(plain) >= LEAST_SIZES:
            models.append(Model(plain, stored, catalog.protocols[plain[0].setting.protocol]))
    if not models:
        raise UsageError(
            f"the records have no secure protocol's {op} at {LEAST_SIZES} sizes on loopback"
        )
    return models


def rank(
    models: Sequence[Model], sizes: Sizes, link: Link, by: str = "first"
) -> list[tuple[Model, Forecast]]:
    """The first run's time settles ties."""
    forecasts = [(model, model.forecast(sizes, link)) for model in models]
    return sorted(forecasts, key=lambda pair: (getattr(pair[1], by), pair[1].first))
