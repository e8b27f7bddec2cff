"""The order of an experiment's runs, and which of them a folder's records leave to do."""

import time
from collections.abc import Callable, Iterable, Sequence

from psilab.devices.device import Device
from psilab.devices.route import is_emulated
from psilab.plan.case import Case
from psilab.plan.experiment import Experiment
from psilab.run.journal import Journal
from psilab.run.progress import Progress
from psilab.run.records import Record
from psilab.terminal import say, stderr

Run = tuple[Case, int]


def runs_left(
    experiment: Experiment, devices: Sequence[Device], records: Sequence[Record]
) -> list[Run]:
    """Each case once, then each again: a drift in temperature or load falls on all alike.

    A name such as `wifi` turns from emulated to real when the inventory takes it, and the runs on
    the one do not stand for the other.
    """
    done = {
        (record.case.key, record.link.emulated, record.repeat)
        for record in records
        if record.case and record.status == "ok" and record.correct
    }
    by_name = {device.name: device for device in devices}
    keys = {
        case: (case.key, is_emulated(case.link, by_name[case.server])) for case in experiment.cases
    }
    return [
        (case, repeat)
        for repeat in range(experiment.repeats)
        for case in experiment.cases
        if (*keys[case], repeat) not in done
    ]


def run_all(
    runs: Iterable[Run],
    measure: Callable[[Case, int, bool], Record],
    warmup: int,
    earlier: Sequence[Record],
    journal: Journal,
    progress: Progress,
) -> int:
    """Returns how many runs failed. A warm-up leaves a record only if it fails."""
    listed_as_skipped = {r.case.key for r in earlier if r.case and r.status == "skipped"}
    warm: set[Case] = set()
    skipped: set[Case] = set()
    failures = 0
    for case, repeat in runs:
        if case in skipped:
            continue
        progress.begin(case, repeat)
        for warming_up in [True] * (0 if case in warm else warmup) + [False]:
            began = time.monotonic()
            record = measure(case, repeat, warming_up)
            if record.status != "ok":
                break

        if record.status == "ok":
            warm.add(case)
        elif record.status == "skipped":
            skipped.add(case)
        else:
            failures += 1
        if case not in skipped or case.key not in listed_as_skipped:
            journal.append(record)
        progress.end(case, record, time.monotonic() - began)
    return failures


def exit_status(failures: int) -> int:
    """Tells the user of any."""
    if failures:
        say(stderr, f"psilab: {failures} of the runs failed; the same command retries them")
    return 1 if failures else 0
