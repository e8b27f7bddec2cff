"""Figures, verdicts and tables of a reproduction, from made-up records."""

import math
import re
import subprocess
from collections import Counter
from decimal import Decimal

import pytest

from psilab.commands.report.command import run as report_folder
from psilab.commands.reproduce.papers import load
from psilab.commands.reproduce.papers.kkrt16 import DATA, formulas, sections, traffic
from psilab.commands.reproduce.papers.kkrt16.benchmarks import (
    AS_PUBLISHED,
    BARK,
    DEFAULT,
    HYBRID,
    HYBRID_CASES,
    KEYWORD_SEARCH,
    NAIVE,
    PSSZ,
    SETTINGS,
)
from psilab.commands.reproduce.papers.kkrt16.formulas import MIB, SIZES
from psilab.commands.reproduce.papers.quantity import (
    EMPTY,
    Origin,
    Quantity,
    agrees,
    extrapolate,
    formula,
    published,
)
from psilab.commands.reproduce.papers.workload import Workload
from psilab.devices.device import ROLES
from psilab.intervals import exactly, summarise
from psilab.plan.case import DbBenchmark
from psilab.report.units import TIMES
from report_samples import HOSTILE, csv_rows, good_run, lost_run, measurements, save_records, twice

PAPER = load("kkrt16")
BASE_BYTES = 17_000


def mark(record, phone=False, **defaults):
    return record | {"paper": {"name": "kkrt16", "phone": phone, "defaults": defaults}}


def asked(workload):
    names = ("protocol", "server_size", "client_size", "link")
    return {name: getattr(workload, name) for name in names} | {"options": dict(workload.options)}


def as_published(variant, setting, n, slower=1, heavier=1, cpu="Xeon E5-2699 v3", **changed):
    """The run that the paper's authors would have recorded."""
    seconds = slower * DATA["table3"]["rows"][f"{setting} {variant.row}"][SIZES.index(n)] / 1000
    record = good_run(seconds, client="desk", **asked(variant.workload(n, setting)))
    record["bytes"] = BASE_BYTES + round(heavier * variant.formula(n).total)
    record["client"]["bytes_sent"] = round(heavier * variant.formula(n).matrix)
    for role in ROLES:
        record[role]["machine"]["cpu"] = cpu
    used = {"mask_bits": formulas.mask_bits(n, 3 if variant.item_bits else 1)}
    if variant != NAIVE:
        used |= {"bins": 1.2 * n, "stash": formulas.stash(n), "code_bits": formulas.code_bits(n)}
    if variant.item_bits:
        bits = formulas.effective_bits(n, min(used["mask_bits"], variant.item_bits))
        ots = math.ceil(bits / 8)
        used |= {"effective_bits": bits, "ots_per_bin": ots, "ots_per_stash_place": ots}
    return mark(record | {"parameters": used | changed})


def runs(sizes=SIZES, odd=None, **changes):
    """`changes` apply to the variant `odd`."""
    return [
        as_published(variant, setting, n, **(changes if variant == odd else {}))
        for variant in AS_PUBLISHED
        for setting in SETTINGS
        for n in sizes
    ]


def claims_of(records):
    return PAPER.claims(measurements(twice(records)))


def claim_of(records, words):
    (claim,) = (claim for claim in claims_of(records) if words in claim.text)
    return claim


def on(records, **machine):
    for record in records:
        for role in ROLES:
            record[role]["machine"] |= machine
    return records


def measured(value):
    return Quantity(exactly(value), Origin.MEASURED)


def test_arithmetic_keeps_the_less_firm_origin():
    assert (measured(6) / published(3)).origin is Origin.MEASURED
    assert (measured(6) + formula(1, "one")).origin is Origin.FORMULA
    assert "one" in (measured(6) + formula(1, "one")).note
    assert not measured(6) * EMPTY
    assert not measured(6) / measured(0)


