"""rank the secure protocols for your sizes and link, from measured records"""

import argparse
import json
import re
from collections.abc import Sequence
from pathlib import Path

from psilab.commands.common_args import add_programs
from psilab.errors import UsageError
from psilab.plan.catalog import Catalog
from psilab.plan.values import one_of
from psilab.report.results.cases import grouped
from psilab.report.results.options import INTERSECT
from psilab.report.results.runs import load_runs
from psilab.report.text import counted
from psilab.report.units import BYTES, RATIO, SECONDS
from psilab.report.writers.terminal import print_rows
from psilab.terminal import plain, say, stdout

from .check import TOLERANCE, Outcome, check
from .fit import Sizes
from .model import Forecast, Model, fit_models, rank
from .winners import winner_plot

RECORDS = Path(__file__).resolve().parent
"""The folder of those that psilab comes with: a run of experiments/advice.toml."""
PLOTTED_LINKS = ("lan", "wifi", "lte")
FAR = 16


def size(text: str) -> int:
    match = re.fullmatch(r"2\^(\d{1,2})|(\d{1,10})", text)
    number = 0 if not match else 2 ** int(match[1]) if match[1] else int(match[2])
    if not 1 <= number <= 2**30:
        raise argparse.ArgumentTypeError(f"{text!r} is not from 1 to 2^30, as in 1000 or 2^20")
    return number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--server-size", type=size, metavar="N", help="the server's items, as 1000 or 2^20")
    add("--client-size", type=size, metavar="M", help="the client's items")
    add("--link", default="lan", help="as in psi links, or such as 20mbit,30ms (default: lan)")
    add("--op", default=INTERSECT, help="what the client learns (default: intersect)")
    add("--by", choices=Forecast._fields, default="first", help="what to rank by (default: first)")
    add("--json", action="store_true", dest="as_json", help="print the ranking as JSON")
    add("--records", type=Path, default=RECORDS, metavar="DIR", help="your run of advice.toml")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--plot", type=Path, metavar="FILE", help="draw the winners, as .svg or .pdf")
    instead("--check", type=Path, dest="held_out", metavar="DIR", help="test it on these runs")
    add_programs(parser)


def _source(models: Sequence[Model]) -> str:
    client = models[0].setting.client
    threads = counted(int(client.threads), "thread")
    return f"Predicted from runs on {models[0].cpu} with {client.backend} and {threads} a party."


def _is_far(model: Model, sizes: Sizes) -> bool:
    return any(size > FAR * most for size, most in zip(sizes, model.largest, strict=True))


def _show(ranking: Sequence[tuple[Model, Forecast]], sizes: Sizes) -> None:
    models = [model for model, _ in ranking]
    rows = []
    for model, (first, repeat, traffic, storage) in ranking:
        name = model.name + " *" * _is_far(model, sizes)
        figures = *map(SECONDS.show, (first, repeat)), *map(BYTES.show, (traffic, storage))
        rows.append(map(plain, (name, *figures, model.setting.security or "128 bits")))
    headers = ["first run", "repeat", "traffic", "client stores", "security"]
    print_rows(["protocol"], headers, rows, stdout)
    leaks = grouped(models, lambda m: (m.protocol.server_learns, m.protocol.client_learns))
    for (server, client), alike in leaks.items():
        say(stdout, ", ".join(model.name for model in alike), "bold")
        say(stdout, f"  server learns  {server}")
        say(stdout, f"  client learns  {client}")
    notes = [
        "A repeat reuses the server's database or the client's state, where there is one. "
        "Traffic is the first run's.",
        _source(models),
    ]
    for flags, alike in grouped(models, lambda model: " ".join(model.off_default)).items():
        if flags:
            names = ", ".join(model.name for model in alike)
            notes.append(f"Measured with {flags}, and not at the defaults: {names}.")
    if any(_is_far(model, sizes) for model in models):
        notes.append(f"* Over {FAR} times the largest size that it was measured at.")
    stdout.print("", *(plain(note, "dim") for note in notes), sep="\n")


def _show_check(outcomes: Sequence[Outcome]) -> int:
    if not outcomes:
        raise UsageError("those records have no good run of a secure protocol")
    rows = []
    for each in outcomes:
        case = f"{each.sizes[0]:,} x {each.sizes[1]:,} {each.op}, {each.link.name}"
        took = ("not run", "")
        if each.ratio:
            took = SECONDS.show(each.measured[each.chosen]), RATIO.show(each.ratio)
        rows.append(map(plain, (case, each.chosen, each.best, SECONDS.show(each.predicted), *took)))
    print_rows(["case", "choice", "best"], ["predicted", "took", "over best"], rows, stdout)
    if emulated := sorted({each.link.name for each in outcomes if each.link.emulated}):
        say(stdout, f"Emulated links: {', '.join(emulated)}.", "dim")
    passed = sum(each.passes for each in outcomes)
    within = f"within {TOLERANCE - 1:.0%} of the best"
    say(stdout, f"The first choice is {within} in {passed} of {len(outcomes)} cases.", "bold")
    return 0 if passed == len(outcomes) else 1


def _plot(path: Path, models: Sequence[Model], catalog: Catalog) -> int:
    if path.suffix not in (".svg", ".pdf"):
        raise UsageError(f"--plot: {path} does not end in .svg or .pdf")
    caption = f"{_source(models)} The links are emulated, and the largest sizes extrapolated."
    plot = winner_plot(models, {name: catalog.link(name) for name in PLOTTED_LINKS}, caption)
    path.write_bytes(plot.render()[path.suffix[1:]])
    return 0


def run(
    server_size: int | None,
    client_size: int | None,
    link: str,
    op: str,
    by: str,
    as_json: bool,
    records: Path,
    plot: Path | None,
    held_out: Path | None,
    programs: Path | None,
) -> int:
    catalog, fitted = Catalog(programs), load_runs(records)
    one_of(catalog.ops, "operation", op)
    if held_out:
        return _show_check(list(check(fitted, load_runs(held_out), catalog)))
    models = fit_models(fitted, catalog, op)
    if plot:
        return _plot(plot, models, catalog)
    if not server_size or not client_size:
        raise UsageError("psilab advise needs --server-size and --client-size")
    ranking = rank(models, (server_size, client_size), catalog.link(link), by)
    if as_json:
        print(json.dumps([{"protocol": m.name, **forecast._asdict()} for m, forecast in ranking]))
    else:
        _show(ranking, (server_size, client_size))
    return 0
