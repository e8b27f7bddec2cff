"""Tables 3 and 4, their plot, and what the link emulator adds to them."""

from psilab.commands.reproduce.papers.evidence import Evidence
from psilab.commands.reproduce.papers.exhibits import Grid, Heading, Pair, Panel, Plot, Row, Series
from psilab.commands.reproduce.papers.figure import Figure, Growth, extrapolate, power, published
from psilab.commands.reproduce.papers.kkrt16.formulas import DATA, LEAST_OTS, SIZES
from psilab.commands.reproduce.papers.kkrt16.trials import (
    BARK,
    DEFAULT,
    LARGE,
    ON_BARE_LOOPBACK,
    PLOTTED,
    PSSZ,
    SETTINGS,
    VARIANTS,
    Variant,
)
from psilab.report.table import Column, Table, Value
from psilab.report.units import RATE, RATIO, SECONDS

COLUMNS = [Heading(power(n), "Set size n") for n in SIZES]
FIELDS = {"": "seconds", "Offline": "phases.base.seconds", "Online": "phases.online.seconds"}
LINKS = "Both links are emulated: LAN has no cap and a 0.2 ms round trip, WAN 50 MB/s and 96 ms."
DEFAULT_NOTE = (
    "psilab's default bark has no stash and compresses its masks. The paper did not run it: its "
    "rows repeat the paper's figures for BaRK-OPRF-PSI."
)
LISTS_NOTE = (
    "psilab's PSSZ has a list of masks for each hash function and stash place, which favours it: "
    "that is the paper's own optimisation (§5.2, about 10%), and the PSSZ that it timed lacked it."
)
MORE_OTS = "psilab's PSSZ needs two OTs a bin here, where the paper's needs one"
OFFLINE_NOTE = (
    "The phases are not the same. The paper's offline phase holds the base OTs and the extension "
    "of the whole OT matrix. psilab's base phase, shown as offline, holds the handshake and the "
    "base OTs alone, and the matrix is extended online. So these ratios favour psilab offline and "
    "the paper online; only the sums, in Table 3, compare like with like."
)


def seconds(evidence: Evidence, variant: Variant, setting: str, n: int, phase: str = "") -> Figure:
    """Of the whole run, or of the paper's phase `Offline` or `Online`."""

    def measured(size: int) -> Figure:
        point = variant.point(size, setting)
        return evidence.figure(point, FIELDS[phase])

    if phase == "Offline":  # which does not grow with the sets
        return measured(n)
    more_ots = variant.needs_more_ots(n)
    name = "Table 5's formula for the traffic" + ", with at least two OTs a bin" * more_ots
    growth = Growth(name, lambda size: variant.formula(size, LEAST_OTS).total)
    figure = extrapolate({size: measured(size) for size in SIZES}, n, growth)
    return figure.noting(f"{MORE_OTS}.") if figure and more_ots else figure


def _cells(
    evidence: Evidence, printed: list[int], variant: Variant, setting: str, phase: str = ""
) -> list[Pair]:
    return [
        Pair(published(ms), 1000 * seconds(evidence, variant, setting, n, phase))
        for n, ms in zip(SIZES, printed, strict=True)
    ]


def table3(evidence: Evidence) -> Grid:
    rows = [
        Row(
            [setting, *variant.labels],
            _cells(evidence, DATA["table3"][setting][variant.row], variant, setting),
        )
        for setting in SETTINGS
        for variant in VARIANTS
    ]
    explanation = f"With n items a party, and one thread each. {LINKS}"
    heads = ["Setting", "Protocol", "Item bits"]
    notes = [
        DEFAULT_NOTE,
        LISTS_NOTE,
        "psilab hashes its items before the clock starts. That is all the cryptography in naive "
        "hashing, whose rows therefore favour psilab the most.",
    ]
    return Grid("table3", "Table 3: running time, in ms", explanation, heads, COLUMNS, rows, notes)


def table4(evidence: Evidence) -> Grid:
    rows = [
        Row([setting, variant.label, phase], _cells(evidence, printed, variant, setting, phase))
        for setting in SETTINGS
        for variant in (BARK, DEFAULT)
        for phase, printed in DATA["table4"][setting].items()
    ]
    title = "Table 4: offline and online time, in ms"
    heads = ["Setting", "Protocol", "Phase"]
    return Grid("table4", title, OFFLINE_NOTE, heads, COLUMNS, rows, [LINKS, DEFAULT_NOTE])


def time_plot(evidence: Evidence) -> Plot:
    def series(variant: Variant, setting: str) -> Series:
        printed = zip(SIZES, DATA["table3"][setting][variant.row], strict=True)
        return Series(
            {n: published(ms) / 1000 for n, ms in printed if variant != DEFAULT},
            {n: seconds(evidence, variant, setting, n) for n in SIZES},
        )

    panels = [
        Panel(f"{setting} (emulated)", {str(each): series(each, setting) for each in PLOTTED})
        for setting in SETTINGS
    ]
    caption = "The figures of Table 3, whose notes apply."
    return Plot("time", "Running time", caption, "items a party", SECONDS, panels)


def speed_up(evidence: Evidence, item_bits: int, setting: str, n: int) -> Figure:
    return seconds(evidence, PSSZ[item_bits], setting, n) / seconds(evidence, BARK, setting, n)


def speed_up_plot(evidence: Evidence) -> Plot:
    def series(bits: int, setting: str) -> Series:
        table = DATA["table3"][setting]
        printed = zip(SIZES, table[PSSZ[bits].row], table[BARK.row], strict=True)
        return Series(
            {n: published(pssz) / published(bark) for n, pssz, bark in printed},
            {n: speed_up(evidence, bits, setting, n) for n in SIZES},
        )

    panels = [
        Panel(
            f"{setting} (emulated)", {f"{bits}-bit items": series(bits, setting) for bits in PSSZ}
        )
        for setting in SETTINGS
    ]
    title = "Speed-up: PSSZ's time over BaRK-OPRF-PSI's"
    caption = "Ratios within Table 3, whose notes apply. Above 1, BaRK-OPRF-PSI is the faster."
    return Plot("speed-up", title, caption, "items a party", RATIO, panels)


def emulator_table(evidence: Evidence) -> Table:
    columns = [
        Column("Protocol"),
        Column("Bare loopback", SECONDS, summary=True),
        Column("Emulated LAN", SECONDS, summary=True),
        Column("LAN / loopback", RATIO),
        Column("Run's average rate", RATE),
        Column("Emulator carries", RATE),
    ]
    rows = []
    for variant in ON_BARE_LOOPBACK:
        lan = variant.point(LARGE)
        bare, shaped = (evidence.figure(p, "seconds") for p in (variant.point(LARGE, "bare"), lan))
        rates = [f"link.measured.{way}_bits_per_second" for way in ("down", "up")]
        if bare and shaped:
            values: list[Value] = [str(variant), bare.summary, shaped.summary]
            values += [(shaped / bare).value, (8 * evidence.figure(lan, "bytes") / shaped).value]
            values += [min(evidence.figure(lan, rate).value for rate in rates)]
            rows.append({column.name: value for column, value in zip(columns, values, strict=True)})
    explanation = (
        f"The same runs at n = {power(LARGE)} with and without the emulator. It has no cap on the "
        "LAN, but it copies every byte, on cores that it may share with the parties. What it "
        "carries is measured with no protocol running, in its slower direction."
    )
    return Table("emulator", "Emulator: what it adds on the LAN", explanation, columns, rows)
