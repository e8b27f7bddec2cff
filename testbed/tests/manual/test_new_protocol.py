"""Follows docs/adding-a-protocol.md in a copy of the sources, and uses what that builds."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from command import Psi
from manual_pages import TOP, blocks

PAGE = "adding-a-protocol.md"
TABLES = ["core/protocols/table.c", "core/protocol/operation.c"]

pytestmark = pytest.mark.timeout(600)


def run(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def apply(diff, path):
    """The page's diffs have one line of context, and one new line."""
    lines = diff.splitlines(keepends=True)
    before = "".join(line[1:] for line in lines if line[0] != "+")
    text = path.read_text()
    assert text.count(before) == 1
    path.write_text(text.replace(before, "".join(line[1:] for line in lines)))


def build(tree, *targets):
    run("cmake", "--build", tree, "--parallel", os.environ.get("JOBS", "2"), "--target", *targets)


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    top = tmp_path_factory.mktemp("sources")
    for folder in ("accel", "cmake", "completions", "core", "examples", "scripts"):
        shutil.copytree(TOP / folder, top / folder)
    shutil.copy(TOP / "CMakeLists.txt", top)
    shutil.copytree(top / "examples/twoway", top / "core/protocols/twoway")
    for diff, table in zip(blocks(PAGE, "diff"), TABLES, strict=True):
        apply(diff, top / table)

    # With the flags and the place of build/gcc, the files that are unchanged come from the cache.
    tree = top / "build/gcc"
    tree.mkdir(parents=True)
    (top / "build/venv").symlink_to(TOP / "build/venv")
    known = (TOP / "build/gcc/options").read_text().replace(f"{TOP}/build/", f"{top}/build/")
    options = [line for line in known.splitlines() if line.startswith("-D")]
    run("cmake", "-S", top, "-B", tree, "-G", "Ninja", *options)
    build(tree, "psi", "core_protocols_test")
    return tree


def test_the_example_appears_everywhere(tree, tmp_path):
    psi = Psi(tree)
    assert "twoway" in psi.run("--complete", "local", "--protocol").result().decode().split()
    assert "mutual" in psi.run("query", "--help").result().decode()
    assert psi.bench("twoway", 9, 5)["correct"]
    run(sys.executable, "scripts/check_layers.py", cwd=tree.parents[1])
    assert "ok      empty_sets" in run(tree / "bin/core_protocols_test", "twoway")

    environment = os.environ | {"PSI_TEST_BUILDS": str(tree), "PYTHONPATH": str(TOP / "testbed")}
    tests = ["-p", "no:xdist", "core/tests/command/test_results.py", "-k", "twoway"]
    assert "1 passed" in run(sys.executable, "-m", "pytest", *tests, cwd=TOP, env=environment)

    def psilab(*words):
        out = tmp_path / words[0]
        run(
            sys.executable,
            "-m",
            "psilab",
            *words,
            "--programs",
            tree,
            "--out",
            out,
            env=environment,
        )
        records = [json.loads(line) for line in (out / "records.jsonl").read_text().splitlines()]
        assert {(r["protocol"], r["op"], r["correct"]) for r in records} == {
            ("twoway", "mutual", True)
        }
        assert "twoway" in (out / "report.html").read_text()

    (tmp_path / "new.toml").write_text('protocols = ["twoway"]\nsizes = [[9, 5]]\nrepeats = 1\n')
    psilab("run", tmp_path / "new.toml")
    psilab("backends", "--protocols", "twoway", "--backends", "portable", "--repeats", "1")


def test_both_parties_print_their_matches(tree):
    serve, query = (shlex.split(line)[1:] for line in blocks(PAGE, "console")[0].splitlines())
    address = serve[serve.index("--listen") + 1]
    serve = [word for word in serve if word not in ("--listen", address, "&")]
    sets = [(TOP / f"examples/{name}.txt").read_bytes().split() for name in ("server", "client")]
    with Psi(tree).listen(*serve, cwd=TOP) as server:
        query = [server.address if word == address else word for word in query]
        printed = Psi(tree).run(*query, cwd=TOP).result(), server.finish().result()
    assert printed[0].split() == [item for item in sets[1] if item in sets[0]] != []
    assert printed[1].split() == [item for item in sets[0] if item in sets[1]]

    with Psi(tree).listen(*serve, cwd=TOP) as server:
        unaware = ["query", "--set", "examples/client.txt", "--connect", server.address]
        Psi(tree).run(*unaware, cwd=TOP).assert_fails(1, "twoway has no operation intersect")


def test_an_incomplete_entry_is_a_clear_error(tree):
    source = tree.parents[1] / "core/protocols/twoway/twoway.c"
    whole = source.read_text()
    source.write_text(whole.replace(".memory = memory", ".memory = 0 ? memory : NULL"))
    try:
        build(tree, "psi")
        words = "operation mutual of protocol twoway needs a memory function"
        Psi(tree).run("protocols").assert_fails(2, words)
    finally:
        source.write_text(whole)
        build(tree, "psi")
