"""Instruction counts: the real counters on tiny programs, and the comparison on stand-ins."""

import re
import subprocess

import pytest

from psilab import paths
from psilab.commands.regress import counting, outputs
from psilab.commands.regress.acceptance import accept
from psilab.commands.regress.comparison import Comparison
from psilab.commands.regress.counters import OUTSIDE, SEARCH, WHOLE, Callgrind, Counter, Qemu
from psilab.commands.regress.counts import Count
from psilab.commands.regress.findings import Status, Verdict
from psilab.commands.regress.runs import Runs
from psilab.commands.regress.suite import Case
from psilab.devices.launch import ProcessGroup
from psilab.plan.catalog import Psi
from stand_in_psi import stand_in

# Five instructions, and a search of 2,002 that lasts for one more, until the next phase begins.
LOOP = """.globl _start
_start: bl psi_rsa_key_new_vartime
        bl psi_enter
        mov x0, 0
        mov x8, 93
        svc 0
.type psi_rsa_key_new_vartime, %function
psi_rsa_key_new_vartime:
        mov x0, 1000
1:      subs x0, x0, 1
        b.ne 1b
        ret
.size psi_rsa_key_new_vartime, . - psi_rsa_key_new_vartime
.type psi_enter, %function
psi_enter: ret
.size psi_enter, . - psi_enter
"""
MILLION = 10**6
USUAL = {"base": 400 * MILLION, "setup": 200_000, "online": 40 * MILLION}


def test_the_plugin_counts_exactly(tmp_path):
    if b"-plugin" not in subprocess.check_output(["qemu-aarch64", "-h"]):
        pytest.skip("this qemu-user was built without plugins")
    (tmp_path / "loop.s").write_text(LOOP)
    compiler = ["aarch64-linux-gnu-gcc", "-static", "-nostdlib", "-o", "loop", "loop.s"]
    subprocess.run(compiler, cwd=tmp_path, check=True)
    counter = Qemu("arm64", "qemu-aarch64", "cortex-a53", tmp_path)
    with ProcessGroup() as group:
        loop = group.start("", [*counter.runner, tmp_path / "loop"])
        group.wait()
        assert counter.read(loop) == {WHOLE: 5, SEARCH: 2003}


def test_valgrind_tells_the_phases_of_psi_and_leaves_out_the_search(tmp_path):
    counter = Callgrind(tmp_path)
    psi = Psi(paths.BUILD / "gcc/bin/psi", counter.runner)
    psi.protocols = Psi(psi.path).protocols
    record = counter.count(psi, Case("rsa", "auto", (8, 1)))
    phases = record.at("phase_instructions")
    assert set(phases) == {"base", "setup", "online", OUTSIDE}
    # Eight signatures are setup and one is online. The luckiest search would cost eight more.
    assert phases["setup"] > 2 * phases["online"] > 0
    assert phases["base"] < phases["setup"]
    assert sum(phases.values()) == sum(record.at("instructions").values())


def counted(case="bark", **head):
    samples = {"base": [USUAL], "head": [USUAL | head]}
    return Count("a stand-in", Case(case, "auto", (8, 8)), samples)


def summary(*counts, fail_on="exact"):
    result = Comparison({"base": "a", "head": "b"}, fail_on)
    result.counting.counts += counts
    changed = [f for f in result.counting.findings if f.verdict != Verdict.UNCHANGED]
    result.findings, result.trailers = accept(changed, "")
    return result.status, outputs.to_summary(result).splitlines()


@pytest.mark.parametrize("fail_on", ["exact", "all"])
def test_three_percent_in_one_phase_fail_either_gate_and_lead_the_summary(fail_on):
    status, lines = summary(counted(online=41_200_000), fail_on=fail_on)
    assert (status, lines[0]) == (Status.REGRESSED, "### psilab: Regression")
    assert lines[2] == (
        "- regression: bark 8x8: online phase, instructions 40,000,000 → 41,200,000 "
        "(+3.0%, and +0.3% in all), by a stand-in"
    )
    assert "Accept-Regression: bark+5% REASON" in lines