def test_extrapolation_needs_two_runs_and_growth_and_says_so():
    guess = extrapolate({10: measured(100), 256: measured(3), 512: measured(5)}, 1024)
    assert (guess.value, guess.origin, str(guess)) == (9, Origin.EXTRAPOLATED, "≈9")
    assert "2⁸ and 2⁹" in guess.note
    assert extrapolate({1: measured(3), 2: measured(5), 4: measured(1)}, 4) == measured(1)
    assert not extrapolate({1: measured(3)}, 4)
    assert not extrapolate({1: measured(3), 2: measured(2)}, 4)


def test_an_extrapolation_carries_the_interval_of_its_runs():
    large = Quantity(summarise([4.5, 5, 5, 5, 5, 5.5]), Origin.MEASURED)
    guess = extrapolate({256: measured(3), 512: large}, 1024).summary
    assert (guess.low, guess.median, guess.high) == (7.5, 9, 10.5)


@pytest.mark.parametrize(
    ("printed", "ours", "agreed"),
    [("0.04", 0.0449, True), ("0.04", 0.046, False), ("100.00", 97.1, True), ("100", 104, False)],
)
def test_agreement_is_within_three_percent_or_the_rounding(printed, ours, agreed):
    assert agrees(published(Decimal(printed)), ours) is agreed


def test_a_workload_finds_only_its_own_runs():
    workload = Workload("gc", 4096, 256, {"filter": "bloom"}, link="wifi", phone=True)
    defaults = {"filter": "cuckoo", "batch": 1024}
    own = asked(workload) | {"options": {"filter": "bloom", "batch": 1024}}
    others = [{"options": defaults}, {"link": "lte"}, {"threads": 2}, {"prepared": 1, "updates": 0}]
    found = measurements(
        [
            *(mark(good_run(seconds, **own), True, **defaults) for seconds in (1, 2, 6)),
            mark(good_run(7, **own, client="tablet"), True, **defaults),
            mark(good_run(50, **own, client="desk"), False, **defaults),
            *(mark(good_run(60, **own | other), True, **defaults) for other in others),
        ]
    )
    assert found.phones == ["pi", "tablet"]
    assert [found.get(workload, "seconds", name).value for name in found.phones] == [2, 7]
    stored = Workload(**vars(workload) | {"db_benchmark": DbBenchmark(1, 0)})
    assert found.get(stored, "seconds").value == 60
    assert not found.get(stored, "seconds", "tablet")


def test_the_formulas_give_table_2():
    assert [formulas.code_bits(n) for n in SIZES] == DATA["table2"]["code_bits"]
    assert [formulas.mask_bits(n) for n in SIZES] == DATA["table2"]["mask_bits"]


def test_the_formulas_give_tables_1_and_5_but_for_the_papers_slips():
    nothing = measurements([])
    every = traffic.cells(nothing, *AS_PUBLISHED)
    assert [(cell.variant, cell.n) for cell in every if cell.is_misprinted] == [
        (NAIVE, 256),
        (PSSZ[64], 256),
    ]
    papers = (cell.paper for row in sections.table1(nothing).rows.values() for cell in row)
    assert [str(paper) for paper in papers if "slip" in paper.note] == ["0.54", "576", "0.76"]


def test_the_papers_own_figures_bear_out_its_claims():
    verdicts = Counter(claim.verdict for claim in claims_of(runs()))
    assert verdicts == {"holds": 6, "met under other conditions": 10, "not measured": 5}


def test_every_claim_that_can_be_met_can_be_missed():
    spoilt = {
        (claim.text, claim.verdict)
        for records in (runs(odd=BARK, slower=4, heavier=1.2), runs(odd=PSSZ[32], slower=2))
        for claim in claims_of(records)
    }
    opposite = {"holds": "does not hold", "met under other conditions": "falls short here"}
    claims = (claim for claim in claims_of(runs()) if claim.verdict in opposite)
    assert {(claim.text, opposite[claim.verdict]) for claim in claims} <= spoilt


