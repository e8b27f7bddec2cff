"""The reproduction of Kiss et al., on made-up records, and its byte counts on real ones."""

import json
import subprocess

import pytest

from psilab.commands.reproduce.papers.claims import Verdict
from psilab.commands.reproduce.papers.evidence import Evidence
from psilab.commands.reproduce.papers.figure import Kind, agrees
from psilab.commands.reproduce.papers.kiss17 import PAPER, accounts, published, variants
from psilab.commands.reproduce.papers.kiss17.published import KIB, Cell, Cost, tabled
from psilab.commands.reproduce.papers.kiss17.readings import Readings
from psilab.commands.reproduce.papers.kiss17.variants import (
    DH,
    ECC,
    GC,
    HIGH,
    LOW,
    NR,
    RSA,
    SERVER_SIZE,
)
from psilab.paths import BUILD
from report_samples import good_run

DEFAULTS = {"fpr": LOW}
QUICK = [trial.point for trial in PAPER.trials if not trial.full and not trial.point.phone]
PHONE = [trial.point for trial in PAPER.trials if not trial.full and trial.point.phone]


def variant_of(point):
    return next(
        each
        for each in variants.ALL
        if each.protocol == point.protocol and each.options.items() <= dict(point.options).items()
    )


def asked(point):
    """What marks a record as this point's."""
    record = good_run(
        protocol=point.protocol,
        options=DEFAULTS | dict(point.options),
        server_size=point.server_size,
        client_size=point.client_size,
        client="phone" if point.phone else "desk",
        link=point.link,
        **(point.lifetime._asdict() if point.lifetime else {}),
    )
    return record | {"paper": {"name": "kiss17", "phone": point.phone, "defaults": DEFAULTS}}


def as_published(point, change=lambda variant, point, record: None):
    """A run that costs what the paper's tables and formulas say."""
    variant, rate = variant_of(point), dict(point.options).get("fpr", LOW)
    like = variant if variant in variants.PAPERS else GC
    times = published.DATA["table4" if point.phone else "table3"][like.name]
    base, encryption, building, _, online, update, _ = (float(ms) / 1000 for ms in times)
    slots, updates = point.lifetime or (point.client_size, 0)
    share, filter_size = (
        point.server_size / SERVER_SIZE,
        published.filter_bytes(point.server_size, rate),
    )
    phases = {
        "base": (base * slots / 1024, published.base_bytes(like, slots)),
        "setup": (1, filter_size if like.sends_filter else 256 * point.server_size),
        "online": (online * point.client_size, published.online_bytes(like, point.client_size)),
        "update": (update * updates, 16 * updates),
    }
    record = asked(point) | {"service": {"added": updates}}
    record["phases"] = {name: {"seconds": s, "bytes": b} for name, (s, b) in phases.items()}
    steps = {"encryption": encryption * share, "filter": building * share, "transfer": 0}
    record["server"]["setup_seconds"] = steps
    record["client"]["setup_seconds"] = steps | {"encryption": 0, "storage": 0}
    record["client"]["storage_bytes"] = slots * published.slot_bytes(like) + filter_size
    change(variant, point, record)
    return record


def verdict(records, words):
    (claim,) = (claim for claim in PAPER.claims(Evidence(records)) if words in claim.text)
    return claim


def grid(records, name):
    return next(each for each in PAPER.exhibits(Evidence(records)) if each.name == name)


def inflating(target, path, factor):
    """Multiplies a field of one variant's records by a function of the point."""

    def change(variant, point, record):
        *parents, name = path.split(".")
        for parent in parents:
            record = record[parent]
        record[name] *= factor(point) if variant == target else 1

    return change


@pytest.mark.parametrize(
    ("words", "target", "path", "factor"),
    [
        ("fastest base", ECC, "phases.base.seconds", lambda p: 100),
        ("slowest base", NR, "phases.base.seconds", lambda p: 100),
        ("fastest setup", GC, "server.setup_seconds.encryption", lambda p: 1e5),
        ("On a PC", GC, "phases.online.seconds", lambda p: 2),
        ("items prepared for", GC, "phases.base.seconds", lambda p: p.client_size),
        ("Encryption grows", RSA, "server.setup_seconds.encryption", lambda p: p.server_size),
        ("filter's time", GC, "server.setup_seconds.filter", lambda p: 1 / p.server_size),
        ("with the client's set", DH, "phases.online.seconds", lambda p: p.client_size),
        ("takes 1.8 MiB", GC, "phases.setup.bytes", lambda p: 1.05),
        ("0.5 KiB online", GC, "phases.online.bytes", lambda p: 0.5),
        ("no new filter", GC, "phases.update.bytes", lambda p: 1e5),
    ],
)
def test_a_claim_can_come_out_either_way(words, target, path, factor):
    points = [p for p in QUICK if variant_of(p) in variants.PAPERS]
    assert verdict(list(map(as_published, points)), words).verdict is Verdict.HOLDS
    spoiled = [as_published(point, inflating(target, path, factor)) for point in points]
    assert verdict(spoiled, words).verdict is Verdict.FAILS


