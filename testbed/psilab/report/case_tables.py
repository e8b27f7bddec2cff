"""The tables that have a row for each case: overall, by phase and resources."""

from collections.abc import Callable, Mapping, Sequence

from psilab.case import ROLES
from psilab.report.labels import SIZES, case_labels
from psilab.report.results import Result, measure
from psilab.report.runs import PHASES, Setting
from psilab.report.table import Column, Table, Value
from psilab.report.units import BYTES, COUNT, RATIO, SECONDS, Unit

MEDIANS = "Medians of n runs; ± is the furthest run's distance from the median."

Figures = Mapping[Column, Callable[[Result], Value]]


def case_cells(setting: Setting, sizes: tuple[int, int]) -> dict[str, Value]:
    return {**case_labels(setting, sizes), **dict(zip(SIZES, sizes, strict=True))}


def case_columns(setting: Setting) -> list[Column]:
    names = case_labels(setting, (0, 0))
    return [Column(name, COUNT if name in SIZES else None, label=True) for name in names]


def overall_table(results: Sequence[Result]) -> Table:
    figures: Figures = {
        Column("Time", SECONDS, summary=True): lambda result: result.total("seconds"),
        Column("Link time", SECONDS): lambda result: result.link_seconds,
        Column("Time / link time", RATIO): _ratio_to_link,
        Column("Traffic", BYTES, summary=True): lambda result: result.total("bytes"),
        Column("Rounds", COUNT): _rounds,
    }
    explanation = "Traffic counts both directions. " + (
        "Link time is what the link alone needs for that traffic and its round trips."
        if any(result.link_seconds for result in results)
        else "There is no link time, as no link was shaped or measured."
    )
    return _table("overall", "Time and traffic", explanation, results, figures)


def phase_table(results: Sequence[Result]) -> Table:
    def total(name: str, phase: str) -> Callable[[Result], Value]:
        return lambda result: result.total(name, phase)

    figures = {
        Column(f"{phase.title()} {what}", unit, summary=True): total(name, phase)
        for what, name, unit in (("time", "seconds", SECONDS), ("traffic", "bytes", BYTES))
        for phase in PHASES
    }
    explanation = "Base needs no input, setup the server's set, and online the client's."
    return _table("phases", "By phase", explanation, results, figures)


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
