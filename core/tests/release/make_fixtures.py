"""Stores and records as a release writes them. Every key in them is for these tests alone.

PYTHONPATH=core/tests/command python make_fixtures.py BUILD_FOLDER PSILAB_COMMAND ARCHIVE.tar.xz
"""

import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import history
from command import Psi, assert_intersects
from service import Client, Database, numbered
from sets import write_items

EXPERIMENT = """
protocols = ["bark", "oprf"]
sizes = [[256, 16], [1024, 16]]
links = ["loopback", "lan"]
repeats = 2
"""


def make_stores(psi, folder, case):
    folder.mkdir()
    db = case.database(psi, folder)
    db.build(case.first_items, "--protocol", *case.options.split())
    client = Client(db)
    with db.serve("--budget", history.BUDGET):
        client.try_prepare(history.SLOTS).result()
        db.add([history.ADDED])
        db.remove([history.REMOVED])
        assert client.try_query([history.KEPT]).result() == db.among([history.KEPT])
    db.add([history.ADDED_LATER])


def make_table_database(psi, folder):
    rows = ["home,work", "Ann@example.com,ann@example.org", "bo@example.com,bo@example.org"]
    Database(psi, folder / "two-emails").build(rows, *history.EMAIL_COLUMNS)


def make_paillier_state(psi, folder, scratch):
    sets = write_items(scratch, numbered(0, 3), history.PAILLIER_CLIENT)
    assert_intersects(psi, psi, sets, ["--protocol", "paillier"], ["--state", folder / "paillier"])


def make_stats(psi, folder, scratch):
    def stats(name):
        return ["--stats", folder / f"{name}.json"]

    folder.mkdir()
    sets = write_items(scratch, numbered(0, 100), numbered(95, 105))
    psi.local(sets, "--profile", *stats("local")).result()
    assert_intersects(psi, psi, sets, stats("serve"), stats("query"))
    sizes = ["--server-size", 100, "--client-size", 10]
    psi.run("bench", *sizes, "--link", "lan", *stats("bench")).result()
    psi.run("bench", *sizes, "--protocol", "gc", "--updates", 2, *stats("bench-db")).result()
    db = Database(psi, scratch / "db")
    db.build(numbered(0, 100))
    with db.serve():
        Client(db).try_prepare(10, *stats("prepare")).result()


def make_results(psilab, build, folder, scratch):
    (scratch / "small.toml").write_text(EXPERIMENT)
    command = [psilab, "run", "small.toml", "--programs", build, "--out", "results"]
    subprocess.run(command, cwd=scratch, check=True)
    folder.mkdir()
    (scratch / "results/records.jsonl").rename(folder / "records.jsonl")


def main():
    build, psilab, archive = (Path(argument).absolute() for argument in sys.argv[1:])
    psi = Psi(build)
    with TemporaryDirectory() as name, tarfile.open(archive, "w:xz") as tar:
        scratch = Path(name)
        folder = scratch / "fixtures"
        folder.mkdir()
        for label, case in history.CASES.items():
            make_stores(psi, folder / label, case)
        make_table_database(psi, folder)
        make_paillier_state(psi, folder, scratch)
        make_stats(psi, folder / "stats", scratch)
        make_results(psilab, build, folder / "results", scratch)
        for path in sorted(folder.iterdir()):
            tar.add(path, path.name)


if __name__ == "__main__":
    main()
