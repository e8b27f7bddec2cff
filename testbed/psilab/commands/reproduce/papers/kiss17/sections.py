"""Tables 3 to 5, and the slides' two scenarios."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ..comparison import Pair, Rows
from ..data import Section
from ..measurements import Measurements
from ..quantity import EMPTY, Quantity, published
from . import DATA, costs, traffic
from .benchmarks import ALL, PAPERS, SCENARIOS, SLIDES, Variant
from .costs import ENCRYPTION, KIB, MIB, ONLINE, SIZES, TIMES, UPDATES, Costs, printed
from .figures import figures

MS = 1000
Cells = Callable[[Costs, Variant], list[Pair]]


def _on_pc(name: str, pc: Costs, variants: Sequence[Variant], cells: Cells) -> Section:
    return DATA.comparison(name, {(variant.name,): cells(pc, variant) for variant in variants})


def _on_phones(
    name: str, pc: Costs, variants: Sequence[Variant], cells: Cells, notes: Sequence[str] = ()
) -> Section:
    if phones := costs.on_phones(pc.measured):
        rows: Rows = {(str(at), each.name): cells(at, each) for at in phones for each in variants}
        return DATA.comparison(name, rows, notes)
    theirs = (each for each in variants if each in PAPERS)
    rows = {(each.name,): [Pair(paper) for paper, _ in cells(pc, each)] for each in theirs}
    return DATA.comparison(name, rows, [DATA["phrases"]["no_phone"]])


def _times(table: str, ours: Costs, variant: Variant) -> list[Pair]:
    return [Pair(printed(table, variant, each), ours.seconds(variant, each) * MS) for each in TIMES]


def _sizes(pc: Costs, variant: Variant) -> list[Pair]:
    return [Pair(printed("table5", variant, each), pc.bytes(variant, each) / KIB) for each in SIZES]


def _per_item(pc: Costs, variant: Variant) -> list[Pair]:
    return [
        Pair(printed("table3", variant, ONLINE), pc.queried(variant, 1, "online.seconds") * MS),
        Pair(printed("table3", variant, ONLINE), pc.online_each(variant, "seconds") * MS),
        Pair(printed("table3", variant, UPDATES[1]), pc.update_each(variant, "seconds") * MS),
        Pair(printed("table5", variant, ONLINE), pc.online_each(variant, "bytes") / KIB),
        Pair(printed("table5", variant, UPDATES[1]), pc.update_each(variant, "bytes") / KIB),
    ]


def _slide(table: str, variant: Variant) -> Iterator[Quantity]:
    slide = DATA[table]
    texts = slide["rows"].get(variant.name, [""] * len(slide["columns"]))
    for text, column in zip(texts, slide["columns"], strict=True):
        derived, note = column not in slide["measured"], DATA.footnote(table, variant.name, column)
        if derived:
            note = f"The slides' own extrapolation.\n{note}".strip()
        shown = text and column not in slide.get("left_out", ())
        yield published(costs.converted(text), note, extrapolated=derived) if shown else EMPTY


def _scenario(name: str, table: str, ours: Costs, variant: Variant) -> list[Pair]:
    run, (rate, size, *_) = variant.scenario(name, bool(ours.phone)), SCENARIOS[name]
    values = (
        ours.of(run, "phases.base.seconds"),
        ours.of(run, "phases.base.bytes") / MIB,
        ours.seconds(variant, ENCRYPTION, size) + ours.seconds(variant, ("filter", rate), size),
        ours.bytes(variant, ("setup", rate), size) / MIB,
        ours.of(run, "phases.online.seconds"),
        ours.of(run, "phases.online.bytes") / MIB,
    )
    return list(map(Pair, _slide(table, variant), values))


def sections(measured: Measurements) -> list[Section]:
    pc, time_notes = Costs(measured), [DATA["phrases"][name] for name in ("steps", "commits")]
    found = [
        _on_pc("table3", pc, ALL, partial(_times, "table3")),
        _on_pc("table3-per-item", pc, ALL, _per_item),
        _on_phones("table4", pc, ALL, partial(_times, "table4"), time_notes),
        _on_pc("table5", pc, ALL, _sizes),
        DATA.table("table5-itemised", [each.as_row() for each in traffic.differences(pc)]),
        *figures(pc),
    ]
    for name in SCENARIOS:
        for table, make in ((name, _on_pc), (f"{name}-phone", _on_phones)):
            found.append(make(table, pc, SLIDES, partial(_scenario, name, table)))
    return found
