"""Which cases the plots join, and what they say about them."""

import pytest

from psilab.commands.report.plots import MOST_BARS, MOST_LINES, MOST_PANELS, plots_of
from psilab.report.plots.axis import log_axis
from psilab.report.results.cases import collect_results
from psilab.report.results.runs import read_runs
from psilab.report.units import SECONDS
from report_samples import good_run, matrix


def charts_of(records):
    return {chart.name: chart for chart in plots_of(collect_results(read_runs(records))) if chart}


def lines_of(chart):
    return {
        (panel.axis, entry): list(line.points)
        for panel in chart.panels
        for line in panel.lines
        for entry, style in chart.legend.items()
        if line.style == style
    }


def test_a_line_holds_one_setting():
    time = charts_of(matrix(backend=["armv8", "portable"], server_size=[0, 1000]))["time"]
    assert lines_of(time) == {
        ("Server set (items)", "bark · client back end armv8"): [0, 1000],
        ("Server set (items)", "bark · client back end portable"): [0, 1000],
    }


def test_a_line_follows_the_size_that_grows():
    sizes = [(8, 8), (16, 16), (32, 32), (1000, 1), (1000, 10)]
    time = charts_of([good_run(server_size=s, client_size=c) for s, c in sizes])["time"]
    assert lines_of(time) == {
        ("Server set (items)", "bark"): [8, 16, 32],
        ("Client set (items)", "bark"): [1, 10],
    }


def test_every_chart_names_back_ends_and_emulation():
    record = good_run(link="lte")
    record["client"]["machine"]["emulated"] = True
    for chart in charts_of([record]).values():
        for words in ("back end vaes", "back end armv8", "lte (emulated)", "(emulated aarch64)"):
            assert words in chart.caption


def test_a_back_end_that_both_parties_use_is_named_once():
    caption = charts_of([good_run(backend="vaes")])["phases"].caption
    assert "server desk · client pi · both on vaes" in caption


def test_links_stand_side_by_side():
    [(_, bars)] = charts_of([good_run(3), good_run(1, link="lan")])["links"].panels
    assert [(bar.parts, bar.mark) for bar in bars] == [
        ({"lan (real)": 1}, 0.5),
        ({"wifi (real)": 3}, 0.5),
    ]


def test_hundreds_of_cases_are_capped_and_say_so():
    charts = charts_of(matrix(client=list("abcdefgh"), threads=range(1, 16), server_size=[1, 9]))
    assert (len(charts["time"].panels), len(charts["time"].legend)) == (MOST_PANELS, MOST_LINES)
    assert "Shows 144 of 240 cases" in charts["time"].caption
    for chart in (charts["phases"], charts["links"]):
        bars = sum(len(bars) for _, bars in chart.panels)
        assert 0 < bars <= MOST_BARS
        assert f"Shows {bars} of 240 cases" in chart.caption


def test_axes_are_logarithmic_with_a_place_for_zero():
    sizes = log_axis([10_000, 0, 100, 1000], None)
    assert list(sizes.places.values()) == pytest.approx([0.05, 0.35, 0.65, 0.95])
    assert list(sizes.ticks.values()) == ["0", "100", "1,000", "10⁴"]
    ticks = log_axis([0.03, 0.4], SECONDS).ticks
    assert list(ticks.values()) == ["20 ms", "50 ms", "100 ms", "200 ms", "500 ms"]
