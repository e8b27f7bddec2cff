from dataclasses import replace

import pytest

from psilab.devices.device import LOCAL
from psilab.plan.case import Case, DbBenchmark
from psilab.plan.experiment import Experiment
from psilab.run.records import new_record
from psilab.run.schedule import runs_left

CASE = Case("bark", (), 10, 10, "local", "local", "auto", "auto", 1, "wifi", None, None)
EXPERIMENT = Experiment("trial", [CASE], repeats=2, warmup=0, timeout=30, time_limit=60)
DONE = new_record(
    status="ok",
    correct=True,
    case=CASE.as_json(),
    repeat=0,
    link={"name": "wifi", "emulated": True},
)


def test_a_good_record_stands_for_its_repeat():
    assert runs_left(EXPERIMENT, [LOCAL], [DONE]) == [(CASE, 1)]


def test_an_emulated_run_does_not_stand_for_a_real_one():
    with_wifi = replace(LOCAL, addresses={"wifi": "192.0.2.1"})
    assert runs_left(EXPERIMENT, [with_wifi], [DONE]) == [(CASE, 0), (CASE, 1)]


def test_a_stored_run_stands_only_for_the_same_db_benchmark():
    cases = [
        replace(CASE, db_benchmark=DbBenchmark(*counts)) for counts in ((8, 1), (8, 2), (9, 1))
    ]
    experiment = replace(EXPERIMENT, cases=[CASE, *cases], repeats=1)
    left = runs_left(experiment, [LOCAL], [DONE | {"case": cases[0].as_json()}])
    assert [case for case, _ in left] == [CASE, *cases[1:]]


@pytest.mark.parametrize(
    "change", [{"status": "failed"}, {"correct": False}, {"repeat": None}, {"link": {}}]
)
def test_a_doubtful_record_stands_for_nothing(change):
    assert runs_left(EXPERIMENT, [LOCAL], [DONE | change]) == [(CASE, 0), (CASE, 1)]
