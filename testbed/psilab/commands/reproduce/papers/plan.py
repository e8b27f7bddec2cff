"""A paper's trials as cases on devices, and what each will cost."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from psilab.commands.reproduce.papers.paper import Paper, Trial
from psilab.devices.device import Device
from psilab.errors import UsageError
from psilab.plan.case import Case
from psilab.plan.catalog import Catalog, Choice
from psilab.run.records import Record

# Around the time that a record states: starting both parties, and making and checking their sets.
SECONDS_A_RUN = 0.15
SECONDS_AN_ITEM = 0.3e-6
# A shorter run is mostly fixed costs and noise, and is no ground for expecting less of a long one.
TELLING_SECONDS = 0.5
USABLE_MEMORY = 0.8


@dataclass(frozen=True)
class Job:
    trial: Trial
    case: Case
    defaults: dict[str, float | str]
    """Of the protocol's options. Records keep them, so that a report needs no psi."""
    lacking: str | None
    """Why this psi cannot run it."""

    @property
    def memory(self) -> Counter[str]:
        """Bytes, by device."""
        needs = Counter({self.case.server: int(self.trial.server_bytes)})
        needs[self.case.client] += int(self.trial.client_bytes)
        return needs


def choose_trials(paper: Paper, full: bool, only: Sequence[str]) -> list[Trial]:
    """The cheapest for their worth come first."""
    known = sorted({table for trial in paper.trials for table in trial.tables})
    wanted = set()
    for given in only:
        name = re.sub(r"^(?=\d)", "table", given.lower().replace(" ", ""))
        if name not in known:
            raise UsageError(f"--only: there is no {given!r}; choose from {', '.join(known)}")
        wanted.add(name)
    chosen = (
        trial
        for trial in paper.trials
        if (full or not trial.full) and (not wanted or wanted.intersection(trial.tables))
    )
    return sorted(chosen, key=lambda trial: trial.seconds / trial.worth)


def _job(trial: Trial, catalog: Catalog, server: Device, client: Device) -> Job:
    point = trial.point
    protocol = catalog.protocols.get(point.protocol)
    known = protocol.options if protocol else {}
    defaults = {
        name: option.default
        if isinstance(option, Choice) or option.whole
        else float(option.default)
        for name, option in known.items()
    }
    options = defaults | {
        name: str(value) if isinstance(known.get(name), Choice) else value
        for name, value in point.options
    }
    case = Case(
        protocol=point.protocol,
        options=tuple(options.items()),
        server_size=point.server_size,
        client_size=point.client_size,
        server=server.name,
        client=client.name,
        backend=point.backend,
        server_backend=point.server_backend,
        threads=point.threads,
        link=point.link,
        cpus=client.cpus,
        server_cpus=server.cpus,
        lifetime=point.lifetime,
        insecure=point.insecure,
    )
    lacking = None
    if not protocol:
        lacking = f"this psi has no protocol {point.protocol}"
    elif unknown := sorted(options.keys() - known.keys() - {"op"}):
        lacking = f"this psi's {point.protocol} has no --{unknown[0]}"
    return Job(trial, case, defaults, lacking)


def lay_out(trials: Iterable[Trial], catalog: Catalog, devices: Sequence[Device]) -> list[Job]:
    """Trials that come to the same case are one job."""
    server = next(device for device in devices if device.serves)
    phones = [device for device in devices if device.queries and device != server]
    jobs: dict[Case, Job] = {}
    for trial in trials:
        for client in phones if trial.point.phone else [server]:
            job = _job(trial, catalog, server, client)
            jobs.setdefault(job.case, job)
    return list(jobs.values())


class Estimates:
    """The paper's model, scaled by how the most similar finished run compared with it."""

    def __init__(self, jobs: Iterable[Job], records: Iterable[Record]) -> None:
        self._jobs = {job.case.key: job for job in jobs}
        self._finished: dict[Case, tuple[Job, float]] = {}
        for record in records:
            self.learn(record)

    def __len__(self) -> int:
        """How many cases' runs they draw on."""
        return len(self._finished)

    def learn(self, record: Record) -> None:
        job = self._jobs.get(record.case.key) if record.case else None
        if job and record.status == "ok":
            self._finished[job.case] = job, record.seconds

    def _scales(self, case: Case) -> Iterator[tuple[tuple[bool, bool, float], float]]:
        for other, (job, seconds) in self._finished.items():
            if other.client == case.client:
                resized = replace(other, server_size=case.server_size, client_size=case.client_size)
                alike = replace(resized, lifetime=case.lifetime) == case
                scale = seconds / max(job.trial.seconds, 1e-3)
                if other != case and not (alike and seconds >= TELLING_SECONDS):
                    scale = max(1, scale) if seconds >= TELLING_SECONDS else 1
                yield (other == case, alike, job.trial.seconds), scale

    def seconds(self, job: Job) -> float:
        if job.lacking:
            return 0
        _, scale = max(self._scales(job.case), default=(None, 1.0))
        items = job.case.server_size + job.case.client_size
        return scale * max(job.trial.seconds, 1e-3) + SECONDS_A_RUN + SECONDS_AN_ITEM * items
