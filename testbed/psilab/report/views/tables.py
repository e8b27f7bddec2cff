"""A view as a table, and the view that a report has if none is given."""

import itertools
import math
import warnings
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from psilab.errors import InputError
from psilab.intervals import WIDEST_SYMMETRIC, Summary
from psilab.report.results.case_tables import conditions, how_sampled
from psilab.report.results.cases import Result, grouped
from psilab.report.table import BEST, Cell, Column, Row, Table
from psilab.report.text import listed
from psilab.report.units import RATIO
from psilab.report.views.file import TableView, Views
from psilab.report.views.keys import TITLES, Keys
from psilab.report.views.selection import Keyed, Place, Selection, keyed, known_keys, telling_keys
from psilab.report.views.values import VALUES

MOST_ACROSS = 6
"""Combinations of devices and links, beyond which the devices go down the default table."""
UNSEEN = 0.005
"""A difference that three digits can hide."""
LIKE_FOR_LIKE = (
    *("op", "precomputed", "clock", "server_size", "client_size"),
    *("link", "encryption", "client", "server"),
)
"""Cases that differ in one of these do not compete, whether or not the table shows it."""
DOUBTED = "is of a case whose runs were disturbed or flagged, or some of whose runs failed."
MACHINES = ("client_machine", "server_machine")
PARTS_OF = {
    "protocol": ("options",),
    "sizes": ("server_size", "client_size"),
    **dict.fromkeys(("client", "server", "folder"), MACHINES),
}
"""What may change together with the key that competes."""


def default_view(results: Sequence[Result], views: Views) -> TableView:
    """Protocol and size down and links across, with whatever else varies."""
    cases = [case.keys for case in keyed(results)]

    def varying(*keys: str, among: Sequence[Keys] = cases) -> list[str]:
        return [key for key in keys if len({case[key] for case in among if key in case}) > 1]

    further = [key for key in known_keys(cases) if key not in TITLES]
    protocols = grouped(cases, lambda case: case["protocol"].value).values()
    options = list({key: None for own in protocols for key in varying(*further, among=own)})
    variant = ["options"] if len(options) > 1 else options + varying("op", "precomputed")
    sizes = ["server_size", *varying("client_size")]
    if varying("client_size") and not varying("server_size"):
        sizes = ["client_size"]
    elif all(case["server_size"] == case["client_size"] for case in cases):
        sizes = ["sizes"]
    clients = grouped(cases, lambda case: case["client"]).values()
    servers = ["server"] * any(varying("server", among=own) for own in clients)
    rows, columns = ["protocol", *variant, *sizes], [*servers, *varying("client"), "link"]
    if len({tuple(case[key] for key in columns) for case in cases}) > MOST_ACROSS:
        rows, columns = rows + columns[:-1], columns[-1:]
    rows += varying("encryption", "clock", "build")
    rows += telling_keys(cases, rows + columns)
    view = TableView(name="overall", rows=rows, columns=columns)
    order = {key: views.order[key] for key in known_keys(cases) if key in views.order}
    return view.model_copy(update={"names": views.names, "order": order, "listed": views.listed})


def in_order(results: Sequence[Result], views: Views) -> list[Result]:
    """As the default table has them."""
    cases = Selection(default_view(results, views), results).cases if results else []
    return [case.result for case in cases]


class Figure(NamedTuple):
    case: Keyed
    summary: Summary


def view_table(view: TableView, results: Sequence[Result]) -> Table:
    selection = Selection(view, results)
    shown: dict[Place, Row] = {place: {} for place in selection.places(view.rows)}
    data: dict[Place, Row] = {place: {} for place in shown}
    for place, (index, key) in itertools.product(shown, enumerate(view.rows)):
        column = Column(selection.title(key), stub=True, headings=(selection.title(key),), tag=key)
        entry, label = place[index], selection.label(key, place[index])
        shown[place][column] = label
        data[place][column] = label if not entry or isinstance(entry.value, str) else entry.value

    times: list[Summary] = []
    counts: list[Summary] = []
    for value in view.values:
        measured = ((case, VALUES[value].of(case.result)) for case in selection.cases)
        figures = [Figure(case, summary) for case, summary in measured if summary]
        if not figures and "values" in view.model_fields_set:
            warnings.warn(f"table {view.name}: no case has {value}", stacklevel=2)
        (counts if VALUES[value].is_counted else times).extend(each.summary for each in figures)
        for column, cells in _columns(selection, view, value, figures):
            for place in shown:
                shown[place][column], data[place][column] = cells.get(place, (None, None))

    if not times and not counts:
        raise InputError(f"no case has {' or '.join(view.values)}")

    kept = [case.result for case in selection.cases]
    cells_shown = [c for row in shown.values() for c in row.values() if isinstance(c, Cell)]
    bold = any(cell.style == BEST for cell in cells_shown)
    rivals = selection.title(str(view.best)).lower()
    sentences = [
        f"Bold marks the best {rivals}, and any that the intervals cannot tell from it." * bold,
        "Traffic counts both directions." * ("bytes" in view.values),
        conditions(kept),
    ]
    all_doubtful = bool(times) and all(result.is_doubtful for result in kept)
    doubted = any(cell.footnotes for cell in cells_shown)
    return Table(
        view.name,
        view.caption.removesuffix(".") or _title(selection, view.values),
        " ".join(filter(None, sentences)),
        list(shown.values()),
        [f"(a) The figure {DOUBTED}"] if doubted else [f"Every time {DOUBTED}"] * all_doubtful,
        Table(view.name, "", "", list(data.values())),
        how_sampled(times, counts),
        selection.facts(view.placing),
    )


