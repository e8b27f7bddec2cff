"""Instruction counts: the real counters on tiny programs, and the comparison on stand-ins."""

import math
import subprocess
from dataclasses import replace

import pytest

from psilab.commands.regress import counts
from psilab.commands.regress.counters import HARDWARE, VALGRIND, Counter, qemu_counter
from psilab.commands.regress.findings import Verdict
from psilab.commands.regress.runs import Runs
from psilab.devices.launch import run_program
from psilab.devices.outcome import RunError
from psilab.plan.catalog import Psi
from stand_in_psi import stand_in

# One instruction, a thousand turns of two, and three to exit.
LOOP = """.globl _start
_start: mov x0, 1000
1:      subs x0, x0, 1
        b.ne 1b
        mov x0, 0
        mov x8, 93
        svc 0
"""


def count(counter, path):
    return counter.read(run_program([*counter.runner, path]).errors)


def test_the_plugin_counts_exactly(tmp_path):
    (tmp_path / "loop.s").write_text(LOOP)
    compiler = ["aarch64-linux-gnu-gcc", "-static", "-nostdlib", "-o", "loop", "loop.s"]
    subprocess.run(compiler, cwd=tmp_path, check=True)
    counter = qemu_counter("arm64", "qemu-aarch64", "cortex-a53", tmp_path)
    assert count(counter, tmp_path / "loop") == 2004


def test_valgrind_is_understood():
    assert 10_000 < count(VALGRIND, "true") < 10_000_000


def test_perf_is_understood():
    hybrid = "70,,cpu_core/instructions:u/,9,60.00,,\n5,,cpu_atom/instructions:u/,9,40.00,,\n"
    assert HARDWARE.read(["listening on 127.0.0.1:1", *hybrid.splitlines()]) == 75
    with pytest.raises(RunError, match="no count"):
        HARDWARE.read(["<not supported>,,instructions:u,0,100.00,,"])


@pytest.fixture
def counting(tmp_path, monkeypatch):
    """Each party of a stand-in says how many instructions it ran."""
    counter = Counter("a stand-in", ("sh", "-c", 'echo ran 1 >&2; exec "$@"', "sh"), r"ran (\d+)")
    monkeypatch.setattr(counts, "HARDWARE", replace(HARDWARE, runner=("no-such-perf",)))
    monkeypatch.setattr(counts, "VALGRIND", counter)

    def run(server, deadline=math.inf):
        def program(name, ran):
            before = f'case "$*" in *--listen*) echo ran {ran} ;; *) echo ran 499; esac >&2'
            return Psi(stand_in(tmp_path / name, protocols=["toy", "rsa"], before=before))

        programs = {"base": program("base", 499), "head": program("head", server)}
        counting = counts.Counting()
        counting.add_native(programs)
        counting.run(Runs(programs), deadline)
        return counting

    return run


@pytest.mark.parametrize(
    ("server", "verdict"),
    [(518, Verdict.UNCHANGED), (520, Verdict.REGRESSION), (478, Verdict.IMPROVEMENT)],
)
def test_both_parties_count_within_the_tolerance(counting, server, verdict):
    (result,) = counting(server).counts
    assert (result.samples["head"][0], result.verdict) == (server + 501, verdict)


def test_each_gap_has_its_reason(counting, tmp_path):
    result = counting(499, deadline=0)
    result.add_arm(counts.ARMS[0], {}, tmp_path)
    gaps = dict(result.gaps)
    assert gaps["hardware counters"] == "no-such-perf is not installed"
    assert "search for its key" in gaps["rsa"]
    assert gaps["a stand-in"].startswith("time ran out")
    assert gaps["arm64"] == "it needs two revisions to build"
