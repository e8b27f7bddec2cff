"""What psilab reproduce chooses to run, and one tiny run of it."""

import json
from argparse import ArgumentTypeError
from dataclasses import replace

import pytest

from local_lab import PROGRAMS
from psilab.commands.reproduce import command as reproduce
from psilab.commands.reproduce import papers
from psilab.commands.reproduce.papers.kkrt16 import PAPER
from psilab.commands.reproduce.papers.kkrt16.traffic import table5
from psilab.commands.reproduce.papers.kkrt16.trials import BARK
from psilab.commands.reproduce.papers.paper import Trial
from psilab.commands.reproduce.papers.plan import Estimates, choose_trials, lay_out
from psilab.commands.reproduce.papers.point import Point
from psilab.devices.device import Device
from psilab.devices.fleet import LOCAL
from psilab.errors import PsilabError, UsageError
from psilab.plan.catalog import Catalog
from psilab.run.journal import read_records


@pytest.fixture(scope="module")
def catalog():
    return Catalog(PROGRAMS)


def trial(point, seconds=0.01, memory=1, **rest):
    return Trial(point, ("table5",), seconds, memory, memory, repeats=1, **rest)


def run(out, budget=None, only=()):
    return reproduce.run("kkrt16", out, False, only, budget, False, None, PROGRAMS)


@pytest.mark.parametrize("name", papers.names())
def test_psi_has_all_that_a_paper_asks_for(catalog, name):
    jobs = lay_out(papers.load(name).trials, catalog, [LOCAL])
    assert {job.lacking for job in jobs} == {None}


def test_only_and_full_choose_the_trials():
    def sizes(full, *only):
        return [trial.point.server_size for trial in choose_trials(PAPER, full, only)]

    assert sizes(False, "2") == sizes(False, "Table 2") == [2**8, 2**12, 2**16, 2**20]
    assert (max(sizes(False)), max(sizes(True))) == (2**20, 2**24)
    with pytest.raises(UsageError, match="choose from table1, table2"):
        sizes(False, "table9")


def test_phones_are_the_inventorys_other_clients(catalog):
    devices = [Device("a", False, True), Device("big", True, True), Device("b", False, True)]
    trials = [trial(Point("gc", 9, 9)), trial(Point("gc", 9, 9, phone=True))]
    pairs = [(job.case.server, job.case.client) for job in lay_out(trials, catalog, devices)]
    assert pairs == [("big", "big"), ("big", "a"), ("big", "b")]
    assert len(lay_out(trials, catalog, [LOCAL])) == 1


def test_estimates_learn_from_long_runs_and_not_from_short_ones(catalog):
    trials = [trial(BARK.point(n), seconds) for n, seconds in ((1, 0.01), (2, 1), (3, 100))]
    short, middling, long = jobs = lay_out(trials, catalog, [LOCAL])

    def after(job, seconds):
        record = {"status": "ok", "case": job.case.as_json(), "seconds": seconds}
        return Estimates(jobs, [record]).seconds(long)

    assert after(short, 0.05) == pytest.approx(100, abs=1)
    assert after(middling, 3) == pytest.approx(300, abs=1)
    assert after(long, 7) == pytest.approx(7, abs=1)


def test_a_budget_is_a_time_with_a_unit():
    assert [reproduce.duration(text) for text in ("90s", "10m", "1.5h")] == [90, 600, 5400]
    for bad in ("90", "0s", "-1m", "soon"):
        with pytest.raises(ArgumentTypeError, match="not a time"):
            reproduce.duration(bad)


def test_a_budget_too_small_for_any_run_says_so(tmp_path):
    with pytest.raises(PsilabError, match="no run fits"):
        run(tmp_path, budget=1)


def test_another_experiments_folder_is_left_alone(tmp_path):
    (tmp_path / "records.jsonl").write_text(json.dumps({"schema": 1}) + "\n")
    with pytest.raises(UsageError, match="not of kkrt16"):
        run(tmp_path)


def test_it_runs_what_fits_skips_with_a_reason_and_resumes(tmp_path, monkeypatch, capsys):
    trials = [
        trial(BARK.point(256)),
        trial(BARK.point(2**12), seconds=1e6),
        trial(BARK.point(2**16), memory=1e18),
        trial(Point("unheard-of", 1, 1)),
        trial(BARK.point(2**20), disk_bytes=1e18),
    ]
    tiny = replace(PAPER, trials=trials, exhibits=lambda evidence: [table5(evidence)])
    monkeypatch.setattr(papers, "load", lambda _: tiny)

    assert run(tmp_path, budget=1000) == 0
    said = capsys.readouterr().err
    assert said.startswith("Estimate: 5 runs")
    assert "The budget left out 1 run" in said
    too_big, unknown, no_room, good = records = read_records(tmp_path)
    assert [record["status"] for record in records] == ["skipped"] * 3 + ["ok"]
    assert "of memory" in too_big["error"]
    assert "of disk" in no_room["error"]
    assert "no protocol unheard-of" in unknown["error"]
    assert good["link"]["name"] == "unlimited,0.2ms"
    assert "Table 5,holds" in (tmp_path / "tables/claims.csv").read_text()

    assert run(tmp_path, budget=1000) == 0
    assert "already has 1 of the runs" in capsys.readouterr().err
    assert read_records(tmp_path) == records
