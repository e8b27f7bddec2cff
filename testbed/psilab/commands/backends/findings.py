"""A folder's records, gathered by device, back end, and kernel or protocol."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from psilab.commands.backends.plan import BASELINE, KERNELS, PROFILES
from psilab.errors import UsageError
from psilab.plan.case import ROLES, Role
from psilab.report.fields import Fields
from psilab.report.results import grouped
from psilab.report.runs import PHASES, Run, read_runs
from psilab.report.units import Summary, summarise
from psilab.run.journal import FILE_NAME, read_records

OUTSIDE_KERNELS = ("other", "transfer", "waiting")


class Key(NamedTuple):
    subject: str
    """A kernel or a protocol."""
    device: str
    backend: str

    @property
    def baseline(self) -> "Key":
        return self._replace(backend=BASELINE)


class Speed(NamedTuple):
    """A kernel's best sample."""

    per_second: float
    unit: str
    bytes_per_unit: float
    cycles_per_byte: float | None
    lender: str


class Timing(NamedTuple):
    seconds: Summary
    traffic: float
    sizes: tuple[int, int]
    insecure: bool
    sent: dict[Role, float]
    """Each role's share of the traffic."""

    @property
    def per_second(self) -> float:
        return sum(self.sizes) / self.seconds.median

    def overlaps(self, other: "Timing") -> bool:
        """Whether noise may be all that tells the two apart."""
        ours, theirs = self.seconds, other.seconds
        return ours.least <= theirs.most and theirs.least <= ours.most


class Phase(NamedTuple):
    """One party's."""

    seconds: float
    shares: dict[str, float]
    """Of each kernel that ran and each of OUTSIDE_KERNELS. They add up to 1."""
    units: dict[str, float]
    """Of each kernel that ran."""
    traffic: float
    """Both ways."""


class Presence(NamedTuple):
    """A back end on a device."""

    status: str
    reason: str = ""
    variant: str = ""
    why_no_cycles: str = ""


@dataclass
class Findings:
    backends: dict[tuple[str, str], Presence] = field(default_factory=dict)
    """By device and back end."""
    emulated: set[str] = field(default_factory=set)
    speeds: dict[Key, Speed] = field(default_factory=dict)
    machine: dict[tuple[str, str], Speed] = field(default_factory=dict)
    """What no back end changes, such as loopback's rate, by device and name."""
    timings: dict[Key, Timing] = field(default_factory=dict)
    on_links: dict[tuple[Key, float], Timing] = field(default_factory=dict)
    """With the emulated link's bits a second."""
    profiles: dict[Key, dict[tuple[str, str], Phase]] = field(default_factory=dict)
    """By phase and role."""
    timed_runs: list[Run] = field(default_factory=list)
    profiled_runs: list[Run] = field(default_factory=list)

    @property
    def devices(self) -> list[str]:
        return list(dict.fromkeys(device for device, _ in self.backends))

    @property
    def working(self) -> list[str]:
        """The back ends that ran on some device."""
        return list(dict.fromkeys(key.backend for key in (*self.speeds, *self.timings)))

    def label(self, device: str) -> str:
        return f"{device} (emulated CPU)" if device in self.emulated else device

    def lender(self, key: Key) -> str:
        return self.speeds[key].lender if key in self.speeds else ""

    def mostly_borrowed(self, key: Key) -> bool:
        """Whether borrowed kernels took most of the time that this protocol spent in kernels."""
        balance = sum(
            phase.seconds * share * (1 if self.lender(key._replace(subject=part)) else -1)
            for phase in self.profiles.get(key, {}).values()
            for part, share in phase.shares.items()
            if part not in OUTSIDE_KERNELS
        )
        return balance > 0


def subjects(keys: Iterable[Key]) -> list[str]:
    return list(dict.fromkeys(key.subject for key in keys))


def _word(fields: Fields, name: str) -> str:
    """These become the names of files and columns, which nothing escapes."""
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,23}", fields.name(name)):
        raise fields.error(name, "a plain name")
    return fields.name(name)


def _positive(fields: Fields, name: str) -> float:
    if fields.amount(name) == 0:
        raise fields.error(name, "more than zero")
    return fields.amount(name)


