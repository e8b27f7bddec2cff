"""The advice and its check, on a terminal and as JSON."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from psilab.devices.device import ROLES
from psilab.devices.link import Link
from psilab.plan.peer import INTERSECT
from psilab.report.results.cases import grouped
from psilab.report.results.runs import USUAL_SECURITY_BITS
from psilab.report.units import BYTES, RATIO, SECONDS
from psilab.report.writers.terminal import print_rows
from psilab.terminal import plain, say, stdout

from .check import TOLERANCE, Outcome
from .ranking import Advice, Candidate, Forecast


def _cells(forecast: Forecast) -> list[str]:
    seconds = forecast.seconds
    time = SECONDS.with_spread(seconds) if seconds else "not timed"
    mark = " *" if forecast.extrapolated else "  "
    return [time + mark, BYTES.show(forecast.traffic), f"{forecast.rounds:,}"]


def _memory(forecast: Forecast, role: str) -> str:
    """A server that only reads its database holds nothing that grows with it."""
    return BYTES.show(needed) if (needed := forecast.memory(role)) else "on disk"


def _print_table(title: str, more: Sequence[str], rows: Iterable[Iterable[str]]) -> None:
    say(stdout, title, "bold")
    headers = ["predicted time  ", "traffic", "rounds", *more]
    print_rows(["protocol"], headers, (map(plain, row) for row in rows), stdout)


def _alike(
    candidates: Iterable[Candidate], key: Callable[[Candidate], str]
) -> Iterator[tuple[str, str]]:
    """Each text that is not empty, with the names of those that it holds for."""
    for text, alike in grouped(candidates, key).items():
        if text:
            yield text, ", ".join(each.name for each in alike)


def _security(each: Candidate) -> str:
    runs = [*each.first.runs, *each.repeat.runs]
    risks = list(dict.fromkeys(risk for run in runs for risk in run.risks))
    lines = [
        f"  server learns  {each.costs.server_learns}",
        f"  client learns  {each.costs.client_learns}",
        *(f"  client accepts {risk}" for risk in risks),
    ]
    bits = runs[0].security_bits
    if bits < USUAL_SECURITY_BITS and not any(f"{bits} bits" in risk for risk in risks):
        lines.append(f"  security       about {bits} bits")
    return "\n".join(lines)


def sources(candidates: Iterable[Candidate]) -> str:
    machines = dict.fromkeys(each.timing.source for each in candidates if each.timing)
    return f"Times are predicted from runs on {'; and on '.join(machines)}." if machines else ""


def _notes(candidates: Sequence[Candidate]) -> Iterator[str]:
    yield "Traffic is the exact payload, and memory errs low."
    if origin := sources(candidates):
        yield origin
        yield "Their 95% intervals do not allow for another machine, or for other options."
    for flags, names in _alike(
        candidates, lambda c: " ".join(c.timing.flags_unlike(c.costs.options)) if c.timing else ""
    ):
        yield f"Timed with {flags}, unlike this case: {names}."
    forecasts = [forecast for each in candidates for forecast in (each.first, each.repeat)]
    if any(forecast.extrapolated for forecast in forecasts):
        yield "* Extrapolated beyond the sizes that were timed: its interval may be too narrow."
    if not all(forecast.work for forecast in forecasts):
        yield "Not timed: the records lack such runs. --records takes your own."
    if names := ", ".join(each.name for each in candidates if each.needs_database):
        yield f"Only with a database and a state, so the first run is prepare and query: {names}."


def show_advice(advice: Advice, link: Link, prepared: bool) -> None:
    candidates = advice.feasible
    on = f"on {link.name}" + " (emulated)" * link.emulated
    if candidates:
        _print_table(
            f"A first run, {on}",
            [f"{role} memory" for role in ROLES],
            (
                [c.name, *_cells(c.first), *(_memory(c.first, role) for role in ROLES)]
                for c in candidates
            ),
        )
        _print_table(
            f"A {'prepared ' * prepared}repeat, with any database and state, {on}",
            ["client stores"],
            ([c.name, *_cells(c.repeat), BYTES.show(c.storage)] for c in candidates),
        )
    if advice.infeasible:
        say(stdout, "Infeasible" if candidates else "No protocol is feasible", "bold")
        for reason, names in grouped(advice.infeasible, advice.infeasible.__getitem__).items():
            say(stdout, f"  {', '.join(names)}: {reason}")
    if candidates:
        if advice.infeasible:
            stdout.print()
        for lines, alike in _alike(candidates, _security):
            say(stdout, alike, "bold")
            for line in lines.splitlines():
                say(stdout, line)
        stdout.print("", *(plain(note, "dim") for note in _notes(candidates)), sep="\n")


def _fields(name: str, forecast: Forecast) -> dict[str, Any]:
    seconds = forecast.seconds
    return {
        name: seconds.median if seconds else None,
        f"{name}_run": {
            "predicted_seconds_interval": [seconds.low, seconds.high] if seconds else None,
            "extrapolated": forecast.extrapolated,
            "bytes_down": forecast.down,
            "bytes_up": forecast.up,
            "rounds": forecast.rounds,
            "memory_bytes": {role: forecast.memory(role) for role in ROLES},
        },
    }


def advice_as_json(advice: Advice) -> list[dict[str, Any]]:
    feasible = [
        {
            "protocol": each.name,
            "traffic": each.first.traffic,
            "storage": each.storage,
            "needs_database": each.needs_database,
            **_fields("first", each.first),
            **_fields("repeat", each.repeat),
        }
        for each in advice.feasible
    ]
    return feasible + [{"protocol": p, "infeasible": why} for p, why in advice.infeasible.items()]


def show_check(outcomes: Sequence[Outcome]) -> None:
    rows, beaten = [], []
    for each in outcomes:
        case = f"{each.sizes.server:,} x {each.sizes.client:,}, {each.link.name}"
        case += f", {each.op}" * (each.op != INTERSECT)
        took = SECONDS.with_spread(each.measured[each.chosen]) if each.ratio else "not run"
        predicted = SECONDS.with_spread(each.predicted[each.chosen])
        rows.append(map(plain, (case, each.chosen, predicted, took)))
        if each.ratio and each.best != each.chosen:
            ratio = RATIO.with_spread(each.ratio)
            beaten.append(f"At {case}, {each.chosen} took {ratio} as long as {each.best}.")
    print_rows(["case", "choice"], ["predicted", "took"], rows, stdout)
    for line in beaten:
        say(stdout, line)
    if emulated := sorted({each.link.name for each in outcomes if each.link.emulated}):
        say(stdout, f"Emulated links: {', '.join(emulated)}.", "dim")
    inside = [within for each in outcomes for within in each.within_intervals]
    say(
        stdout,
        f"Of all protocols' {len(inside)} times, {sum(inside)} are in the predicted interval.",
    )
    passed = sum(each.passes for each in outcomes)
    within = f"within {TOLERANCE - 1:.0%} of the best"
    say(stdout, f"The first choice is {within} in {passed} of {len(outcomes)} cases.", "bold")
