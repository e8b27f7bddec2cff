"""psilab advise, on made-up costs and on the records that it comes with."""

import json
import math
import subprocess
import sys

import pytest

from psilab import paths
from psilab.commands.advise.command import RECORDS
from psilab.commands.advise.fit import Fit
from psilab.run.journal import FILE_NAME, read_objects

HELD_OUT = paths.CHECKOUT / "results/advice-check"
SIZES = ("--server-size", "2^20", "--client-size", 100)


def advise(*words):
    command = [sys.executable, "-m", "psilab", "advise", "--programs", paths.BUILD / "gcc", *words]
    return subprocess.run(
        list(map(str, command)),
        cwd=paths.PACKAGE.parent,
        capture_output=True,
        text=True,
        check=False,
    )


def ranking(*words):
    return {row["protocol"]: row for row in json.loads(advise(*words, "--json").stdout)}


def objects(folder):
    return read_objects(folder / FILE_NAME)


def rewritten(folder, records):
    (folder / "records.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    return folder


def test_a_fit_finds_its_terms_and_never_falls():
    sizes = [(n, m) for n in (10, 1000, 10**5) for m in (4, 400)]
    exact = Fit({(n, m): 3 + n / 50 + math.sqrt(n * m) for n, m in sizes})
    assert exact((10**8, 9)) == pytest.approx(3 + 2e6 + 3e4)
    falling = Fit({(n, m): 100 - math.log(n) for n, m in sizes})
    assert falling((10**9, 4)) >= falling((10, 4)) > 80
    assert Fit(dict.fromkeys(sizes, 0))((5, 5)) == 0


def test_every_secure_protocol_is_ranked_with_what_it_leaks():
    rows = ranking(*SIZES, "--link", "lte")
    assert rows.keys() == {"bark", "pssz", "gc", "oprf", "dh", "nr", "rsa", "he", "paillier"}
    firsts = [row["first"] for row in rows.values()]
    assert firsts == sorted(firsts)
    assert (rows["bark"]["repeat"], rows["bark"]["storage"]) == (rows["bark"]["first"], 0)
    assert rows["oprf"]["repeat"] < rows["oprf"]["first"] / 10
    assert rows["he"]["storage"] < 1000 < rows["oprf"]["storage"]
    assert next(iter(ranking(*SIZES, "--by", "traffic"))) == "he"
    assert list(ranking(*SIZES, "--op", "count")) == ["dh", "paillier"]
    assert "server learns  the size of the client's set" in advise(*SIZES).stdout


def test_the_first_choice_holds_on_cases_that_it_was_not_fitted_to(tmp_path):
    def sizes(folder):
        return {(each["server_size"], each["client_size"]) for each in objects(folder)}

    assert sizes(HELD_OUT).isdisjoint(sizes(RECORDS))
    assert advise("--check", HELD_OUT).returncode == 0
    records = objects(HELD_OUT)
    for record in records:
        record["seconds"] /= 100 if record["protocol"] == "pssz" else 1
    assert advise("--check", rewritten(tmp_path, records)).returncode == 1


def test_insecure_runs_are_never_advised(tmp_path):
    records = [each for each in objects(RECORDS) if each["protocol"] == "pssz"]
    assert list(ranking(*SIZES, "--records", rewritten(tmp_path, records))) == ["pssz"]
    for record in records:
        record["parameters"]["insecure"] = 1
    assert "no secure protocol" in advise(*SIZES, "--records", rewritten(tmp_path, records)).stderr


def test_the_plot_names_the_winners(tmp_path):
    assert advise("--plot", tmp_path / "plot.svg").returncode == 0
    drawn = (tmp_path / "plot.svg").read_text()
    assert "<!-- bark -->" in drawn
    assert "<!-- paillier -->" not in drawn


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (SIZES[:2], "needs --server-size and --client-size"),
        ((*SIZES[:3], "2^31"), "not from 1 to 2^30"),
        ((*SIZES, "--link", "string"), "string"),
        (("--plot", "plot.png"), ".svg or .pdf"),
    ],
)
def test_bad_usage(words, error):
    outcome = advise(*words)
    assert (outcome.returncode, outcome.stdout) == (2, "")
    assert error in outcome.stderr
