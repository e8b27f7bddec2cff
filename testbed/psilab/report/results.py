"""The good runs of each case, which are the samples behind every figure."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from psilab.plan.case import ROLES
from psilab.report.fields import Fields
from psilab.report.runs import FILE_TO_FILE, PHASES, UPDATE, Run, Setting
from psilab.report.units import Summary, summarise

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """In order of first appearance."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def measure(runs: Iterable[Run], path: str) -> Summary | None:
    """Of a field that may be null, named as in `client.cpu_seconds`."""
    *parents, name = path.split(".")
    return summarise(_descend(run.fields, parents).number(name) for run in runs)


def _descend(fields: Fields, names: list[str]) -> Fields:
    for name in names:
        fields = fields.part(name)
    return fields


@dataclass(frozen=True)
class Result:
    setting: Setting
    sizes: tuple[int, int]
    samples: Sequence[Run]
    failures: int

    def total(self, name: str, phase: str | None = None) -> Summary:
        """`seconds` or `bytes`, which every good run must have, of the whole or of a phase."""
        parts = (_descend(run.fields, ["phases", phase] if phase else []) for run in self.samples)
        # Records from before there were updates lack that phase.
        summary = summarise(
            part.amount(name) if part.values or phase != UPDATE else 0.0 for part in parts
        )
        assert summary is not None
        return summary

    @property
    def has_phases(self) -> bool:
        """Whether phases add up to its time. A peer tells of none, and files take time too."""
        return not self.setting.peer and self.setting.clock != FILE_TO_FILE

    @property
    def traffic(self) -> Summary | None:
        """None for a peer whose bytes nobody counted."""
        uncounted = any(run.fields.number("bytes") is None for run in self.samples)
        return None if self.setting.peer and uncounted else self.total("bytes")

    @property
    def link_seconds(self) -> float | None:
        summary = measure(self.samples, "link.seconds")
        return summary.median if summary else None

    @property
    def mixes_builds(self) -> bool:
        return any(
            len({_build(run.fields.part(role)) for run in self.samples}) > 1 for role in ROLES
        )

    @property
    def notes(self) -> str:
        flagged = sum(bool(run.fields.sentences("flags")) for run in self.samples)
        notes = {
            "mixes builds": self.mixes_builds,
            f"{flagged} flagged": flagged,
            f"{self.failures} failed": self.failures,
        }
        return ", ".join(note for note, applies in notes.items() if applies)


def phases_of(results: Iterable[Result]) -> tuple[str, ...]:
    """With the update phase only if some run had one."""
    updated = any(
        result.total(name, UPDATE).most for result in results for name in ("seconds", "bytes")
    )
    return (*PHASES, UPDATE) if updated else PHASES


def _build(party: Fields) -> str:
    return party.text("sha256") or party.text("build")


def collect_results(runs: Sequence[Run]) -> list[Result]:
    """Sorted, so that the order in which the runs were interleaved does not show."""
    failures = Counter(run.request for run in runs if run.status == "failed")
    good = (run for run in runs if run.status == "ok")
    cases = grouped(good, lambda run: (run.setting.protocol, run.sizes, run.setting))
    return [
        Result(setting, sizes, samples, failures[samples[0].request])
        for (_, sizes, setting), samples in sorted(cases.items())
    ]
