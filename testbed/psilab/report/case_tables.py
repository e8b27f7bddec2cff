"""The tables that have a row for each case: overall, by phase, setup and resources."""

from collections.abc import Callable, Mapping, Sequence

from psilab.plan.case import ROLES
from psilab.report.labels import LIFETIME, SIZES, case_labels
from psilab.report.results import Result, measure, phases_of
from psilab.report.runs import UPDATE, Setting
from psilab.report.table import Column, Table, Value
from psilab.report.units import BYTES, COUNT, RATIO, SECONDS, Summary, Unit

MEDIANS = "Medians of n runs; ± is the furthest run's distance from the median."
CLOCKS = (
    "File to file runs from the first process's start to the last one's end; the protocol alone is"
    " as each program reports it."
)
STEPS = {
    "encryption": "encryption",
    "filter": "filter building",
    "storage": "storing",
    "transfer": "transfer",
}

Figures = Mapping[Column, Callable[[Result], Value]]


def case_cells(setting: Setting, sizes: tuple[int, int]) -> dict[str, Value]:
    counts = zip((*SIZES, *LIFETIME), (*sizes, *setting.lifetime), strict=False)
    return {**case_labels(setting, sizes), **dict(counts)}


def case_columns(setting: Setting) -> list[Column]:
    names = case_labels(setting, (0, 0))
    return [Column(name, COUNT if name in SIZES + LIFETIME else None, label=True) for name in names]


def overall_table(results: Sequence[Result]) -> Table:
    figures: Figures = {
        Column("Time", SECONDS, summary=True): lambda result: result.total("seconds"),
        Column("Link time", SECONDS): lambda result: result.link_seconds,
        Column("Time / link time", RATIO): _ratio_to_link,
        Column("Traffic", BYTES, summary=True): lambda result: result.traffic,
        Column("Rounds", COUNT): _rounds,
    }
    explanation = "Traffic counts both directions. " + (
        "Link time is what the link alone needs for that traffic and its round trips."
        if any(result.link_seconds for result in results)
        else "There is no link time, as no link was shaped or measured."
    )
    if any(result.setting.security for result in results):
        explanation += " Security is given where it is below 128 bits."
    if any(result.setting.lifetime for result in results):
        explanation += (
            " A precomputed run counts the database's whole life: building it, preparing the"
            " client, any update, and the query."
        )
    if any(result.setting.clock for result in results):
        explanation += f" {CLOCKS}"
    return _table("overall", "Time and traffic", explanation, results, figures)


def phase_table(results: Sequence[Result]) -> Table:
    def total(name: str, phase: str) -> Callable[[Result], Value]:
        return lambda result: result.total(name, phase)

    phases = phases_of(results)
    figures = {
        Column(f"{phase.title()} {what}", unit, summary=True): total(name, phase)
        for what, name, unit in (("time", "seconds", SECONDS), ("traffic", "bytes", BYTES))
        for phase in phases
    }
    explanation = "Base needs no input, setup the server's set, and online the client's."
    if UPDATE in phases:
        explanation += " Update adds items to the server's set, and brings the client up to date."
    return _table("phases", "By phase", explanation, results, figures)


def setup_table(results: Sequence[Result]) -> Table:
    """Of the cases that timed their steps, with the steps that some case took."""
    steps = {
        Column(f"{role.title()} {what}", SECONDS, summary=True): _step(role, name)
        for role in ROLES
        for name, what in STEPS.items()
    }
    timed = [result for result in results if any(step(result) for step in steps.values())]
    figures: Figures = {
        Column("Setup time", SECONDS, summary=True): lambda r: r.total("seconds", "setup"),
        **steps,
    }
    explanation = (
        "Each party times its own steps. The parties overlap, and a client's transfer includes"
        " waiting for the server, so the steps need not add up to the setup time."
    )
    return _table("setup", "Setup by step", explanation, timed, figures)


def resource_table(results: Sequence[Result]) -> Table:
    def field(path: str) -> Callable[[Result], Value]:
        return lambda result: measure(result.samples, path)

    resources: tuple[tuple[str, str, Unit], ...] = (
        ("CPU time", "cpu_seconds", SECONDS),
        ("peak memory", "peak_memory_bytes", BYTES),
        ("storage", "storage_bytes", BYTES),
    )
    figures = {
        Column(f"{role.title()} {what}", unit, summary=True): field(f"{role}.{name}")
        for role in ROLES
        for what, name, unit in resources
    }
    explanation = "Storage is what a party holds from one phase for a later one."
    return _table("resources", "Resources", explanation, results, figures)


def _step(role: str, name: str) -> Callable[[Result], Summary | None]:
    def seconds(result: Result) -> Summary | None:
        summary = measure(result.samples, f"{role}.setup_seconds.{name}")
        return summary if summary and summary.most else None

    return seconds


def _ratio_to_link(result: Result) -> float | None:
    link_seconds = result.link_seconds
    return result.total("seconds").median / link_seconds if link_seconds else None


def _rounds(result: Result) -> float | None:
    rounds = measure(result.samples, "rounds")
    return rounds.median if rounds else None


def _table(
    name: str, title: str, explanation: str, results: Sequence[Result], figures: Figures
) -> Table:
    labels = case_columns(results[0].setting) if results else []
    columns = [*labels, Column("n", COUNT), *figures, Column("Notes")]
    rows: list[dict[str, Value]] = [
        case_cells(result.setting, result.sizes)
        | {column.name: figure(result) for column, figure in figures.items()}
        | {"n": len(result.samples), "Notes": result.notes}
        for result in results
    ]
    return Table(name, title, f"{MEDIANS} {explanation}", columns, rows)
