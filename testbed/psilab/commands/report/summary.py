"""The summary that ends a run, in 80 columns."""

from collections.abc import Sequence
from operator import attrgetter

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from psilab.intervals import Summary
from psilab.report.results.case_tables import how_measured
from psilab.report.results.cases import Result, collect_results, grouped, phases_of
from psilab.report.results.labels import (
    FIXED,
    SIZES,
    TIMED,
    Labels,
    case_labels,
    phrase,
    shared,
    without,
)
from psilab.report.results.problems import LONGEST_REASON, Problem, collect_problems, tally
from psilab.report.results.runs import Run
from psilab.report.text import clip
from psilab.report.units import BYTES, RATIO, SECONDS, TIMES
from psilab.report.views.file import Views
from psilab.report.views.tables import in_order
from psilab.report.writers.terminal import print_rows

from .peers import describe, pair_up


def print_summary(runs: Sequence[Run], console: Console, views: Views | None = None) -> None:
    """Prints time and traffic by phase, and then whatever failed, was skipped or was flagged."""
    results, problems = in_order(collect_results(runs), views or Views()), collect_problems(runs)
    # Everything is printed as Text, in which rich looks for neither markup nor emoji.
    place = attrgetter("server.device", "client.device", "link", "protocol", "options", "clock")
    places = grouped(results, lambda result: place(result.setting))
    for alike in places.values():
        _print_results(alike, console)
    _print_ratios(results, console)
    if results:
        console.print(Text(how_measured(results), "dim"))
    if results and (fixed := results[0].setting.fixed_options):
        console.print(Text(f"{FIXED}: {fixed}\n", "dim"))
    for (outcome, reason), cases in grouped(problems, lambda p: (p.outcome, p.reason)).items():
        _print_problems(outcome, reason, cases, console)
    console.print(Text(" · ".join(tally(runs, problems)), "bold"))


def _labels(result: Result) -> Labels:
    labels = case_labels(result.setting, result.sizes)
    sizes = f" {TIMES} ".join(labels[name] for name in SIZES)
    return {"Protocol": "", "Sizes": sizes} | without(labels, (*SIZES, FIXED))


def _figure(seconds: Summary, traffic: Summary | None, style: str = "") -> Text:
    below = BYTES.show(traffic.median) if traffic else ""
    below += f"\n{traffic.spread}" if traffic and traffic.spread else ""
    lines = Text(SECONDS.show(seconds.median)), Text(seconds.spread, "dim"), Text(below, "cyan")
    return Text("\n", style).join(lines)


def _print_ratios(results: Sequence[Result], console: Console) -> None:
    for pairs in grouped(pair_up(results), lambda p: (p.ours.sizes, p.ours.setting)).values():
        ours = pairs[0].ours
        place = phrase({name: _labels(ours)[name] for name in ("Sizes", "Link", TIMED)})
        console.print(Text(f"Time against {describe(ours, results)} · {place}", "bold"))
        for pair in pairs:
            ratio = RATIO.with_spread(pair.time_ratio)
            console.print(Text(f"{ratio:>20}  {_labels(pair.peer)['Protocol']}"))
        console.print()


def _print_results(results: Sequence[Result], console: Console) -> None:
    cases = [_labels(result) for result in results]
    common, phases = shared(cases), phases_of(results) if results[0].has_phases else ()

    rows = []
    for result, labels in zip(results, cases, strict=True):
        link = result.summary("link.seconds")
        lines = [
            Text(phrase(without(labels, common))),
            Text(result.notes, "dim"),
            Text(f"link time {SECONDS.with_spread(link)}" if result.link_ratio else "", "dim"),
        ]
        rows.append(
            [
                Text("\n").join(filter(None, lines)),
                Text(str(len(result.samples))),
                *(_figure(result.total("seconds", p), result.total("bytes", p)) for p in phases),
                _figure(result.total("seconds"), result.traffic, style="bold"),
            ]
        )
    console.print(Text(phrase(common), "bold"))
    print_rows([""], ["n", *phases, "total"], rows, console)


def _print_problems(
    outcome: str, reason: str, problems: Sequence[Problem], console: Console
) -> None:
    style = "bold red" if outcome == "failed" else "bold yellow"
    console.print(Text.assemble((outcome, style), ": ", clip(reason, LONGEST_REASON)))
    cases = [case_labels(problem.runs[0].setting, problem.runs[0].sizes) for problem in problems]
    common = shared(cases)
    lines = [phrase(without(common, [FIXED]))]
    for problem, labels in zip(problems, cases, strict=True):
        own = phrase(without(labels, common) | {"Repeat": problem.repeats})
        lines += [f"- {own}"] if own else []
    console.print(Padding(Text("\n".join(lines), "dim"), (0, 0, 1, 2), expand=False))
