"""The paper's main claims, each with the test that decides it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from psilab.commands.reproduce.papers.claims import Claim, Verdict, judge, lacking, not_measured
from psilab.commands.reproduce.papers.evidence import Evidence
from psilab.commands.reproduce.papers.figure import Figure, Kind, agrees, power
from psilab.commands.reproduce.papers.kiss17.published import BASE, KIB, ONLINE, Cell, Cost, tabled
from psilab.commands.reproduce.papers.kiss17.readings import Readings, describe, on_phones
from psilab.commands.reproduce.papers.kiss17.variants import (
    DH,
    ECC,
    GC,
    LOW,
    NR,
    PAPERS,
    PREPARED,
    RATES,
    RSA,
    SERVER_SIZE,
    SERVER_SIZES,
    Variant,
)
from psilab.report.units import BYTES, SECONDS, Unit

Measure = Callable[[Variant], Figure]

LINEAR = 0.75, 1.25
"""The exponents of growth that count as linear."""
SLIGHTLY = 1.25


class Growth(NamedTuple):
    exponent: float
    least: float
    most: float
    """That any pair of repeats gives."""
    shown: str


def _show(figure: Figure, unit: Unit) -> str:
    if not figure:
        return str(figure)
    return ("≈" if figure.kind is Kind.EXTRAPOLATED else "") + unit.show(figure.value)


def _listed(figures: Mapping[str, Figure], unit: Unit) -> str:
    return ", ".join(f"{name} {_show(figure, unit)}" for name, figure in figures.items()) + "."


def _ranks(
    text: str,
    source: str,
    measure: Measure,
    lower: Sequence[Variant],
    higher: Sequence[Variant],
    *,
    lead: str,
    unit: Unit = SECONDS,
    different: str = "",
) -> Claim:
    """Holds if all of `lower` are below all of `higher`."""
    figures = {variant.name: measure(variant) for variant in (*lower, *higher)}

    def test(*values: float) -> bool:
        return max(values[: len(lower)]) < min(values[len(lower) :])

    rising = dict(sorted(figures.items(), key=lambda entry: entry[1].value))
    finding = f"{lead}: {_listed(rising, unit)}"
    return judge(text, source, list(figures.values()), test, finding, different=different)


def _winners(pc: Readings) -> Iterator[Claim]:
    def base(variant: Variant) -> Figure:
        return pc.seconds(variant, BASE)

    lead, others = "For 1,024 items", (RSA, DH, ECC, NR)
    text = "DH-PSI has the fastest base phase, in either group."
    yield _ranks(text, "Section 3.1", base, (DH, ECC), (RSA, NR, GC), lead=lead)
    yield _ranks(
        "GC-PSI has the slowest base phase.", "Section 3.2.1", base, others, [GC], lead=lead
    )

    shared = (n for n in SERVER_SIZES if all(pc.encryption(each, n) for each in PAPERS))
    size = max(shared, default=SERVER_SIZE)
    yield _ranks(
        "GC-PSI has the fastest setup: symmetric against public-key encryption.",
        "Section 3.1",
        lambda variant: pc.encryption(variant, size),
        [GC],
        others,
        lead=f"To encrypt {power(size)} items",
    )

    def online(variant: Variant) -> Figure:
        return pc.online_each(variant, "seconds")

    lead = "For each of 1,024 items"
    text = "On a PC, GC-PSI's online phase is faster than RSA-PSI's, DH-PSI's and NR-PSI's."
    yield _ranks(text, "Table 3", online, [GC], (RSA, DH, NR), lead=lead)
    text, curve = "It is also faster than ECC-DH-PSI's.", "the curve is P-256, not K-283"
    yield _ranks(text, "Table 3", online, [GC], [ECC], lead=lead, different=curve)


def _on_phones(phones: Sequence[Readings]) -> Iterator[Claim]:
    text, source = "On a phone, DH-PSI has the fastest online phase.", "Table 4"
    if not phones:
        yield not_measured(text, source, "No real device ran as a client: give -i INVENTORY.")
    for phone in phones:
        yield _ranks(
            text,
            source,
            partial(phone.seconds, cell=ONLINE),
            [DH],
            (RSA, ECC, NR, GC),
            lead=f"For one item on {describe(phone)}",
            different="psilab is in C, uses any AES hardware, and commits to disk in this phase",
        )


def _ends(figure: Figure) -> tuple[float, float]:
    spread = figure.summary
    return (spread.least, spread.most) if spread else (figure.value, figure.value)


def _growth(line: Mapping[int, Figure]) -> Growth | None:
    """Between the two largest sizes that ran. Noise only adds, so the best runs count."""
    ran = sorted(size for size, figure in line.items() if _ends(figure)[0] > 0)
    if len(ran) < 2:
        return None
    small, large = ran[-2:]
    below, above = _ends(line[small]), _ends(line[large])
    best, least, most = (
        math.log(above[i] / below[j], large / small) for i, j in ((0, 0), (0, 1), (1, 0))
    )
    return Growth(best, least, most, f"{best:.2f} ({power(small)} to {power(large)})")


def _linear(text: str, source: str, lines: Mapping[str, Mapping[int, Figure]]) -> Claim:
    growths = {name: growth for name, line in lines.items() if (growth := _growth(line))}
    if len(growths) < len(lines):
        return lacking(text, source, (each for line in lines.values() for each in line.values()))
    low, high = LINEAR
    listed = ", ".join(f"{name} {growth.shown}" for name, growth in growths.items())
    finding = f"Exponents of growth, where {low} to {high} counts: {listed}."
    if all(low <= growth.exponent <= high for growth in growths.values()):
        return Claim(text, source, Verdict.HOLDS, finding)
    if any(growth.most < low or growth.least > high for growth in growths.values()):
        return Claim(text, source, Verdict.FAILS, finding)
    return not_measured(text, source, f"The repeats differ too much to decide. {finding}")


def _scaling(pc: Readings) -> Iterator[Claim]:
    def queried(variant: Variant, field: str) -> dict[int, Figure]:
        return {size: pc.queried(variant, size, field) for size in (64, PREPARED)}

    def online(variant: Variant) -> dict[int, Figure]:
        field = "phases.online.seconds"
        fixed, _ = _ends(pc.queried(variant, 1, field))
        return {size: figure - fixed for size, figure in queried(variant, field).items()}

    yield _linear(
        "The base phase of GC-PSI and NR-PSI grows linearly with the items prepared for.",
        "Section 3.2.1",
        {
            "GC-PSI's time": queried(GC, "phases.base.seconds"),
            "its traffic": queried(GC, "phases.base.bytes"),
            "NR-PSI's traffic": queried(NR, "phases.base.bytes"),
        },
    )
    yield _linear(
        "Encryption grows linearly with the server's set.",
        "Section 3.2.2",
        {each.name: {n: pc.encryption(each, n) for n in SERVER_SIZES} for each in PAPERS},
    )
    yield _linear(
        "So do the filter's time and size.",
        "Section 3.2.2",
        {
            "time": {n: pc.building(GC, n, LOW) for n in SERVER_SIZES},
            "size": {n: pc.stored(GC, n, LOW, "phases.setup.bytes") for n in SERVER_SIZES},
        },
    )
    yield _linear(
        "Beyond the first item, the online phase's time grows linearly with the client's set.",
        "Section 3.2.3",
        {each.name: online(each) for each in PAPERS},
    )


def _traffic(pc: Readings) -> Iterator[Claim]:
    setup = [Cell(Cost.SETUP, rate) for rate in RATES]
    filters = [pc.size(GC, cell) / KIB for cell in setup]
    yield judge(
        "The filter of 2²⁰ items takes 1.8 MiB at a rate of 10⁻³, and 5.4 MiB at 10⁻⁹.",
        "Section 3.1",
        filters,
        lambda *ours: all(map(agrees, (tabled("table5", GC, cell) for cell in setup), ours)),
        f"{filters[0] / KIB} and {filters[1] / KIB} MiB, where 3% counts as agreeing.",
    )

    each = {v.name: pc.online_each(v, "bytes") / KIB for v in (RSA, DH, NR, GC)}
    yield judge(
        "An item costs 0.5 KiB online with RSA-PSI and DH-PSI, and about 4 with NR-PSI and GC-PSI.",
        "Section 3.1",
        list(each.values()),
        lambda *ours: [float(f"{value:.1g}") for value in ours] == [0.5, 0.5, 4, 4],
        ", ".join(f"{name} {figure}" for name, figure in each.items()) + " KiB.",
    )

    yield _ranks(
        "GC-PSI and DH-PSI send the most, and RSA-PSI and NR-PSI the least.",
        "Section 3.1",
        lambda v: pc.size(v, BASE) + pc.size(v, setup[1]) + pc.size(v, ONLINE),
        (RSA, NR),
        (GC, DH),
        lead="In all phases",
        unit=BYTES,
    )


def _updates(pc: Readings) -> Iterator[Claim]:
    update, setup = (
        pc.stored(GC, SERVER_SIZE, LOW, f"phases.{phase}.bytes") for phase in ("update", "setup")
    )
    yield judge(
        "An update needs no new filter.",
        "Section 2",
        [update, setup],
        lambda update, setup: update < setup / 100,
        f"Adding one item to 2²⁰ sends {_show(update, BYTES)}, and setup {_show(setup, BYTES)}.",
    )

    times = {each.name: pc.update_each(each, "seconds") for each in PAPERS}
    yield judge(
        "An update takes at most 0.15 ms an item, in every protocol.",
        "Table 3",
        list(times.values()),
        lambda *seconds: max(seconds) <= 0.15e-3,
        f"For each of 1,024 items: {_listed(times, SECONDS)}",
        different="the CPU; and psilab's update includes encrypting the item and committing it",
    )


def _others(pc: Readings) -> Iterator[Claim]:
    times = {each.name: pc.queried(each, 64, "phases.online.seconds") for each in PAPERS}
    yield judge(
        "Every protocol answers 64 items in under a second.",
        "Section 3.2.3",
        list(times.values()),
        lambda *seconds: max(seconds) < 1,
        _listed(times, SECONDS),
        different="the CPU",
    )

    ratios = [
        pc.of(each.query(PREPARED, adversary="malicious"), "seconds")
        / pc.queried(each, PREPARED, "seconds")
        for each in (NR, GC)
    ]
    yield judge(
        "Security against a malicious client costs NR-PSI and GC-PSI only a little.",
        "Section 4.2",
        ratios,
        lambda *values: max(values) <= SLIGHTLY,
        f"A run with 1,024 items takes {ratios[0]} and {ratios[1]} times as long, where up to "
        f"{SLIGHTLY} counts.",
        different="psilab uses SoftSpokenOT's check, and keeps its precomputed OTs",
    )
    yield not_measured(
        "On K-283, ECC-DH-PSI's setup is slower than DH-PSI's.", "Table 3", "psilab lacks K-283."
    )
    yield not_measured(
        "The database can be shared between two servers that do not collude.",
        "Appendix C",
        "psilab lacks the two-server variants.",
    )


def claims(evidence: Evidence) -> list[Claim]:
    pc = Readings(evidence)
    return [
        *_winners(pc),
        *_on_phones(on_phones(evidence)),
        *_scaling(pc),
        *_traffic(pc),
        *_updates(pc),
        *_others(pc),
    ]
