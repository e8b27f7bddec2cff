"""The rates and speed-ups that tables and plots share, and the names that they go by."""

from collections.abc import Mapping
from typing import NamedTuple

from psilab.report.units import TIMES, Unit

from .measurements import KernelSample, Key, Measurements, Timing
from .plan import BASELINE

PER_SECOND = Unit("1/s", ((1, ""), (1e3, " k"), (1e6, " M"), (1e9, " G")))
BORROWED = "*"
ACRONYMS = {"aes": "AES", "prg": "PRG", "rsa": "RSA", "sha256": "SHA-256"}


class Rate(NamedTuple):
    per_second: float
    speed_up: float | None
    """Over the same device's baseline; None for that itself."""
    borrowed: bool
    within_noise: bool

    @property
    def note(self) -> str:
        digits = 0 if (self.speed_up or 0) >= 9.95 else 1
        doubt = "?" * self.within_noise
        gain = f"({self.speed_up:.{digits}f}{TIMES}{doubt})" if self.speed_up else ""
        return gain + BORROWED * self.borrowed


def _rate(samples: Mapping[Key, KernelSample | Timing], key: Key, borrowed: bool) -> Rate:
    own, baseline = samples[key], samples.get(key.baseline)
    theirs = baseline.per_second if baseline and key.backend != BASELINE else 0
    noisy = isinstance(own, Timing) and isinstance(baseline, Timing) and own.overlaps(baseline)
    return Rate(own.per_second, own.per_second / theirs if theirs else None, borrowed, noisy)


def kernel_rates(measured: Measurements) -> dict[Key, Rate]:
    return {k: _rate(measured.kernels, k, measured.borrows(k)) for k in measured.kernels}


def protocol_rates(measured: Measurements) -> dict[Key, Rate]:
    return {k: _rate(measured.timings, k, measured.mostly_borrowed(k)) for k in measured.timings}


def kernel_name(kernel: str) -> str:
    return " ".join(ACRONYMS.get(word, word) for word in kernel.split("_"))


def protocol_name(key: Key, timing: Timing) -> str:
    return f"{key.subject} (insecure)" if timing.insecure else key.subject
