"""rebuild a paper's tables and plots, and test its claims"""

import argparse
import math
import re
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path

from psilab.commands.common_args import add_inventory, add_programs, devices_of, install
from psilab.commands.report.command import run as report_folder
from psilab.commands.reproduce import papers
from psilab.commands.reproduce.papers.paper import Paper
from psilab.commands.reproduce.papers.plan import (
    USABLE_MEMORY,
    Estimates,
    Job,
    choose_trials,
    lay_out,
)
from psilab.devices.device import Device
from psilab.devices.fleet import Fleet
from psilab.devices.shell import RunError
from psilab.errors import PsilabError, UsageError
from psilab.plan.case import Case
from psilab.plan.catalog import Catalog
from psilab.plan.experiment import Experiment
from psilab.report.reproduction import paper_of
from psilab.report.runs import read_runs
from psilab.report.text import counted
from psilab.report.units import BYTES
from psilab.run.journal import FILE_NAME, open_journal, read_records
from psilab.run.measure import Bench
from psilab.run.progress import Progress
from psilab.run.records import Record
from psilab.run.schedule import Run, run_all, runs_left
from psilab.terminal import say, stderr, stdout

DEFAULT_BUDGET = 300
REPORT_SECONDS = 7
PROBE_SECONDS = 3
"""Each link is measured before its first run."""
SILENCE_SECONDS = 120
TIME_LIMIT = 24 * 3600


