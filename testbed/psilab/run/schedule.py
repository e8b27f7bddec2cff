"""The order of an experiment's runs, and which of them a folder's records leave to do."""

import time
from collections.abc import Callable, Iterable, Sequence

from psilab.devices.device import Device
from psilab.devices.route import is_emulated
from psilab.plan.case import Case, case_key
from psilab.plan.experiment import Experiment
from psilab.run.progress import Progress
from psilab.run.records import Journal, Record

Run = tuple[Case, int]


def _with_status(records: Sequence[Record], status: str) -> list[Record]:
    return [record for record in records if record.get("status") == status and "case" in record]


def runs_left(
    experiment: Experiment, devices: Sequence[Device], records: Sequence[Record]
) -> list[Run]:
    """Each case once, then each again: a drift in temperature or load falls on all alike.

    A name such as `wifi` turns from emulated to real when the inventory takes it, and the runs on
    the one do not stand for the other.
    """
    done = {
        (case_key(record["case"]), record["link"].get("emulated") is True, record["repeat"])
        for record in _with_status(records, "ok")
        if record.get("correct") is True
        and isinstance(record.get("link"), dict)
        and isinstance(record.get("repeat"), int)
    }
    by_name = {device.name: device for device in devices}
    keys = {
        case: (case_key(case.as_json()), is_emulated(case.link, by_name[case.server]))
        for case in experiment.cases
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
    listed_as_skipped = {case_key(record["case"]) for record in _with_status(earlier, "skipped")}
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
            if record["status"] != "ok":
                break

        if record["status"] == "ok":
            warm.add(case)
        elif record["status"] == "skipped":
            skipped.add(case)
        else:
            failures += 1
        if case not in skipped or case_key(record["case"]) not in listed_as_skipped:
            journal.append(record)
        progress.end(case, record, time.monotonic() - began)
    return failures
