"""Installing results, and the figures that are written from them."""

import json
import subprocess

import figure_words
import pytest
import results
import results_figures

from psilab import paths
from psilab.run.journal import FILE_NAME, read_records
from psilab.run.records import parse_record

TEMPLATE = {"server": ["theirs", "{listen}"], "client": ["{here}/bin/theirs", "{out}"]}


def run(protocol="vole", seconds=1.0, link="lan", commit="0123456789ab", sent=1000, **more):
    sizes = {"protocol": protocol, "server_size": 64, "client_size": 64}
    party = {"name": "local", "threads": 1, "build": {"commit": commit}}
    phases = {name: {"seconds": seconds / 3, "bytes": 0} for name in ("base", "setup", "online")}
    case = sizes | {"link": link, "threads": 1, "clock": "protocol"}
    return sizes | {
        "schema": 1,
        "status": "ok",
        "correct": True,
        "seconds": seconds,
        "bytes": sent,
        "phases": phases,
        "server": party,
        "client": party,
        "case": case,
        "link": {"name": link, "emulated": True},
        **more,
    }


def peer_run(version="1.0", template=TEMPLATE, **more):
    record = run("theirs", peer={"version": version}, **more)
    return record | {"case": record["case"] | {"peer": template}}


def save(folder, records):
    folder.mkdir()
    (folder / FILE_NAME).write_text("".join(json.dumps(record) + "\n" for record in records))
    return folder


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (run(), []),
        (peer_run(), []),
        (run(disturbed=True), ["it was disturbed"]),
        (run(commit="0123456789ab-dirty"), ["its commit is 0123456789ab-dirty"]),
        (run(commit="unknown"), ["its commit is unknown"]),
        (peer_run(version=None), ["its peer has no version"]),
        (peer_run(template={"format": "raw"}), ["its peer has no command template"]),
        (run(status="failed", error="no /home/ada/set"), ["it holds the path /home/ada/set"]),
    ],
)
def test_what_does_not_belong_in_results_is_named(record, expected):
    assert list(results.faults(parse_record(record, "it"))) == expected


def test_only_undisturbed_records_and_their_tables_are_installed(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(paths.PACKAGE.parent))
    noisy = [run(seconds=9, disturbed=True), run("bark", disturbed=True)]
    source, target = save(tmp_path / "runs", [run(), *noisy]), save(tmp_path / "kept", [])
    (target / "report.html").touch()
    results.install(source, target, ["time"])
    assert [(each.protocol, each.seconds) for each in read_records(target)] == [("vole", 1)]
    assert {path.suffix for path in target.rglob("*.*")} == {".jsonl", ".md", ".svg"}
    assert "bark" not in (target / "tables/cases.md").read_text()
    (warning,) = capsys.readouterr().err.splitlines()
    assert "no undisturbed run of bark" in warning


def test_a_dirty_record_leaves_the_installed_folder_alone(tmp_path):
    source = save(tmp_path / "runs", [run(commit="0123456789ab-dirty")])
    with pytest.raises(SystemExit, match="cannot be kept"):
        results.install(source, save(tmp_path / "kept", [run()]), [])
    assert len(read_records(tmp_path / "kept")) == 1


def test_a_folder_is_finished_once_each_case_has_an_undisturbed_run(tmp_path):
    out = tmp_path / "runs"
    save(out, [])

    def appending(record):
        return ["sh", "-c", 'echo "$0" >>"$1"', json.dumps(record), str(out / FILE_NAME)]

    results.measure(appending(run(disturbed=True)), out)
    results.measure(appending(run(seconds=2)), out)
    results.measure(["false"], out)
    assert [record.seconds for record in read_records(out)] == [2]


def test_a_dirty_tree_is_refused(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    (tmp_path / "stray").touch()
    monkeypatch.setattr(paths, "CHECKOUT", tmp_path)
    with pytest.raises(SystemExit, match=r"(?s)clean tree.*stray"):
        results.clean_commit()


def test_it_is_said_where_a_peer_wins(tmp_path):
    records = [
        *(run("vole", 1, link, sent=10) for link in ("lan", "wifi")),
        *(run("bark", seconds, link, sent=30) for link, seconds in (("lan", 1), ("wifi", 3))),
        *(peer_run(seconds=2, link=link, sent=20) for link in ("lan", "wifi")),
    ]
    said = figure_words.where_peers_win(figure_words.read(save(tmp_path / "runs", records)))
    assert said.startswith("Against `bark`, theirs sends less and is faster on wifi links. Other")


def test_only_the_inside_of_a_block_is_rewritten(monkeypatch):
    monkeypatch.setitem(results_figures.BLOCKS, "toy", lambda _: "new")
    page = "before\n<!-- figures: toy -->\n{}<!-- end -->\nafter\n"
    assert results_figures.rewritten(page.format("old\n")) == page.format("\nnew\n\n")
    with pytest.raises(SystemExit, match="not closed"):
        results_figures.rewritten("<!-- figures: toy -->\nold\n")