def _title(selection: Selection, values: Sequence[str]) -> str:
    """As in `Time, traffic and rounds`."""
    first, *others = map(selection.title, values)
    return listed([first, *(title[:1].lower() + title[1:] for title in others)])


def _columns(
    selection: Selection, view: TableView, value: str, figures: Sequence[Figure]
) -> Iterator[tuple[Column, dict[Place, tuple[Cell, Summary]]]]:
    """One value's columns, each with its cells by row. They all have one unit."""
    unit = VALUES[value].unit
    marks = not VALUES[value].is_counted and not all(c.result.is_doubtful for c in selection.cases)
    all_single = all(case.result.total("seconds").runs == 1 for case in selection.cases)
    suffix = view.units.get(value) or unit.best_suffix([each.summary.median for each in figures])
    title, show = selection.title(value), partial(unit.show_in, suffix)
    across = _keys_that_matter(view, figures, VALUES[value].is_counted)
    standing = grouped(figures, lambda figure: figure.case.place([*view.rows, *across]))
    firsts = [alike[0] for alike in standing.values()]
    best = _best(firsts, view, folded=set(view.columns) - set(across))
    if unit == RATIO:  # less is not better
        best = [False] * len(firsts)
    by_column = grouped(zip(firsts, best, strict=True), lambda each: each[0].case.place(across))
    for place in filter(by_column.__contains__, selection.places(across)):
        labels = [selection.heading(key, entry) for key, entry in zip(across, place, strict=True)]
        headings = (f"{title} ({suffix})" if suffix else title, *labels)
        name = ": ".join([title, *labels])
        yield (
            Column(name, unit, summary=True, headings=headings, tag=(value, place)),
            {
                case.place(view.rows): (
                    Cell(
                        show(summary.median),
                        "" if all_single else summary.interval(show),
                        "a" * (marks and case.result.is_doubtful),
                        BEST * bold,
                    ),
                    summary,
                )
                for (case, summary), bold in by_column[place]
            },
        )


def _keys_that_matter(view: TableView, figures: Sequence[Figure], counted: bool) -> list[str]:
    """The keys of the columns, less those across which the value is equal in every row."""

    def equal(alike: Sequence[Figure]) -> bool:
        medians = [figure.summary.median for figure in alike]
        certain = counted or all(figure.summary.is_exact for figure in alike)
        return certain and math.isclose(min(medians), max(medians), rel_tol=UNSEEN)

    def by_place(keys: Sequence[str]) -> Collection[Sequence[Figure]]:
        return grouped(figures, lambda figure: figure.case.place([*view.rows, *keys])).values()

    across = list(view.columns)
    for key in reversed(view.columns):
        rest = [other for other in across if other != key]
        compared = any(len(alike) > 1 for alike in by_place(rest))
        if (compared or (counted and key == "link")) and all(map(equal, by_place(rest))):
            across = rest
    return across


def _best(figures: Sequence[Figure], view: TableView, folded: Collection[str]) -> list[bool]:
    """For each figure, whether none of its rivals is surely less, while some rival surely is
    more than another. One run is too little to be the best, and an insecure run has no rivals."""
    if not view.best:
        return [False] * len(figures)
    own = {view.best, *folded, *PARTS_OF.get(view.best, ())}
    common = [key for key in LIKE_FOR_LIKE if key not in own]
    shown = [key for key in (*view.placing, *MACHINES) if key not in own]
    secure = (each for each in figures if not each.case.result.record.parameters.get("insecure"))
    contests = grouped(secure, lambda figure: figure.case.place(common))

    def ends(summary: Summary) -> tuple[float, float]:
        """As they are printed, so that a reader can check the bold."""
        if summary.reach <= WIDEST_SYMMETRIC:
            return summary.median * (1 - summary.reach), summary.median * (1 + summary.reach)
        return (summary.low, summary.high) if summary.bounded else (summary.median,) * 2

    def is_best(figure: Figure) -> bool:
        keys = figure.case.keys
        rivals = [
            other
            for other in contests.get(figure.case.place(common), ())
            if all(other.case.keys.get(key, keys[key]) == keys[key] for key in shown if key in keys)
        ]
        entries = {other.case.keys.get(str(view.best)) for other in rivals}
        if len(entries) < 2 or not figure.summary.bounded or not any(r is figure for r in rivals):
            return False
        lows, highs = zip(*(ends(other.summary) for other in rivals), strict=True)
        return bool(ends(figure.summary)[0] <= min(highs) < max(lows))

    return list(map(is_best, figures))