def hybrid_verdicts(choose):
    """Of a hybrid that runs just as the protocol that it chooses did in the paper."""
    own = [as_published(choose(n, bits), "LAN", n) for n, bits in HYBRID_CASES]
    for record, (n, bits) in zip(own, HYBRID_CASES, strict=True):
        record["protocol"] = record["case"]["protocol"] = "bark"
        record["case"]["options"] = dict(HYBRID[bits].workload(n).options)
    return [claim.verdict for claim in claims_of([*runs(), *own]) if "hybrid" in claim.text]


def test_table_1_does_not_always_choose_the_better_oprf():
    def by_table_1(n, bits):
        return PSSZ[bits] if DATA["table1"][str(bits)]["ratio"][SIZES.index(n)] > 1 else BARK

    assert hybrid_verdicts(by_table_1) == ["holds", "does not hold", "too close to call"]
    assert hybrid_verdicts(lambda *_: BARK) == [
        "does not hold",
        "holds",
        "met under other conditions",
    ]
    assert hybrid_verdicts(lambda _, bits: PSSZ[bits])[2] == "falls short here"


@pytest.mark.parametrize(("rows", "verdict"), [(1, "holds"), (2, "does not hold")])
def test_keyword_search_is_judged_by_its_rows(rows, verdict):
    record = mark(good_run(1, client="desk", **asked(KEYWORD_SEARCH.workload(2**20))))
    record["parameters"] = {"bins": 1000, "code_bits": 440}
    record["client"]["bytes_sent"] = rows * 55_000
    assert claim_of([record], "Keyword search").verdict == verdict


def test_single_runs_decide_only_traffic():
    for claim in PAPER.claims(measurements(runs(odd=BARK, slower=9))):
        if claim.verdict != "not measured":
            timed = re.search("ast| take|slow", claim.text)
            assert claim.verdict == ("too noisy to tell" if timed else "holds"), claim.text


def test_disturbed_runs_decide_only_traffic_however_well_they_agree():
    records = [each | {"disturbed": each["protocol"] == "bark"} for each in runs([2**20])]
    assert claim_of(records, "2²⁰ items of 128 bits (WAN)").verdict == "too noisy to tell"
    assert claim_of(records, "Table 5 prints").verdict == "holds"


def test_three_scattered_runs_refute_no_speed_up():
    def lan(variant, *times):
        return [as_published(variant, "LAN", 2**20) | {"seconds": each} for each in times]

    records = [*lan(BARK, 0.882, 0.531, 0.255), *lan(PSSZ[128], 1.113, 1.435, 0.774)]
    claim = PAPER.claims(measurements(records))[0]
    assert (claim.verdict, claim.finding[:7]) == ("too noisy to tell", f"2.10{TIMES} (")


def test_no_runs_and_extrapolations_decide_nothing():
    assert {claim.verdict for claim in claims_of([])} == {"not measured"}
    largest = [claim for claim in claims_of(runs(SIZES[:-1])) if "2²⁴" in claim.text]
    assert {(claim.verdict, claim.finding[:17]) for claim in largest} == {
        ("not measured", "Only extrapolated")
    }


def test_a_time_on_another_cpu_names_it():
    claim = claim_of(on(runs(), cpu="Z80"), "3.8 s")
    assert claim.verdict == "met under other conditions"
    assert "Z80" in claim.finding


@pytest.mark.parametrize("other", [{"cpu": "Z80"}, {"cores": 64}])
def test_no_ratio_mixes_two_machines(other):
    words, n = "2.8\N{MULTIPLICATION SIGN}", 2**20
    first = runs([n], odd=BARK, slower=2)
    assert claim_of(first, words).verdict == "falls short here"
    resumed = [*first, *on([as_published(BARK, "LAN", n)], **other)]
    claim = claim_of(resumed, words)
    assert claim.verdict == "not measured"
    assert "new folder" in claim.finding
    assert claim_of(resumed, "Table 5 prints") == claim_of(first, "Table 5 prints")
    back = [*resumed, as_published(NAIVE, "LAN", 256)]
    assert claim_of(back, words) == claim_of(first, words)