@pytest.mark.parametrize("head", [{"online": 40_800_000}, {"setup": 290_000}])
def test_two_percent_or_some_polling_pass(head):
    status, lines = summary(counted(**head))
    assert (status, lines[0]) == (Status.PASSED, "### psilab: No regression")


def test_the_whole_run_counts_if_no_phase_explains_it():
    count = counted(base=408 * MILLION, online=40_800_000, setup=290_000)
    (risen,) = (f for f in count.findings if f.verdict == Verdict.REGRESSION)
    assert risen.detail.startswith(WHOLE)


def test_the_summary_has_a_line_for_every_regression():
    _, lines = summary(*(counted(name, online=50 * MILLION) for name in "abcdefg"))
    assert sum(line.startswith("- regression") for line in lines) == 7


@pytest.mark.parametrize(
    ("named", "verdict"),
    [
        ("bark+5% why", Verdict.ACCEPTED),
        ("bark+2.9% why", Verdict.REGRESSION),
        ("gc+5% why", Verdict.REGRESSION),
        ("bark+5%\nwhy", Verdict.REGRESSION),
    ],
)
def test_a_trailer_allows_one_protocol_so_much(named, verdict):
    risen = [f for f in counted(online=41_200_000).findings if f.rise]
    (finding,), wanted = accept(risen, f"Accept-Regression: {named}")
    assert (finding.verdict, bool(wanted)) == (verdict, verdict == Verdict.REGRESSION)


class Told(Counter):
    """Each party of a stand-in says how many instructions it ran."""

    name, runner = "a stand-in", ()

    def read(self, party):
        said = re.findall(r"ran (\w+) (\d+)", " ".join(party.outcome.errors))
        return {phase: int(count) for phase, count in said}


@pytest.fixture
def count(tmp_path, monkeypatch):
    monkeypatch.setattr(counting, "Callgrind", lambda _: Told())

    def run(base, head, protocol="toy", **how):
        programs = {
            side: Psi(stand_in(tmp_path / side, protocols=[protocol], before=f"({says}) >&2"))
            for side, says in {"base": base, "head": head}.items()
        }
        result = Comparison({"base": "a", "head": "b"}, "exact")
        result.counting.add_native(programs, tmp_path)
        result.counting.run(Runs(programs), **how)
        result.findings = [f for f in result.counting.findings if f.verdict != Verdict.UNCHANGED]
        return result

    return run


def test_both_parties_count_but_not_their_search(count):
    says = "echo ran base 5000000 ran search {}"
    result = count(says.format(1), says.format(10**9), "rsa")
    assert result.counting.counts[0].samples["head"] == [{"base": 10 * MILLION}]


def test_one_unlucky_count_is_outvoted(count, tmp_path):
    usual, mark = "echo ran base 5000000", tmp_path / "mark"
    result = count(usual, f"[ -e {mark} ] && {usual} || {{ >{mark}; echo ran base 6000000; }}")
    assert [s["base"] // MILLION for s in result.counting.counts[0].samples["head"]] == [11, 10, 10]
    assert result.status == Status.PASSED


@pytest.mark.parametrize(
    ("how", "cause"), [({"seconds": 0}, "time ran out"), ({"protocol": "rsa"}, "its symbols")]
)
def test_a_missing_count_heads_the_summary_and_does_not_pass(count, how, cause):
    result = count("echo ran base 1", "echo ran base 1", **how)
    heading, _, first, *_ = outputs.to_summary(result).splitlines()
    assert heading == "### psilab: Could not tell; instruction counts are missing"
    assert cause in first
    assert result.status == Status.UNDECIDED


def test_no_valgrind_is_no_pass_but_arm_is_optional(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = counting.Counting()
    result.add_native({}, tmp_path)
    result.add_arm(counting.ARMS[0], {}, tmp_path, tmp_path)
    (finding,) = result.findings
    assert (finding.verdict, finding.exact) == (Verdict.UNDECIDED, True)
    assert "valgrind is not installed" in finding.detail
    assert result.gaps == [("arm64", "it needs two revisions to build")]
