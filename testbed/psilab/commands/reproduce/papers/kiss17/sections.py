"""Tables 3 to 5, Figures 5 to 8, and the slides' two scenarios."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import partial

from ..comparison import Pair, Rows
from ..comparison_plot import Series
from ..data import Section
from ..measurements import Measurements
from ..quantity import EMPTY, Quantity, formula, published
from . import DATA, traffic
from .benchmarks import (
    ALL,
    CLIENT_SIZES,
    DH,
    GC,
    HIGH,
    LOW,
    MIDDLE,
    PAPERS,
    PREPARED,
    SCENARIOS,
    SERVER_SIZE,
    SERVER_SIZES,
    SLIDES,
    TABLE_RATES,
    Variant,
)
from .costs import (
    BASE,
    ENCRYPTION,
    KIB,
    MIB,
    ONLINE,
    SIZES,
    TIMES,
    UPDATE,
    Cost,
    Costs,
    on_phones,
    printed,
    scaled,
)

MS = 1000
SECONDS_OR_MIB = {"ms": "0.001", "min": 60, "hour": 3600, "days": 86400, "KB": 2**-10, "GB": 1024}
RATE_NAMES = {HIGH: "10⁻³", MIDDLE: "10⁻⁶", LOW: "10⁻⁹"}
PREPARED_COUNTS = [size for size in CLIENT_SIZES if size >= 32]
FILTER_SIZES = [size for size in SERVER_SIZES if size >= 2**15]

Cells = Callable[[Costs, Variant], list[Pair]]


def _converted(text: str) -> Decimal:
    """From such as `1.8 MB` or `3 min`. In seconds or MiB already, it keeps its digits."""
    number, unit = text.split()
    if unit in ("sec", "MB"):
        return Decimal(number)
    return (Decimal(number) * Decimal(str(SECONDS_OR_MIB[unit]))).normalize()


def _on_pc(name: str, pc: Costs, variants: Iterable[Variant], cells: Cells) -> Section:
    return DATA.comparison(name, {(variant.name,): cells(pc, variant) for variant in variants})


def _on_phones(
    name: str, pc: Costs, variants: Sequence[Variant], cells: Cells, notes: Sequence[str] = ()
) -> Section:
    if phones := on_phones(pc.measured):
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
        Pair(printed("table3", variant, UPDATE), pc.update_each(variant, "seconds") * MS),
        Pair(printed("table5", variant, ONLINE), pc.online_each(variant, "bytes") / KIB),
        Pair(printed("table5", variant, UPDATE), pc.update_each(variant, "bytes") / KIB),
    ]


def _slide(table: str, variant: Variant) -> Iterator[Quantity]:
    slide = DATA[table]
    texts = slide["rows"].get(variant.name, [""] * len(slide["columns"]))
    for text, column in zip(texts, slide["columns"], strict=True):
        derived, note = column not in slide["measured"], DATA.footnote(table, variant.name, column)
        if derived:
            note = f"The slides' own extrapolation.\n{note}".strip()
        shown = text and column not in slide.get("left_out", ())
        yield published(_converted(text), note, extrapolated=derived) if shown else EMPTY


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


def _prose(figure: str, line: str) -> Series:
    """The points that the paper's text gives."""
    unit = MIB if DATA[figure]["unit"] == "bytes" else 1
    derived = DATA[figure].get("extrapolated", False)
    return {
        2 ** int(exponent): published(_converted(text), extrapolated=derived) * unit
        for exponent, text in DATA[figure].get("points", {}).get(line, {}).items()
    }


def _table3(variant: Variant, cost: Cost) -> Quantity:
    return printed("table3", variant, cost) / MS


def _table6(at: Callable[[int], float], sizes: Iterable[int]) -> Series:
    return {size: formula(at(size), "Table 6") for size in sizes if at(size)}