def test_only_the_latest_build_gives_figures():
    old = runs([2**20])
    new = as_published(BARK, "LAN", 2**20, slower=2)
    for role in ROLES:
        new[role]["sha256"] = "cd" * 32
    found = measurements([*old, new])
    time = found.get(BARK.workload(2**20), "seconds").summary
    assert (time.median, time.runs) == (new["seconds"], 1)
    for field in ("seconds", "bytes"):
        earlier = found.get(PSSZ[128].workload(2**20), field)
        assert not earlier
        assert "another build" in earlier.note
    assert found.machines["Left out"].startswith("10 runs of an earlier build")


@pytest.mark.parametrize("role", ROLES)
def test_a_phones_times_come_from_its_latest_pair_of_machines(role):
    old, new = (Workload("gc", n, 1, link="wifi", phone=True) for n in (1, 2))
    records = [mark(good_run(**asked(workload)), True) for workload in (old, new)]
    records[1][role]["machine"]["cpu"] = "Z80"
    found = measurements([*records, as_published(BARK, "LAN", 256)])
    assert [bool(found.get(workload, "seconds", "pi")) for workload in (old, new)] == [False, True]
    assert found.get(old, "bytes", "pi")


def test_an_emulated_cpu_gives_bytes_and_no_times():
    emulated = on(runs(odd=BARK, slower=9), emulated=True)
    found = measurements(emulated)
    for row in list(sections.table3(found).rows.values())[: len(AS_PUBLISHED)]:
        assert all(not ours and "emulated CPU" in ours.note for _, ours in row)
    assert not any(cell.ours for row in sections.table4(found).rows.values() for cell in row)
    timed = [c for c in claims_of(emulated) if "fast" in c.text.lower() or " take" in c.text]
    assert {claim.verdict for claim in timed} == {"not measured"}
    assert claim_of(emulated, "Table 5 prints").verdict == "holds"
    assert claims_of([*runs(), *emulated]) == claims_of(runs())


def test_the_cell_where_pssz_needs_a_second_ot_decides_nothing():
    claim = claim_of(runs(), "PSSZ is the faster")
    assert claim.verdict == "met under other conditions"
    assert "two OTs a bin" in claim.finding
    noted = [
        (labels, n)
        for labels, row in sections.table3(measurements(runs())).rows.items()
        for n, cell in zip(SIZES, row, strict=True)
        if "two OTs" in cell.ours.note
    ]
    assert noted == [((setting, "PSSZ", "32"), 2**24) for setting in SETTINGS]


def test_that_cells_traffic_is_not_held_against_the_paper():
    claim = claim_of(
        [*runs(SIZES[:4]), as_published(PSSZ[32], "LAN", 2**24, heavier=1.39)], "prints"
    )
    assert claim.verdict == "holds"
    assert "PSSZ, 32 bits at 2²⁴ is left out" in claim.finding


def test_that_cell_is_extrapolated_with_two_ots():
    records = [as_published(PSSZ[32], "LAN", n) for n in SIZES[2:4]]
    for record in records:
        record["seconds"] = PSSZ[32].formula(record["server_size"]).total / 1e6
    n = 2**24
    sent = PSSZ[32].formula(n).total + 32 * (1.2 * n + formulas.stash(n))
    assert sections.seconds(measurements(records), PSSZ[32], "LAN")[n].value == pytest.approx(
        sent / 1e6
    )


