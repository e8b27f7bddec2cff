"""Instruction counts, natively and for ARM, compared within a tolerance."""

import itertools
import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from psilab.devices.outcome import RunError, TimeLimitError
from psilab.plan.catalog import Psi

from . import builds
from .counters import HARDWARE, VALGRIND, Counter, qemu_counter
from .findings import Finding, Verdict
from .program import SIDES, available_backends, is_refusal, open_program
from .revisions import Revision
from .runs import Runs
from .suite import AUTO, Case, counted_cases

TOLERANCE = 0.02
REPEATS_OF_A_CHANGE = 2


class Arm(NamedTuple):
    name: str
    processor: str
    abi: str
    cpu: str


ARMS = (Arm("arm64", "aarch64", "gnu", "cortex-a53"), Arm("armhf", "arm", "gnueabihf", "cortex-a7"))


class Platform(NamedTuple):
    counter: Counter
    programs: dict[str, Psi]
    cross_compiled: bool
    """If so, these programs run nowhere else in the comparison."""

    @property
    def protocols(self) -> list[str]:
        base, head = (self.programs[side].protocols for side in SIDES)
        return [protocol for protocol in head if protocol in base]

    @property
    def cases(self) -> list[Case]:
        base, head = (available_backends(self.programs[side]) for side in SIDES)
        backends = [backend for backend in head if backend in base]
        cases = (c for name in self.protocols for c in counted_cases(name, backends))
        return [_shrunk(case) for case in cases if not case.searches_for_key]


def _shrunk(case: Case) -> Case:
    """Emulators are slow at public-key work. A back end's case stays whole, or its base OTs
    would outweigh its kernels."""
    if case.backend != AUTO:
        return case
    return replace(case, sizes=(case.sizes[0] // 4, max(2, case.sizes[1] // 4)))


@dataclass(frozen=True)
class Count:
    counter: str
    case: Case
    samples: Mapping[str, Sequence[int]]
    """By side, each of both parties together."""

    @property
    def change(self) -> float:
        return min(self.samples["head"]) / min(self.samples["base"]) - 1

    @property
    def verdict(self) -> Verdict:
        base, head = (self.samples[side] for side in SIDES)
        if abs(self.change) <= TOLERANCE:
            return Verdict.UNCHANGED
        if min(head) > max(base) * (1 + TOLERANCE):
            return Verdict.REGRESSION
        return Verdict.IMPROVEMENT if self.change < 0 else Verdict.UNDECIDED

    @property
    def finding(self) -> Finding:
        detail = f"instructions {self.change:+.1%}, by {self.counter}"
        return Finding(self.verdict, str(self.case), detail, exact=False)


@dataclass
class Counting:
    platforms: list[Platform] = field(default_factory=list)
    counts: list[Count] = field(default_factory=list)
    failures: list[Finding] = field(default_factory=list)
    gaps: list[tuple[str, str]] = field(default_factory=list)
    """What was not counted, and why."""

    def add_native(self, programs: Mapping[str, Psi]) -> None:
        paths = {side: programs[side].path for side in SIDES}
        for counter in (HARDWARE, VALGRIND):
            if platform := self._add(counter, paths, cross_compiled=False):
                able = available_backends(platform.programs["head"])
                if lost := [b for b in available_backends(programs["head"]) if b not in able]:
                    self.gaps.append((", ".join(lost), f"{counter.name} cannot run them"))
                return

    def add_arm(self, arm: Arm, revisions: Mapping[str, Revision], cache: Path) -> None:
        target = builds.static_target(arm.name, arm.processor, arm.abi)
        emulator = f"qemu-{arm.processor}"
        missing = target.missing + [emulator] * (not shutil.which(emulator))
        if not target.libraries.is_dir():
            missing.append(f"the libraries that `make {arm.name}` fetches")
        if len(revisions) < len(SIDES):
            missing = ["two revisions to build"]
        if missing:
            self.gaps.append((arm.name, f"it needs {', '.join(missing)}"))
            return
        built = builds.build(revisions, target, cache)
        base, head = (built[side] for side in SIDES)
        if not isinstance(base, Path):
            self.gaps.append((arm.name, f"BASE does not build: {base}"))
        elif not isinstance(head, Path):
            self.failures.append(
                Finding(Verdict.REGRESSION, arm.name, f"HEAD does not build: {head}")
            )
        else:
            try:
                counter = qemu_counter(arm.name, emulator, arm.cpu, cache)
            except RunError as error:
                self.gaps.append((arm.name, f"the plugin does not build: {error}"))
            else:
                self._add(counter, {"base": base, "head": head}, cross_compiled=True)

    def _add(
        self, counter: Counter, paths: Mapping[str, Path], cross_compiled: bool
    ) -> Platform | None:
        platform = Platform(counter, {}, cross_compiled)
        try:
            counter.probe(paths["base"])
        except RunError as error:
            self.gaps.append((counter.name, str(error)))
            return None
        for side, path in paths.items():
            try:
                platform.programs[side] = open_program(path, counter.runner)
            except RunError as error:
                self._fail(platform, "any case", side, error)
                return None
        counted = {case.protocol for case in platform.cases}
        for protocol in platform.protocols:
            gap = (protocol, "the search for its key takes a random number of instructions")
            if protocol not in counted and gap not in self.gaps:
                self.gaps.append(gap)
        self.platforms.append(platform)
        return platform

    def run(self, runs: Runs, deadline: float) -> None:
        late: dict[str, list[str]] = {}
        # In turns, so that each platform has its share, should time run out.
        queues = [[(platform, case) for case in platform.cases] for platform in self.platforms]
        for platform, case in filter(None, itertools.chain(*itertools.zip_longest(*queues))):
            if time.monotonic() < deadline:
                self._compare(runs, platform, case)
            else:
                late.setdefault(platform.counter.name, []).append(str(case))
        for name, cases in late.items():
            self.gaps.append((name, f"time ran out before {', '.join(cases)}"))
        names = [platform.counter.name for platform in self.platforms]
        self.counts.sort(key=lambda count: names.index(count.counter))

    def _compare(self, runs: Runs, platform: Platform, case: Case) -> None:
        samples: dict[str, list[int]] = {side: [] for side in SIDES}
        count = Count(platform.counter.name, case, samples)
        for _ in range(1 + REPEATS_OF_A_CHANGE):
            for side in SIDES:
                try:
                    record = platform.counter.count(platform.programs[side], case)
                except RunError as error:
                    self._fail(platform, case, side, error)
                    return
                runs.keep(record, case, side, "count")
                samples[side].append(sum(record.at("instructions").values()))
            if count.change <= TOLERANCE:
                break
        self.counts.append(count)

    def _fail(self, platform: Platform, case: Case | str, side: str, error: RunError) -> None:
        """A native program is judged by its runs on the real CPU, and an emulator may be slow."""
        subject, detail = f"{case}, {platform.counter.name}", f"fails in {side.upper()}: {error}"
        excused = isinstance(error, TimeLimitError) or is_refusal(error)
        if side == "head" and platform.cross_compiled and not excused:
            self.failures.append(Finding(Verdict.REGRESSION, subject, detail))
        else:
            self.gaps.append((subject, detail))
