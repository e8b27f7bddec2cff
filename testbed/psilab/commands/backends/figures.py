"""The figures that tables, plots and the terminal share, and how they are written."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from psilab.commands.backends.findings import Findings, Key, Speed, Timing
from psilab.commands.backends.plan import BASELINE
from psilab.report.axis import size_axis
from psilab.report.table import Cell, Column, Value
from psilab.report.units import Unit

PER_SECOND = Unit("1/s", ((1, ""), (1e3, " k"), (1e6, " M"), (1e9, " G")))
TIMES = "\N{MULTIPLICATION SIGN}"
BORROWED = "*"
SPELLINGS = {"aes": "AES", "prg": "PRG", "rsa": "RSA", "sha256": "SHA-256"}


class Rate(NamedTuple):
    per_second: float
    speed_up: float | None
    """Over the same device's baseline; None for that itself."""
    borrowed: bool
    doubtful: bool = False

    @property
    def note(self) -> str:
        digits = 0 if (self.speed_up or 0) >= 9.95 else 1
        gain = f"({self.speed_up:.{digits}f}{TIMES}{'?' * self.doubtful})" if self.speed_up else ""
        return gain + BORROWED * self.borrowed


def _rates(
    measured: Mapping[Key, Speed | Timing], borrowed: Callable[[Key], bool]
) -> dict[Key, Rate]:
    def speed_up(key: Key) -> float | None:
        baseline = measured.get(key.baseline)
        if key.backend == BASELINE or not baseline or not baseline.per_second:
            return None
        return measured[key].per_second / baseline.per_second

    return {key: Rate(measured[key].per_second, speed_up(key), borrowed(key)) for key in measured}


def kernel_rates(findings: Findings) -> dict[Key, Rate]:
    return _rates(findings.speeds, lambda key: bool(findings.lender(key)))


def protocol_rates(findings: Findings) -> dict[Key, Rate]:
    timings = findings.timings
    return {
        key: rate._replace(doubtful=timings[key].overlaps(timings.get(key.baseline, timings[key])))
        for key, rate in _rates(timings, findings.mostly_borrowed).items()
    }


def measured_on(findings: Findings, only: str | None = None) -> str:
    """Names the CPUs, as a table or a plot may be shown far from its report."""
    good = (run.fields for run in findings.timed_runs if run.status == "ok")
    cpus = {
        run.part("case").text("client"): run.part("client").part("machine").text("cpu")
        for run in good
    }
    devices = [only] if only else findings.devices
    named = (": ".join(filter(None, (findings.label(name), cpus.get(name)))) for name in devices)
    return f"Measured on {'; '.join(named)}."


def times(ratio: float) -> str:
    if ratio >= 999.5:
        return f">999{TIMES}"
    return f"{ratio:.{2 if ratio < 9.995 else 0}f}{TIMES}"


def kernel_name(kernel: str) -> str:
    return " ".join(SPELLINGS.get(word, word) for word in kernel.split("_"))


def protocol_name(key: Key, timing: Timing) -> str:
    return f"{key.subject} (insecure)" if timing.insecure else key.subject


def protocol_title(key: Key, timing: Timing) -> str:
    sizes = f" {TIMES} ".join(size_axis([size]).ticks[size] for size in timing.sizes)
    return f"{protocol_name(key, timing)}, {sizes}"


class Noted(float):
    """A number with small print, which CSV leaves out."""

    note: str

    @classmethod
    def of(cls, value: float, note: str) -> Self:
        noted = cls(value)
        noted.note = note
        return noted


@dataclass(frozen=True)
class NotedColumn(Column):
    def cell(self, value: Value) -> Cell:
        cell = super().cell(value)
        return cell._replace(spread=value.note) if isinstance(value, Noted) else cell


@dataclass(frozen=True)
class Percent(Unit):
    def show(self, value: float) -> str:
        return f"{value:.1f}%"
