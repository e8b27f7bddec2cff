"""Figures 5 to 8. The paper's points come from its prose, tables and formulas alone."""

from collections.abc import Callable, Iterable, Mapping

from psilab.commands.reproduce.papers.exhibits import Panel, Plot, Series
from psilab.commands.reproduce.papers.figure import EMPTY, Figure, formula
from psilab.commands.reproduce.papers.kiss17 import published as paper
from psilab.commands.reproduce.papers.kiss17.published import (
    DATA,
    KIB,
    MIB,
    Cell,
    Cost,
    prose,
    tabled,
)
from psilab.commands.reproduce.papers.kiss17.readings import Readings, scaled
from psilab.commands.reproduce.papers.kiss17.variants import (
    CLIENT_SIZES,
    DH,
    GC,
    PAPERS,
    PREPARED,
    RATE_NAMES,
    RATES,
    SERVER_SIZE,
    SERVER_SIZES,
    Variant,
)
from psilab.report.units import BYTES, SECONDS

Line = Mapping[int, Figure]

SLOT_COUNTS = [size for size in CLIENT_SIZES if size >= 32]
DATABASE_SIZES = [size for size in SERVER_SIZES if size >= 2**15]
PREPARED_AXIS, SERVER_AXIS, CLIENT_AXIS = "items prepared for", "server's items", "client's items"


def _table6(at: Callable[[int], float], sizes: Iterable[int]) -> dict[int, Figure]:
    return {size: formula(at(size), "Table 6") for size in sizes if at(size)}


def _table3(variant: Variant, cell: Cell) -> Figure:
    return tabled("table3", variant, cell) / 1000


def _by_protocol(theirs: Callable[[Variant], Line], ours: Callable[[Variant], Line]) -> list[Panel]:
    return [Panel("", {each.name: Series(theirs(each), ours(each)) for each in PAPERS})]


def _apart(panels: list[Panel]) -> list[Panel]:
    """For lines that would hide each other, or whose extrapolations could not be told apart."""
    (lines,) = (panel.lines for panel in panels)
    return [
        Panel("The paper", {name: Series(each.paper, {}) for name, each in lines.items()}),
        Panel("psilab", {name: Series({}, each.ours) for name, each in lines.items()}),
    ]


def _by_rate(
    title: str, theirs: Callable[[float], Line], ours: Callable[[int, float], Figure]
) -> Panel:
    def line(rate: float) -> Line:
        return {size: scaled(lambda n: ours(n, rate), size) for size in DATABASE_SIZES}

    lines = {f"rate {name}": Series(theirs(rate), line(rate)) for rate, name in RATE_NAMES.items()}
    return Panel(title, lines)


def _queried(pc: Readings, field: str, sizes: Iterable[int]) -> Callable[[Variant], Line]:
    return lambda variant: {size: pc.queried(variant, size, field) for size in sizes}


def _figure5(pc: Readings) -> list[Plot]:
    def traffic(variant: Variant) -> Line:
        derived = _table6(lambda n: paper.base_bytes(variant, n), SLOT_COUNTS)
        return derived | prose(DATA["figure5b"].get(variant.name, []), KIB)

    return [
        Plot(
            "figure5a",
            "Figure 5a: time of the base phase",
            "The paper's points are Table 3's; section 3.2.1 misprints GC-PSI's as 13.1 seconds. "
            "psilab's runs store nothing. They include the handshake, and RSA-PSI's the search for "
            "a key, which takes a random time.",
            PREPARED_AXIS,
            SECONDS,
            _by_protocol(
                lambda variant: {PREPARED: _table3(variant, paper.BASE)},
                _queried(pc, "phases.base.seconds", SLOT_COUNTS),
            ),
        ),
        Plot(
            "figure5b",
            "Figure 5b: traffic of the base phase",
            "The paper's points at 64 and 1,024 are from section 3.2.1, and the others from Table "
            "6's formulas. Both give NR-PSI twice the traffic that Table 5 does. The paper has "
            "none for the other three, where psilab has a handshake.",
            PREPARED_AXIS,
            BYTES,
            _by_protocol(traffic, _queried(pc, "phases.base.bytes", SLOT_COUNTS)),
        ),
    ]