def test_every_speed_up_on_the_lan_names_what_favours_pssz():
    against = [c for c in claims_of(runs()) if "PSSZ" in c.text and "fast" in c.text.lower()]
    assert len(against) == 8
    assert all(("lists of masks" in c.finding) == ("(WAN)" not in c.text) for c in against)
    assert any("list of masks" in difference for difference in PAPER.data["caveats"])


def test_parameters_do_not_pass_for_measurements():
    found = measurements(runs())
    for table in (sections.table1(found), sections.table2(found)):
        kinds = {cell.ours.origin for row in table.rows.values() for cell in row if cell.ours}
        assert kinds == {Origin.FORMULA}


def test_a_difference_in_traffic_is_put_down_to_its_cause():
    n = 2**20
    record = as_published(BARK, "LAN", n, stash=4)
    record["bytes"] += 10 * n + 56 + 1000
    (row,) = traffic.differences(measurements([record])).records
    assert (row["OT matrix"], row["Masks"], row["Rest"]) == (56, 10 * n, 1000)
    steps = ("Printed", "Rounding or slip", "OT matrix", "Masks", "Compression", "Rest")
    assert sum(row[step] for step in steps) == row["psilab"] == record["bytes"] - BASE_BYTES
    assert row["Printed"] == round(127.2 * MIB)


def test_psilab_report_rebuilds_a_reproduction(tmp_path, capsys):
    skipped = lost_run("skipped", f"no memory {HOSTILE}", **asked(DEFAULT.workload(256)))
    records = [
        as_published(BARK, "LAN", 256, cpu="Z80"),
        *on(runs(SIZES[2:4], odd=BARK, slower=0.5), cpu=f"Cortex-A72 {HOSTILE}"),
        *on(
            twice([as_published(BARK, "LAN", 2**20, slower=0.5)], 0.01), cpu=f"Cortex-A72 {HOSTILE}"
        ),
        mark(skipped),
    ]
    assert report_folder([save_records(tmp_path, records)]) == 0
    printed = capsys.readouterr().out
    assert "holds" in printed
    assert "no memory" in printed
    assert "give --out a new folder" in " ".join(printed.split())
    assert "\x1b[2J" not in printed

    rows = csv_rows((tmp_path / "tables/table3.csv").read_text())
    bark = [row for row in rows if (row["Setting"], row["Protocol"]) == ("LAN", BARK.label)]
    kinds = ["empty", "empty", "measured", "measured", "extrapolated"]
    assert [row["psilab kind"] for row in bark] == kinds
    assert [bark[3][name] for name in ("Paper", "psilab", "Ratio")] == ["3780", "1890", "0.5"]
    assert [row["psilab runs"] for row in bark[2:4]] == ["1", "3"]
    assert bark[2]["psilab 95% low"] == bark[2]["Ratio 95% high"] == ""
    ends = [
        float(bark[3][f"{name} 95% {end}"])
        for name in ("psilab", "Ratio")
        for end in ("low", "high")
    ]
    assert ends == pytest.approx([1843.6, 1937.5, 0.4877, 0.5126], rel=1e-3)

    page, markdown = ((tmp_path / name).read_text() for name in ("report.html", "tables/table3.md"))
    assert "<script" not in page
    for text in (page, markdown):
        for words in ("E5-2699 v3 at 2.30", "Cortex-A72", "Extrapolated: from", "Skipped: ", "≈"):
            assert words in text
        assert "the times of 1 case that ran earlier on Z80" in text
    assert f"0.50{TIMES} ±2.6%" in markdown
    assert "1,890 ±2.6%" in markdown
    assert "194 (1 run)" in markdown
    assert "U+201" not in (tmp_path / "tables/claims.tex").read_text()
    plots = sorted(path.name for path in (tmp_path / "plots").glob("*.svg"))
    assert plots == ["speed-up.svg", "time.svg", "traffic.svg"]
    latex = ["pdflatex", "-halt-on-error", "-draftmode", "table1.tex"]
    subprocess.run(latex, cwd=tmp_path / "tables", check=True, capture_output=True)