def _best(earlier: Speed | None, row: Fields) -> Speed:
    cycles = [row.number("cycles_per_byte"), earlier.cycles_per_byte if earlier else None]
    return Speed(
        max(_positive(row, "per_second"), earlier.per_second if earlier else 0),
        row.text("unit"),
        row.amount("bytes_per_unit"),
        min(filter(None, cycles), default=None),
        row.text("borrowed_from"),
    )


def _add_backend(findings: Findings, record: Fields) -> None:
    device, backend = record.name("device"), _word(record, "backend")
    if record.text("status") != "ok":
        if findings.backends.get((device, backend), Presence("")).status != "ok":
            reason = record.text("error").removeprefix(f"back end {backend} is unavailable: ")
            findings.backends[device, backend] = Presence(record.text("status"), reason)
        return
    rows = record.values.get("kernels")
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise record.error("kernels", "a list of objects")
    for row in (Fields(row, record.position, "kernels.") for row in rows):
        key = Key(_word(row, "kernel"), device, backend)
        if not row.text("backend"):
            place = device, key.subject
            findings.machine[place] = _best(findings.machine.get(place), row)
            continue
        findings.speeds[key] = _best(findings.speeds.get(key), row)
        presence = Presence("ok", "", row.text("variant"), row.text("why_no_cycles"))
        findings.backends[device, backend] = presence
        if row.flag("emulated"):
            findings.emulated.add(device)


def _key(run: Run) -> Key:
    device = run.fields.part("case").name("client")
    return Key(_word(run.fields, "protocol"), device, _word(run.fields, "backend"))


def _timing(runs: list[Run]) -> Timing:
    seconds = summarise(_positive(run.fields, "seconds") for run in runs)
    traffic = summarise(_positive(run.fields, "bytes") for run in runs)
    assert seconds
    assert traffic
    insecure = bool(runs[0].fields.part("parameters").number("insecure"))
    sent = {role: runs[0].fields.part(role).number("bytes_sent") or 0 for role in ROLES}
    return Timing(seconds, traffic.median, runs[0].sizes, insecure, sent)


def _add_timings(findings: Findings) -> None:
    def place(run: Run) -> tuple[Key, float]:
        link = run.fields.part("link")
        return _key(run), _positive(link, "down_bits_per_second") if link.flag("emulated") else 0

    good = (run for run in findings.timed_runs if run.status == "ok")
    for (key, rate), runs in grouped(good, place).items():
        if len({run.sizes for run in runs}) > 1:
            raise UsageError(f"{key.subject} ran at several sizes; choose a new folder")
        if rate:
            findings.on_links[key, rate] = _timing(runs)
        else:
            findings.timings[key] = _timing(runs)


def _phase(phase: Fields, traffic: float) -> Phase:
    kernels = phase.part("kernels")
    parts = {name: kernels.part(name).amount("seconds") for name in kernels.values}
    parts |= {name: max(phase.number(f"{name}_seconds") or 0, 0) for name in OUTSIDE_KERNELS}
    whole = sum(parts.values()) or 1
    shares = {name: part / whole for name, part in parts.items()}
    units = {name: kernels.part(name).amount("units") for name in kernels.values}
    return Phase(phase.amount("seconds"), shares, units, traffic)


def _profile(run: Run) -> dict[tuple[str, str], Phase]:
    phases = {
        (phase, role): _phase(
            run.fields.part(role).part("profile").part(phase),
            run.fields.part("phases").part(phase).amount("bytes"),
        )
        for phase in PHASES
        for role in ROLES
    }
    return {place: phase for place, phase in phases.items() if phase.seconds > 0}


@contextmanager
def blaming(folder: Path) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{folder / FILE_NAME}: {error}") from error


def read_findings(folder: Path) -> Findings:
    findings = Findings()
    timed, kernels, profiled = map(read_records, (folder, folder / KERNELS, folder / PROFILES))
    with blaming(folder / KERNELS):
        for number, record in enumerate(kernels, start=1):
            _add_backend(findings, Fields(record.as_json(), number))
    with blaming(folder):
        findings.timed_runs = read_runs(timed)
        _add_timings(findings)
    with blaming(folder / PROFILES):
        findings.profiled_runs = read_runs(profiled)
        good = (run for run in findings.profiled_runs if run.status == "ok")
        findings.profiles = {_key(run): _profile(run) for run in good}
    return findings