def _figure6(pc: Readings) -> list[Plot]:
    def time(step: str, rate: float) -> Line:
        if rate not in RATES:
            return {}
        built, both = (_table3(each, Cell(Cost.FILTER, rate)) for each in (DH, GC))
        tabulated = {SERVER_SIZE: built if step == "build" else both - built}
        return tabulated | prose(DATA["figure6a"][step][str(rate)])

    def traffic(rate: float) -> Line:
        derived = _table6(lambda n: paper.filter_bytes(n, rate), DATABASE_SIZES)
        return derived | prose(DATA["figure6b"].get(str(rate), []), MIB)

    def sending(size: int, rate: float) -> Figure:
        """A smaller filter has mostly arrived before the client begins to wait for it."""
        return pc.sending(GC, size, rate) if size >= SERVER_SIZE else EMPTY

    def sent(size: int, rate: float) -> Figure:
        return pc.stored(GC, size, rate, "phases.setup.bytes")

    ours = "psilab's are from GC-PSI's runs, and in proportion to the largest where it had none."
    return [
        Plot(
            "figure6a",
            "Figure 6a: time to build and to send the Bloom filter",
            "The paper's points at 2²⁰ are from Table 3: DH-PSI's time to build, and what GC-PSI's "
            f"adds to send. Those at 2²⁵ are the ends of section 3.2.2's ranges. {ours} "
            "Its sending includes the client's storing.",
            SERVER_AXIS,
            SECONDS,
            [
                _by_rate("Build", lambda p: time("build", p), lambda n, p: pc.building(GC, n, p)),
                _by_rate("Send", lambda p: time("send", p), sending),
            ],
        ),
        Plot(
            "figure6b",
            "Figure 6b: size of the Bloom filter",
            "The paper's points are from section 3.2.2 where it gives them, and otherwise from "
            f"Table 6's formula. {ours}",
            SERVER_AXIS,
            BYTES,
            _apart([_by_rate("", traffic, sent)]),
        ),
    ]


def _figure7(pc: Readings) -> Plot:
    def theirs(variant: Variant) -> Line:
        line = {SERVER_SIZE: _table3(variant, paper.ENCRYPTION)}
        for name, unit in (("hours", 3600), ("seconds", 1)):
            line |= prose(DATA["figure7"][name].get(variant.name, []), unit, extrapolated=True)
        return line

    def ours(variant: Variant) -> Line:
        return {size: scaled(lambda n: pc.encryption(variant, n), size) for size in SERVER_SIZES}

    return Plot(
        "figure7",
        "Figure 7: time to encrypt the server's set",
        "The paper's points at 2²⁰ are Table 3's. Those at 2²⁵ are from section 3.2.2, and are "
        "marked as extrapolated since they are 32 times Table 3's; NR-PSI's 4 hours should then be "
        "6.7. psilab's are in proportion to its largest run where it had none.",
        SERVER_AXIS,
        SECONDS,
        _apart(_by_protocol(theirs, ours)),
    )


def _figure8(pc: Readings) -> list[Plot]:
    def time(variant: Variant) -> Line:
        more = prose(DATA["figure8a"].get(variant.name, []), extrapolated=True)
        return {1: _table3(variant, paper.ONLINE)} | more

    return [
        Plot(
            "figure8a",
            "Figure 8a: time of the online phase",
            "The paper's points for one item are Table 3's. The others are from section 3.2.3, "
            "whose minutes are seconds, and are marked as extrapolated since they are multiples of "
            "Table 3's. psilab's runs store nothing. Their requests for NR-PSI and GC-PSI leave "
            "during the base phase, which hides a round trip and part of the server's answering.",
            CLIENT_AXIS,
            SECONDS,
            _apart(_by_protocol(time, _queried(pc, "phases.online.seconds", CLIENT_SIZES))),
        ),
        Plot(
            "figure8b",
            "Figure 8b: traffic of the online phase",
            "The paper's points are from Table 6's formulas. RSA-PSI's line lies under DH-PSI's, "
            "and NR-PSI's close to GC-PSI's.",
            CLIENT_AXIS,
            BYTES,
            _apart(
                _by_protocol(
                    lambda variant: _table6(lambda n: paper.online_bytes(variant, n), CLIENT_SIZES),
                    _queried(pc, "phases.online.bytes", CLIENT_SIZES),
                )
            ),
        ),
    ]


def plots(pc: Readings) -> list[Plot]:
    return [*_figure5(pc), *_figure6(pc), _figure7(pc), *_figure8(pc)]
