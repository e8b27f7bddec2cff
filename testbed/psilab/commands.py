"""What each command does. Each returns its exit status."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console

from psilab import deploy
from psilab.catalog import Catalog
from psilab.device import Device
from psilab.doctor import examine_all
from psilab.errors import UsageError
from psilab.experiment import Experiment, read_experiment
from psilab.fleet import LOCAL, Fleet, local_installation
from psilab.measure import Bench
from psilab.progress import Progress
from psilab.records import FILE_NAME, open_journal, read_records
from psilab.report import print_summary, write_report
from psilab.route import is_emulated
from psilab.schedule import run_all, runs_left
from psilab.terminal import say

stdout = Console()
stderr = Console(stderr=True)


def _devices(inventory: Path | None) -> list[Device]:
    return deploy.describe(inventory) if inventory else [LOCAL]


@contextmanager
def _install(
    devices: Sequence[Device], inventory: Path | None, programs: Path | None, catalog: Catalog
) -> Iterator[Fleet]:
    if inventory is None:
        with local_installation(catalog.psi) as here, Fleet(devices, {LOCAL.name: here}) as fleet:
            yield fleet
        return
    say(stderr, f"Deploying to {', '.join(device.name for device in devices)}")
    with Fleet(devices, deploy.deploy(inventory, programs)) as fleet:
        yield fleet


def _list_cases(experiment: Experiment, devices: Sequence[Device]) -> None:
    by_name = {device.name: device for device in devices}
    for case in experiment.cases:
        emulated = is_emulated(case.link, by_name[case.server])
        say(stdout, f"{case} ({'emulated' if emulated else 'real'})")
    say(stderr, f"cases: {len(experiment.cases)}; repeats of each: {experiment.repeats}")


def run(
    experiment: Path, inventory: Path | None, out: Path | None, programs: Path | None, dry_run: bool
) -> int:
    catalog = Catalog(programs)
    devices = _devices(inventory)
    plan = read_experiment(experiment, catalog, devices)
    if dry_run:
        _list_cases(plan, devices)
        return 0
    if out is None:
        raise UsageError("psilab run needs --out DIR, or --dry-run")

    failures = 0
    with open_journal(out) as journal:
        earlier = read_records(out)
        runs = runs_left(plan, devices, earlier)
        if done := plan.repeats * len(plan.cases) - len(runs):
            say(stderr, f"Resuming: {out / FILE_NAME} already has {done} of the runs")
        if runs:
            with (
                _install(devices, inventory, programs, catalog) as fleet,
                Progress(stderr, (case for case, _ in runs), plan.warmup) as progress,
            ):
                measure = Bench(plan, fleet, catalog).measure
                failures = run_all(runs, measure, plan.warmup, earlier, journal, progress)
        if failures:
            say(stderr, f"psilab: {failures} of the runs failed; the same command retries them")
        report(out)
    return 1 if failures else 0


def report(folder: Path) -> int:
    page = write_report(folder)
    print_summary(read_records(folder), stdout)
    say(stdout, page)
    return 0


def doctor(inventory: Path | None, programs: Path | None) -> int:
    catalog = Catalog(programs)
    with _install(_devices(inventory), inventory, programs, catalog) as fleet:
        return 0 if examine_all(fleet, catalog, stdout) else 1


def clean(inventory: Path) -> int:
    problems = deploy.clean(inventory)
    for name, problem in problems.items():
        say(stdout, f"{name}: {problem or 'clean'}")
    return 1 if any(problems.values()) else 0
