"""Measures the folders of results/ again, at the commit that is checked out.

The runs go into build/results/COMMIT, where the same command resumes them. Nothing is installed
until all have ended, as that makes the tree dirty.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from psilab import paths
from psilab.report.views.folder import FILE_NAME as VIEWS
from psilab.report.writers.folder import publish
from psilab.run.journal import FILE_NAME, read_records
from psilab.run.records import Record

PSILAB = (sys.executable, "-m", "psilab")
COMMIT = re.compile(r"[0-9a-f]{7,64}")
ABSOLUTE_PATH = re.compile(r"(?<![\w.})/])/[\w.-]+/[\w./-]*")


class Folder(NamedTuple):
    command: tuple[str, ...]
    package: str = ""
    """Of the peer that needs a Python."""
    plots: tuple[str, ...] = ()
    """Those that the docs show."""
    passes: Sequence[str] = ("",)
    """More flags for each run of the command, which resumes the one before."""


def experiment(name: str) -> tuple[str, ...]:
    return "run", str(paths.PACKAGE / f"experiments/{name}.toml")


def paper(name: str, *passes: str) -> Folder:
    """A single budget would go on one run of each large case, and leave none for intervals."""
    return Folder(("reproduce", name), passes=passes)


FOLDERS = {
    "link-speed": Folder(experiment("link-speed"), "spu", plots=("link-speed",)),
    "openmined": Folder(experiment("openmined"), "openmined-psi"),
    "apsi": Folder(experiment("apsi"), "apsi"),
    "paillier": Folder(experiment("paillier"), "phe"),
    "circuit": Folder(experiment("circuit")),
    "options": Folder(experiment("options")),
    "jobs": Folder(experiment("jobs"), "spu"),
    "prepared-query": Folder(experiment("prepared-query")),
    "advice-check": Folder(experiment("advice-check")),
    "backends": Folder(("backends",)),
    "kkrt16": paper(
        "kkrt16", "--full --budget=22m", "--budget=3m", "--full --only=table5 --budget=5m"
    ),
    "kiss17": paper("kiss17", "--full --budget=10m", "--budget=3m"),
    "cong21": paper("cong21", "--full --budget=28m"),
    "davidson17": paper("davidson17", "--only=table4 --budget=6m", "--budget=2m"),
}


def git(*words: str) -> str:
    return subprocess.check_output(["git", *words], cwd=paths.CHECKOUT, text=True).rstrip()


def clean_commit() -> str:
    if changes := git("status", "--porcelain"):
        sys.exit(f"Results come from a clean tree. Commit or remove these first:\n{changes}")
    return git("rev-parse", "--short=12", "HEAD")


def commits_of(record: Record) -> set[str]:
    """Of the builds of psi behind a timed run. A peer's run and a kernel's record have none."""
    if record.status != "ok" or not record.case or record.case.peer:
        return set()
    return {str(record.at(f"{role}.build.commit")) for role in ("server", "client")}


def faults(record: Record) -> Iterator[str]:
    """Why it does not belong in results/."""
    if record.disturbed:
        yield "it was disturbed"
    for commit in sorted(commits_of(record)):
        if not COMMIT.fullmatch(commit):
            yield f"its commit is {commit}"
    if record.peer or record.at("case.peer"):
        if record.status == "ok" and not record.at("peer.version"):
            yield "its peer has no version"
        if not {"client", "both"} & set(record.at("case.peer") or ()):
            yield "its peer has no command template"
    if path := ABSOLUTE_PATH.search(json.dumps(record.as_json())):
        yield f"it holds the path {path[0]}"


def python_with(package: str, pythons: Sequence[str]) -> str:
    ask = "import importlib.metadata, sys; importlib.metadata.version(sys.argv[1])"
    for python in filter(None, map(shutil.which, pythons)):
        asked = subprocess.run([python, "-I", "-c", ask, package], capture_output=True, check=False)
        if asked.returncode == 0:
            return python
    sys.exit(f"None of {', '.join(pythons)} has {package}; name one that does in PEER_PYTHONS")


def command_of(folder: Folder, pythons: Sequence[str]) -> list[str]:
    python = [f"--peer-python={python_with(folder.package, pythons)}"] if folder.package else []
    return [*PSILAB, *folder.command, *python]


def measure(command: Sequence[str], out: Path, passes: Sequence[str] = ("",)) -> None:
    """A finished folder is marked, so that a reproduction does not spend its budget again."""
    if (finished := out / "finished").exists():
        return
    for flags in passes:
        for file in out.rglob(FILE_NAME):  # psilab gives up on a case that was disturbed too often
            quiet = [each for each in read_records(file.parent) if not each.disturbed]
            write_records(file.parent, quiet)
        if subprocess.run([*command, *flags.split(), f"--out={out}"], check=False).returncode != 0:
            sys.exit(f"{out.name} is not complete; the same command goes on from here")
    records = read_records(out)
    latest = {record.case.key: record for record in records if record.case}
    if absent := {str(record.error) for record in latest.values() if is_absent_peer(record)}:
        sys.exit(f"{out.name} lacks a peer: {'; '.join(sorted(absent))}")
    if not always_disturbed(records):
        finished.touch()


def write_records(folder: Path, records: Sequence[Record]) -> None:
    publish(folder, {FILE_NAME: "".join(json.dumps(r.as_json()) + "\n" for r in records).encode()})


def always_disturbed(records: Sequence[Record]) -> list[Record]:
    """One record of each case that has no other kind of good run."""
    good = [(each.case.key, each) for each in records if each.case and each.status == "ok"]
    quiet = {key for key, record in good if not record.disturbed}
    return [record for key, record in dict(good).items() if key not in quiet]


def is_absent_peer(record: Record) -> bool:
    return record.status == "skipped" and bool(record.at("case.peer"))


def sift(source: Path, target: Path) -> list[str]:
    """Copies the undisturbed records, and returns the cases that have lost all their runs."""
    records = read_records(source)
    kept = [record for record in records if not record.disturbed and not is_absent_peer(record)]
    for record in kept:
        for fault in faults(record):
            sys.exit(f"{source / FILE_NAME} has a record that cannot be kept: {fault}")
    target.mkdir(parents=True, exist_ok=True)
    write_records(target, kept)
    return list(map(describe, always_disturbed(records)))


def describe(record: Record) -> str:
    assert record.case
    options = (f"{name}={value}" for name, value in record.case.options.items())
    sizes = f"{record.server_size:,} x {record.client_size:,}"
    return ", ".join([record.protocol, *options, sizes, record.case.backend, record.link.name])


def install(source: Path, target: Path, plots: Sequence[str]) -> None:
    """Replaces the target. Its tables and plots are made anew, from the records that it keeps."""
    with tempfile.TemporaryDirectory(dir=source.parent) as scratch:
        staged = Path(scratch, target.name)
        files = [path.relative_to(source) for path in source.rglob(FILE_NAME)]
        for folder in (file.parent for file in files):
            for case in sift(source / folder, staged / folder):
                print(f"{target.name / folder}: no undisturbed run of {case}", file=sys.stderr)
        if (source / VIEWS).exists():
            files.append(Path(shutil.copy(source / VIEWS, staged)).relative_to(staged))
        reported = subprocess.run([*PSILAB, "report", staged], stdout=subprocess.PIPE, check=False)
        files += [path.relative_to(staged) for path in staged.glob("tables/*.md")]
        files += [Path(f"plots/{name}.svg") for name in plots]
        if reported.returncode != 0 or not all((staged / file).exists() for file in files):
            sys.exit(
                f"What is left of {target.name} makes no full report; run again when it is quiet"
            )
        shutil.rmtree(target, ignore_errors=True)
        for file in files:
            (target / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(staged / file, target / file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="of folders (default: all)")
    parser.add_argument(
        "--peer-python", action="append", default=[], help="one that has peers; may be repeated"
    )
    arguments = parser.parse_args()
    for name in set(arguments.names) - FOLDERS.keys():
        parser.error(f"unknown folder {name}; choose from {', '.join(FOLDERS)}")
    runs, pythons = paths.BUILD / "results" / clean_commit(), arguments.peer_python
    commands = {
        name: command_of(FOLDERS[name], [*pythons, sys.executable])
        for name in arguments.names or FOLDERS
    }
    for name, command in commands.items():
        measure(command, runs / name, FOLDERS[name].passes)
    for name in commands:
        install(runs / name, paths.CHECKOUT / "results" / name, FOLDERS[name].plots)
        print(f"Installed results/{name}")


if __name__ == "__main__":
    main()
