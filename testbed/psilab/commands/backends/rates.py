"""The rates and speed-ups that tables and plots share, and the names that they go by."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from psilab.commands.backends.measurements import KernelSample, Key, Measurements, Timing
from psilab.commands.backends.plan import BASELINE
from psilab.report.units import TIMES, Unit

PER_SECOND = Unit("1/s", ((1, ""), (1e3, " k"), (1e6, " M"), (1e9, " G")))
BORROWED = "*"
ACRONYMS = {"aes": "AES", "prg": "PRG", "rsa": "RSA", "sha256": "SHA-256"}


class Rate(NamedTuple):
    per_second: float
    speed_up: float | None
    """Over the same device's baseline; None for that itself."""
    borrowed: bool
    within_noise: bool = False

    @property
    def note(self) -> str:
        digits = 0 if (self.speed_up or 0) >= 9.95 else 1
        doubt = "?" * self.within_noise
        gain = f"({self.speed_up:.{digits}f}{TIMES}{doubt})" if self.speed_up else ""
        return gain + BORROWED * self.borrowed


def _rates(
    samples: Mapping[Key, KernelSample | Timing], borrowed: Callable[[Key], bool]
) -> dict[Key, Rate]:
    def speed_up(key: Key) -> float | None:
        baseline = samples.get(key.baseline)
        if key.backend == BASELINE or not baseline or not baseline.per_second:
            return None
        return samples[key].per_second / baseline.per_second

    return {key: Rate(samples[key].per_second, speed_up(key), borrowed(key)) for key in samples}


def kernel_rates(measured: Measurements) -> dict[Key, Rate]:
    return _rates(measured.kernels, measured.borrows)


def protocol_rates(measured: Measurements) -> dict[Key, Rate]:
    timings = measured.timings
    return {
        key: rate._replace(
            within_noise=timings[key].overlaps(timings.get(key.baseline, timings[key]))
        )
        for key, rate in _rates(timings, measured.mostly_borrowed).items()
    }


def kernel_name(kernel: str) -> str:
    return " ".join(ACRONYMS.get(word, word) for word in kernel.split("_"))


def protocol_name(key: Key, timing: Timing) -> str:
    return f"{key.subject} (insecure)" if timing.insecure else key.subject