@pytest.mark.parametrize(
    ("words", "target", "path", "factor"),
    [
        ("ECC-DH-PSI's.", GC, "phases.online.seconds", lambda p: 2),
        ("0.15 ms", NR, "phases.update.seconds", lambda p: 2),
        ("64 items", NR, "phases.online.seconds", lambda p: 2),
        ("malicious", NR, "seconds", lambda p: len(p.options) ** 2),
        ("On a phone", DH, "phases.online.seconds", lambda p: 3),
    ],
)
def test_a_claim_under_other_conditions_says_whether_it_is_met(words, target, path, factor):
    for outcome, scale in (("meets", lambda p: 1), ("misses", factor)):
        records = [as_published(p, inflating(target, path, scale)) for p in QUICK + PHONE]
        claim = verdict(records, words)
        assert claim.verdict is Verdict.DIFFERENT
        assert f"That {outcome} the claim" in claim.finding


def test_an_extrapolation_decides_nothing():
    tabled_runs = [each.database(SERVER_SIZE, LOW) for each in variants.PAPERS]
    assert verdict(list(map(as_published, QUICK)), "the most").verdict is Verdict.NOT_MEASURED
    assert verdict(list(map(as_published, tabled_runs)), "the most").verdict is Verdict.HOLDS
    heavy = inflating(NR, "phases.base.bytes", lambda p: 100)
    assert (
        verdict([as_published(p, heavy) for p in tabled_runs], "the most").verdict is Verdict.FAILS
    )


def test_scattered_repeats_refute_no_scaling():
    points = [each.query(size) for each in variants.PAPERS for size in (1, 64, 1024)]
    quick = inflating(DH, "phases.online.seconds", lambda p: 0.2)
    records = [*map(as_published, points), as_published(DH.query(64), quick)]
    assert "differ too much" in verdict(records, "with the client's set").finding


def test_cells_of_sizes_that_did_not_run_are_marked():
    table = grid(list(map(as_published, QUICK)), "table3")
    for variant, row in zip(variants.PAPERS, table.rows, strict=False):
        theirs, ours = row.cells[1]
        assert ours.value == pytest.approx(theirs.value)
        assert ours.kind is (Kind.MEASURED if variant == GC else Kind.EXTRAPOLATED)
        assert ("from the run with" in ours.note) == (variant != GC)
        assert ("a server's set of 2¹⁰" in row.cells[0].ours.note) == (variant != GC)


def test_traffic_from_a_smaller_server_says_so():
    table = grid(list(map(as_published, QUICK)), "table5")
    for variant, row in zip(variants.ALL, table.rows, strict=True):
        for cell, (_, ours) in zip(published.SIZES, row.cells, strict=True):
            smaller = not variant.symmetric and cell.cost is not Cost.SETUP
            assert ("a server's set of 2¹⁰" in ours.note) == smaller


def test_the_slides_measured_a_setup_time_only_on_the_pc():
    kinds = {
        each.name: {(row.cells[2].paper.kind, row.cells[3].paper.kind) for row in each.rows[:4]}
        for each in PAPER.exhibits(Evidence([]))
        if each.name.startswith(("malware", "messaging"))
    }
    assert kinds == {
        "malware": {(Kind.PUBLISHED, Kind.PUBLISHED)},
        "malware-phone": {(Kind.EXTRAPOLATED, Kind.PUBLISHED)},
        "messaging": {(Kind.EXTRAPOLATED, Kind.EXTRAPOLATED)},
        "messaging-phone": {(Kind.EXTRAPOLATED, Kind.EXTRAPOLATED)},
    }


