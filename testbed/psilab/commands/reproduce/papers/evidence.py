"""A folder's records, looked up by what a paper asked for."""

from collections.abc import Mapping, Sequence
from typing import Any

from psilab.commands.reproduce.papers.figure import EMPTY, Figure, Kind
from psilab.commands.reproduce.papers.point import Point
from psilab.plan.case import ROLES
from psilab.report.results import Result, collect_results, measure
from psilab.report.runs import Run, read_runs
from psilab.report.text import counted
from psilab.run.records import Record

EMULATED = "Left out: a party ran on an emulated CPU, whose times say nothing of a real one."
REMEDY = "to measure them all on one machine, give --out a new folder"
EARLIER = f"Left out: this ran on other hardware than the latest runs; {REMEDY}."


def _spelled(options: Mapping[str, Any]) -> dict[str, str]:
    """As on psi's command line, where a number and its digits are the same."""
    return {name: str(value).removesuffix(".0") for name, value in options.items()}


def _is_of(run: Run, point: Point, phone: str | None) -> bool:
    if (run.setting.protocol, *run.sizes) != (point.protocol, point.server_size, point.client_size):
        return False
    case, paper = run.fields.part("case"), run.fields.part("paper")
    options = paper.part("defaults").values | dict(point.options)
    settings = ("link", "backend", "server_backend", "threads")
    return (
        _spelled(case.part("options").values) == _spelled(options)
        and all(case.values.get(name) == getattr(point, name) for name in settings)
        and run.setting.lifetime == (point.lifetime or ())
        and bool(paper.flag("phone")) == point.phone
        and (not point.phone or phone in (None, run.setting.client.device))
    )


def is_emulated(run: Run) -> bool:
    return any(run.fields.part(role).part("machine").flag("emulated") for role in ROLES)


def _phone(run: Run) -> str | None:
    return run.setting.client.device if run.fields.part("paper").flag("phone") else None


def _hardware(run: Run) -> tuple[str, str]:
    """Without a phone, the server's machine plays both parties."""
    return run.setting.server.hardware, run.setting.client.hardware if _phone(run) else ""


def _describe(run: Run, role: str) -> str:
    machine = run.fields.part(role).part("machine")
    cpu = machine.text("cpu") or "unknown CPU"
    return f"{cpu} ({machine.text('arch')}, {machine.text('cores')} cores)"


class Evidence:
    """For a point on phones, `phone` is one of `phones`; without it, any of them will do."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.runs = read_runs(records)
        self.results = collect_results(self.runs)
        self.phones = sorted({name for r in self.results if (name := _phone(r.samples[0]))})
        """The clients that have a good run of a point on phones. An emulated one says so."""
        real = (run for run in self.runs if run.status == "ok" and not is_emulated(run))
        self._latest = {_phone(run): _hardware(run) for run in real}

    def _untimed(self, result: Result) -> str:
        """Why its times cannot be used, if so. A ratio of two machines' times would mislead."""
        run = result.samples[-1]
        if is_emulated(run):
            return EMULATED
        return "" if _hardware(run) == self._latest[_phone(run)] else EARLIER

    def result(self, point: Point, phone: str | None = None) -> Result | None:
        """The latest whose times can be used, or else the latest."""
        found = (result for result in self.results if _is_of(result.samples[0], point, phone))
        return max(
            found, key=lambda r: (not self._untimed(r), r.samples[-1].fields.position), default=None
        )

    def figure(self, point: Point, field: str, phone: str | None = None) -> Figure:
        """The median of a record's field, named as in `phases.online.seconds`; or else empty.

        Times and rates, whose names all have `second` in them, come only from the latest real
        hardware: the server's, or for a phone the two together. Bytes are the same on any.
        """
        if result := self.result(point, phone):
            if "second" in field and (why := self._untimed(result)):
                return EMPTY.noting(why)
            summary = measure(result.samples, field)
            return Figure(summary.median, Kind.MEASURED, summary=summary) if summary else EMPTY
        lost = [run.status for run in self.runs if _is_of(run, point, phone)]
        if not lost:
            return EMPTY
        return EMPTY.noting(f"{lost[-1].capitalize()}: the table of problems has the reason.")

    def link(self, point: Point, phone: str | None = None) -> str:
        """As in `wifi (real)`; empty if the point has no good run."""
        result = self.result(point, phone)
        return str(result.setting.link) if result else ""

    @property
    def machines(self) -> dict[str, str]:
        """The CPU and cores of each device that has a good run, and whose times are left out."""
        described: dict[str, dict[str, None]] = {}
        earlier = []
        for result in self.results:
            run = result.samples[-1]
            if self._untimed(result) == EARLIER:
                earlier.append(" with ".join(dict.fromkeys(_describe(run, r) for r in ROLES)))
                continue
            for role, party in (("server", run.setting.server), ("client", run.setting.client)):
                described.setdefault(party.device, {})[_describe(run, role)] = None
        machines = {device: "; ".join(lines) for device, lines in described.items()}
        if earlier:
            cases, where = counted(len(earlier), "case"), " and ".join(dict.fromkeys(earlier))
            machines["Left out"] = f"the times of {cases} that ran earlier on {where}; {REMEDY}"
        return machines