def duration(text: str) -> float:
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)([smh])", text)
    if not match or not float(match[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 90s, 10m or 2h")
    return float(match[1]) * {"s": 1, "m": 60, "h": 3600}[match[2]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", choices=papers.names(), metavar="PAPER", help="one of %(choices)s")
    parser.add_argument("--out", type=Path, metavar="DIR", help="for records.jsonl and the report")
    parser.add_argument("--full", action="store_true", help="run all of the paper's sizes")
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="TABLE",
        help="run only what this needs, such as table3 or figure5; may be repeated",
    )
    parser.add_argument(
        "--budget",
        type=duration,
        metavar="TIME",
        help="start no run that is expected to end after TIME, such as 90s, 10m or 2h "
        "(default: 5m, or none with --full or an inventory)",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="list the cases and their cost, and run none"
    )
    add_inventory(parser)
    add_programs(parser)


class Session:
    """The runs that a folder still lacks, and the time that is left for them."""

    def __init__(
        self, name: str, jobs: Sequence[Job], estimates: Estimates, deadline: float
    ) -> None:
        self._name = name
        self._jobs = {job.case: job for job in jobs}
        self._estimates = estimates
        self._deadline = deadline
        self._probed: set[tuple[str, str]] = set()
        self.experiment = Experiment(
            title=f"Reproduction of {name}",
            cases=list(self._jobs),
            repeats=max((job.trial.repeats for job in jobs), default=1),
            warmup=0,
            timeout=SILENCE_SECONDS,
            time_limit=TIME_LIMIT,
        )
        self.put_off: list[Run] = []

    def runs_left(self, devices: Sequence[Device], earlier: Sequence[Record]) -> list[Run]:
        left = runs_left(self.experiment, devices, earlier)
        return [(case, repeat) for case, repeat in left if repeat < self._jobs[case].trial.repeats]

    def seconds(self, case: Case) -> float:
        return self._estimates.seconds(self._jobs[case])

    def forecast(self, paper: Paper, runs: Sequence[Run]) -> None:
        links = {(case.client, case.link) for case, _ in runs}
        seconds = sum(self.seconds(case) for case, _ in runs) + PROBE_SECONDS * len(links)
        memory = max(max(self._jobs[case].memory.values()) for case, _ in runs)
        say(
            stderr,
            f"Estimate: {counted(len(runs), 'run')} in {timedelta(seconds=round(seconds))}, "
            f"with up to {BYTES.show(memory)} of memory on one machine.",
            "bold",
        )
        known = len(self._estimates)
        scaled = f" Times are scaled by the records of {counted(known, 'case')}." if known else ""
        say(stderr, paper.cost_model + scaled)

    def in_time(self, runs: Sequence[Run], fleet: Fleet) -> Iterator[Run]:
        """Decides on each run when its turn comes, by what the earlier ones took."""
        # What cannot run costs nothing, and is better known at the start than after hours.
        yield from (run for run in runs if self._obstacle(run[0], fleet))
        for case, repeat in (run for run in runs if not self._obstacle(run[0], fleet)):
            probe = 0 if (case.client, case.link) in self._probed else PROBE_SECONDS
            if time.monotonic() + probe + self.seconds(case) <= self._deadline:
                yield case, repeat
            else:
                self.put_off.append((case, repeat))

    def _obstacle(self, case: Case, fleet: Fleet) -> str | None:
        job = self._jobs[case]
        for device, needed in job.memory.items():
            try:
                memory = fleet.survey(device).facts.memory_bytes
            except RunError:
                continue  # the run itself will record why
            if memory and needed > USABLE_MEMORY * memory:
                return (
                    f"it needs an estimated {BYTES.show(needed)} of memory, which is more than "
                    f"{USABLE_MEMORY:.0%} of the {BYTES.show(memory)} that {device} has"
                )
        disk = job.trial.disk_bytes
        if disk and disk > (free := _free_disk(fleet, case.server)):
            return (
                f"it needs an estimated {BYTES.show(disk)} of disk, and {case.server} has "
                f"{BYTES.show(free)} free"
            )
        return job.lacking

    def measure(self, bench: Bench, fleet: Fleet, case: Case, repeat: int) -> Record:
        if reason := self._obstacle(case, fleet):
            record = bench.skip(case, repeat, reason)
            if stderr.is_terminal:  # where the progress bar tells only of failures
                say(stderr, f"{case}: skipped: {reason}", "yellow")
        else:
            record = bench.measure(case, repeat, warming_up=False)
            self._probed.add((case.client, case.link))
        self._estimates.learn(record)
        job = self._jobs[case]
        marks = {"name": self._name, "phone": job.trial.point.phone, "defaults": job.defaults}
        return record | {"paper": marks}


def _free_disk(fleet: Fleet, server: str) -> float:
    """Infinite if the device does not say, and then the run itself will find out."""
    try:
        shell = fleet.shell(server, "server")
        return 1024 * int(shell.ask(["df", "-Pk", shell.installation.scratch])[-1].split()[3])
    except (RunError, IndexError, ValueError):
        return math.inf


def _earlier(out: Path | None, name: str) -> list[Record]:
    records = read_records(out) if out and (out / FILE_NAME).exists() else []
    if records and paper_of(records) != name:
        raise UsageError(f"{out} holds records that are not of {name}; choose another folder")
    read_runs(records)  # so that a damaged record is named now, and not after hours of runs
    return records


def run(
    name: str,
    out: Path | None,
    full: bool,
    only: Sequence[str],
    budget: float | None,
    dry_run: bool,
    inventory: Path | None,
    programs: Path | None,
) -> int:
    budget = budget or (math.inf if full or inventory else DEFAULT_BUDGET)
    deadline = time.monotonic() + budget - REPORT_SECONDS
    paper, catalog = papers.load(name), Catalog(programs)
    trials = choose_trials(paper, full, only)
    devices = devices_of(inventory)
    jobs = lay_out(trials, catalog, devices)
    if not jobs:
        needs = "an inventory with a client" if trials else "--full"
        raise UsageError(f"there is nothing to run for {', '.join(only)} without {needs}")
    every_job = lay_out(paper.trials, catalog, devices)

    def resume() -> tuple[Session, list[Record], list[Run]]:
        earlier = _earlier(out, name)
        session = Session(name, jobs, Estimates(every_job, earlier), deadline)
        runs = session.runs_left(devices, earlier)
        if done := sum(job.trial.repeats for job in jobs) - len(runs):
            say(stderr, f"Resuming: {out}/{FILE_NAME} already has {done} of the runs")
        if runs:
            session.forecast(paper, runs)
        return session, earlier, runs

    if dry_run:
        session, _, runs = resume()
        for case in dict.fromkeys(case for case, _ in runs):
            say(stdout, f"{case}: an estimated {session.seconds(case):.1f} s a run")
        return 0
    if out is None:
        raise UsageError("psilab reproduce needs --out DIR, or --dry-run")

    failures = 0
    with open_journal(out) as journal:
        session, earlier, runs = resume()
        if runs:
            with (
                install(devices, inventory, programs, catalog) as fleet,
                Progress(stderr, (case for case, _ in runs), 0, session.seconds) as progress,
            ):
                bench = Bench(session.experiment, fleet, catalog)

                def measure(case: Case, repeat: int, _: bool) -> Record:
                    return session.measure(bench, fleet, case, repeat)

                timely = session.in_time(runs, fleet)
                failures = run_all(timely, measure, 0, earlier, journal, progress)
        if not read_records(out):
            raise PsilabError("no run fits in the budget")
        report_folder(out)
    if session.put_off:
        left = counted(len(session.put_off), "run")
        say(stderr, f"The budget left out {left}; the same command goes on from here")
    if failures:
        say(stderr, f"psilab: {failures} of the runs failed; the same command retries them")
    return 1 if failures else 0