def _figure6(pc: Costs) -> Iterator[Section]:
    def line(
        name: str, row: str, theirs: Series, ours: Callable[[int], Quantity]
    ) -> tuple[Series, Series]:
        return {**theirs, **_prose(name, row)}, {n: scaled(ours, n) for n in FILTER_SIZES}

    def time(step: str, rate: float) -> tuple[Series, Series]:
        def ours(size: int) -> Quantity:
            if step == "Build":
                return pc.building(GC, size, rate)
            # A smaller filter has mostly arrived before the client begins to wait for it.
            return pc.sending(GC, size, rate) if size >= SERVER_SIZE else EMPTY

        built, both = (
            _table3(v, ("filter", rate)) if rate in TABLE_RATES else EMPTY for v in (DH, GC)
        )
        theirs = {SERVER_SIZE: built if step == "Build" else both - built}
        return line("figure6a", f"{step} {rate}", theirs, ours)

    def size(rate: float) -> tuple[Series, Series]:
        theirs = _table6(lambda n: traffic.filter_bytes(n, rate), FILTER_SIZES)
        return line(
            "figure6b", str(rate), theirs, lambda n: pc.stored(GC, n, rate, "phases.setup.bytes")
        )

    rates = {f"rate {name}": rate for rate, name in RATE_NAMES.items()}
    steps = {
        step: {entry: time(step, rates[entry]) for entry in rates} for step in ("Build", "Send")
    }
    yield DATA.plot("figure6a", steps)
    yield DATA.plot("figure6b", {"": {entry: size(rates[entry]) for entry in rates}})


def _figures(pc: Costs) -> Iterator[Section]:
    def plot(
        name: str,
        theirs: Callable[[Variant], Series],
        ours: Callable[[Variant, int], Quantity],
        sizes: Sequence[int],
    ) -> Section:
        lines = {
            v.name: ({**theirs(v), **_prose(name, v.name)}, {n: ours(v, n) for n in sizes})
            for v in PAPERS
        }
        return DATA.plot(name, {"": lines})

    def tabled(size: int, cost: Cost) -> Callable[[Variant], Series]:
        return lambda variant: {size: _table3(variant, cost)}

    def derived(
        at: Callable[[Variant, int], float], sizes: Sequence[int]
    ) -> Callable[[Variant], Series]:
        return lambda variant: _table6(partial(at, variant), sizes)

    def queried(field: str) -> Callable[[Variant, int], Quantity]:
        return partial(pc.queried, field=field)

    base, online = (
        derived(traffic.base_bytes, PREPARED_COUNTS),
        derived(traffic.online_bytes, CLIENT_SIZES),
    )
    yield plot("figure5a", tabled(PREPARED, BASE), queried("base.seconds"), PREPARED_COUNTS)
    yield plot("figure5b", base, queried("base.bytes"), PREPARED_COUNTS)
    yield from _figure6(pc)
    encryption = tabled(SERVER_SIZE, ENCRYPTION)
    yield plot("figure7", encryption, lambda v, n: pc.seconds(v, ENCRYPTION, n), SERVER_SIZES)
    yield plot("figure8a", tabled(1, ONLINE), queried("online.seconds"), CLIENT_SIZES)
    yield plot("figure8b", online, queried("online.bytes"), CLIENT_SIZES)


def sections(measured: Measurements) -> list[Section]:
    pc, time_notes = Costs(measured), [DATA["phrases"][name] for name in ("steps", "commits")]
    found = [
        _on_pc("table3", pc, ALL, partial(_times, "table3")),
        _on_pc("table3-per-item", pc, ALL, _per_item),
        _on_phones("table4", pc, ALL, partial(_times, "table4"), time_notes),
        _on_pc("table5", pc, ALL, _sizes),
        DATA.table("table5-itemised", [each.as_row() for each in traffic.differences(pc)]),
        *_figures(pc),
    ]
    for name in SCENARIOS:
        for table, make in ((name, _on_pc), (f"{name}-phone", _on_phones)):
            found.append(make(table, pc, SLIDES, partial(_scenario, name, table)))
    return found