def test_an_emulated_server_gives_the_same_bytes_and_no_times():
    def emulate(variant, point, record):
        record["server"]["machine"]["emulated"] = True

    points = [*QUICK, RSA.database(SERVER_SIZE, LOW)]
    emulated = [as_published(point, emulate) for point in points]
    assert grid(emulated, "table5") == grid(list(map(as_published, points)), "table5")
    cells = [cell.ours for row in grid(emulated, "table3").rows for cell in row.cells]
    assert not any(cells)
    assert all("emulated CPU" in cell.note for cell in cells)
    for words in ("fastest base", "Encryption grows"):
        claim = verdict(emulated, words)
        assert claim.verdict is Verdict.NOT_MEASURED
        assert "emulated CPU" in claim.finding


def test_the_default_run_fills_every_table_but_the_phones_and_fits_its_time():
    exhibits = {
        each.name: each for each in PAPER.exhibits(Evidence(list(map(as_published, QUICK))))
    }
    for name in ("table3", "table3-per-item", "table5", "malware", "messaging"):
        assert all(cell.ours for row in exhibits[name].rows for cell in row.cells), name
    quick = (trial for trial in PAPER.trials if trial.point in QUICK)
    assert sum(trial.seconds * trial.repeats for trial in quick) < 200


@pytest.mark.parametrize("name", ["table3", "table5", "malware", "messaging"])
def test_only_one_table_runs_all_that_it_needs(name):
    points = [t.point for t in PAPER.trials if name in t.tables and t.point in QUICK]
    table = grid(list(map(as_published, points)), name)
    assert all(cell.ours for row in table.rows for cell in row.cells)


def test_only_a_real_device_fills_the_phone_tables():
    def filled(records):
        names = ("table4", "malware-phone", "messaging-phone")
        tables = (each for each in PAPER.exhibits(Evidence(records)) if each.name in names)
        return {bool(cell.ours) for each in tables for row in each.rows for cell in row.cells}

    def emulate(variant, point, record):
        record["client"]["machine"]["emulated"] = True

    assert filled(list(map(as_published, QUICK))) == {False}
    assert filled(list(map(as_published, PHONE))) == {True}
    emulated = [as_published(point, emulate) for point in PHONE]
    assert filled(emulated) == {False}
    assert verdict(emulated, "On a phone").verdict is Verdict.NOT_MEASURED


def test_no_records_give_no_verdict():
    assert {claim.verdict for claim in PAPER.claims(Evidence([]))} == {Verdict.NOT_MEASURED}
    assert not any(cell.ours for row in grid([], "table5").rows for cell in row.cells)


def test_the_formulas_give_the_papers_figures_and_its_slips():
    for rate in (HIGH, LOW):
        size = published.filter_bytes(SERVER_SIZE, rate) / KIB
        assert agrees(tabled("table5", GC, Cell(Cost.SETUP, rate)), size, 0)
    assert round(published.base_bytes(NR, 64) / KIB) == 680
    assert round(published.base_bytes(NR, 1024) / KIB) == 8390
    assert round(published.storage_bytes(NR, SERVER_SIZE, HIGH) / KIB) == 3904
    updates = (published.update_bytes(RSA, SERVER_SIZE, rate) / KIB for rate in (HIGH, LOW))
    assert [round(size, 3) for size in updates] == [0.029, 0.093]


def measured(point, scratch):
    """Without the link, which changes no byte."""
    flags = dict(point.options) | point.lifetime._asdict() | {"scratch": scratch}
    flags |= {"server-size": point.server_size, "client-size": point.client_size}
    words = [f"--{name}={value}" for name, value in flags.items()]
    command = [BUILD / "gcc/bin/psi", "bench", "--json", f"--protocol={point.protocol}", *words]
    real = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    record = asked(point) | {"phases": real["phases"]}
    record["client"]["storage_bytes"] = real["client"]["storage_bytes"]
    return record


def test_the_programs_bytes_are_accounted_for(tmp_path):
    points = [each.database(variants.SMALL_SERVER, LOW) for each in (RSA, DH, ECC, NR)]
    records = [measured(point, tmp_path) for point in (*points, GC.database(SERVER_SIZE, LOW))]

    def unexplained():
        found = list(accounts.accounts(Readings(Evidence(records))))
        assert {account.variant.name for account in found} == {v.name for v in variants.PAPERS}
        for account in found:
            assert account.theirs + sum(account.items.values()) == round(account.ours.value)
        return [each.cell.cost for each in found if accounts.UNEXPLAINED in each.items]

    assert unexplained() == []
    records[-1]["phases"]["online"]["bytes"] += 100
    records[-1]["client"]["storage_bytes"] += 100_000
    assert unexplained()[-2:] == [Cost.ONLINE, Cost.STORAGE]
