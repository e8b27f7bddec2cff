"""The paper's claims, each as a test of the records."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from psilab.report.units import BYTES, SECONDS, Unit, power

from ..claims import Claim, Verdict, check, lacking, not_measured
from ..comparison_plot import Series
from ..measurements import Measurements
from ..quantity import Quantity, agrees
from .benchmarks import DH, ECC, GC, LOW, NR, PAPERS, PREPARED, RSA, SERVER_SIZES, Variant
from .costs import BASE, KIB, ONLINE, SETUPS, Costs, on_phones, printed

LINEAR = 0.75, 1.25
"""The exponents of growth that count as linear."""
SLIGHTLY = 1.25


def _listed(values: Mapping[str, Quantity], unit: Unit) -> str:
    return ", ".join(f"{name} {value.in_unit(unit)}" for name, value in values.items()) + "."


def _ranking(
    cost: Callable[[Variant], Quantity], lead: str, unit: Unit = SECONDS
) -> Callable[..., Claim]:
    """The test of a claim that all of `lower` cost less than all of `higher`."""

    def test(
        text: str, source: str, lower: Sequence[Variant], higher: Sequence[Variant], **rest: str
    ) -> Claim:
        costs = {variant.name: cost(variant) for variant in (*lower, *higher)}
        holds = all(costs[a.name].value < costs[b.name].value for a in lower for b in higher)
        rising = dict(sorted(costs.items(), key=lambda entry: entry[1].value))
        return check(
            text, source, costs.values(), holds, f"{lead}: {_listed(rising, unit)}", **rest
        )

    return test


def _rankings(pc: Costs) -> Iterator[Claim]:
    base, others = _ranking(partial(pc.seconds, cost=BASE), "For 1,024 items"), (RSA, DH, ECC, NR)
    text = "DH-PSI has the fastest base phase, in either group."
    yield base(text, "Section 3.1", (DH, ECC), (RSA, NR, GC))
    yield base("GC-PSI has the slowest base phase.", "Section 3.2.1", others, [GC])

    ran = (n for n in SERVER_SIZES if all(pc.encryption(each, n) for each in PAPERS))
    size = max(ran, default=2**20)
    setup = _ranking(partial(pc.encryption, size=size), f"To encrypt {power(size)} items")
    text = "GC-PSI has the fastest setup: symmetric against public-key encryption."
    yield setup(text, "Section 3.1", [GC], others)

    online = _ranking(partial(pc.online_each, measure="seconds"), "For each of 1,024 items")
    text = "On a PC, GC-PSI's online phase is faster than RSA-PSI's, DH-PSI's and NR-PSI's."
    yield online(text, "Table 3", [GC], (RSA, DH, NR))
    text, curve = "It is also faster than ECC-DH-PSI's.", "the curve is P-256, not K-283"
    yield online(text, "Table 3", [GC], [ECC], different=curve)

    text = "On a phone, DH-PSI has the fastest online phase."
    if not (phones := on_phones(pc.measured)):
        yield not_measured(text, "Table 4", "No real device ran as a client: give -i INVENTORY.")
    for phone in phones:
        online = _ranking(partial(phone.seconds, cost=ONLINE), f"For one item on {phone}")
        different = "psilab is in C, uses any AES hardware, and commits to disk in this phase"
        yield online(text, "Table 4", [DH], (RSA, ECC, NR, GC), different=different)


def _linear(text: str, source: str, lines: Mapping[str, Series]) -> Claim:
    """By the two largest sizes that ran. Noise only adds, so the best runs count."""
    low, high = LINEAR
    shown, holds, refuted = [], True, False
    for name, line in lines.items():
        if len(ran := sorted(size for size in line if line[size].ends[0] > 0)) < 2:
            return lacking(text, source, (each for own in lines.values() for each in own.values()))
        small, large = ran[-2:]
        best, least, most = (
            math.log(line[large].ends[i] / line[small].ends[j], large / small)
            for i, j in ((0, 0), (0, 1), (1, 0))
        )
        shown.append(f"{name} {best:.2f} ({power(small)} to {power(large)})")
        holds &= low <= best <= high
        refuted |= most < low or least > high  # by every pair of repeats
    finding = f"Exponents of growth, where {low} to {high} counts: {', '.join(shown)}."
    if holds or refuted:
        return Claim(text, source, Verdict.HOLDS if holds else Verdict.FAILS, finding)
    return not_measured(text, source, f"The repeats differ too much to decide. {finding}")


def _scaling(pc: Costs) -> Iterator[Claim]:
    def queried(variant: Variant, field: str) -> Series:
        return {size: pc.queried(variant, size, field) for size in (64, PREPARED)}

    def online(variant: Variant) -> Series:
        fixed, _ = pc.queried(variant, 1, "online.seconds").ends
        return {size: time - fixed for size, time in queried(variant, "online.seconds").items()}

    text = "The base phase of GC-PSI and NR-PSI grows linearly with the items prepared for."
    lines = {
        "GC-PSI's time": queried(GC, "base.seconds"),
        "its traffic": queried(GC, "base.bytes"),
        "NR-PSI's traffic": queried(NR, "base.bytes"),
    }
    yield _linear(text, "Section 3.2.1", lines)
    lines = {each.name: {n: pc.encryption(each, n) for n in SERVER_SIZES} for each in PAPERS}
    yield _linear("Encryption grows linearly with the server's set.", "Section 3.2.2", lines)
    lines = {
        "time": {n: pc.building(GC, n, LOW) for n in SERVER_SIZES},
        "size": {n: pc.stored(GC, n, LOW, "phases.setup.bytes") for n in SERVER_SIZES},
    }
    yield _linear("So do the filter's time and size.", "Section 3.2.2", lines)
    text = "Beyond the first item, the online phase's time grows linearly with the client's set."
    yield _linear(text, "Section 3.2.3", {each.name: online(each) for each in PAPERS})


def _traffic(pc: Costs) -> Iterator[Claim]:
    text = "The filter of 2²⁰ items takes 1.8 MiB at a rate of 10⁻³, and 5.4 MiB at 10⁻⁹."
    high, low = filters = [pc.bytes(GC, cost) / KIB for cost in SETUPS]
    theirs = (printed("table5", GC, cost) for cost in SETUPS)
    finding = f"{high / KIB} and {low / KIB} MiB, where 3% counts as agreeing."
    holds = all(map(agrees, theirs, (high.value, low.value)))
    yield check(text, "Section 3.1", filters, holds, finding)

    text = (
        "An item costs 0.5 KiB online with RSA-PSI and DH-PSI, and about 4 with NR-PSI and GC-PSI."
    )
    each = {variant.name: pc.online_each(variant, "bytes") / KIB for variant in (RSA, DH, NR, GC)}
    holds = [float(f"{size.value:.1g}") for size in each.values()] == [0.5, 0.5, 4, 4]
    finding = ", ".join(f"{name} {size}" for name, size in each.items()) + " KiB."
    yield check(text, "Section 3.1", each.values(), holds, finding)

    def sent(variant: Variant) -> Quantity:
        return pc.bytes(variant, BASE) + pc.bytes(variant, SETUPS[1]) + pc.bytes(variant, ONLINE)

    text = "GC-PSI and DH-PSI send the most, and RSA-PSI and NR-PSI the least."
    yield _ranking(sent, "In all phases", BYTES)(text, "Section 3.1", (RSA, NR), (GC, DH))

    update, setup = (pc.stored(GC, 2**20, LOW, f"phases.{p}.bytes") for p in ("update", "setup"))
    finding = (
        f"Adding one item to 2²⁰ sends {update.in_unit(BYTES)}, and setup {setup.in_unit(BYTES)}."
    )
    holds = update.value < setup.value / 100
    yield check("An update needs no new filter.", "Section 2", [update, setup], holds, finding)


def _times(pc: Costs) -> Iterator[Claim]:
    text = "An update takes at most 0.15 ms an item, in every protocol."
    times = {each.name: pc.update_each(each, "seconds") for each in PAPERS}
    holds = all(time.value <= 0.15e-3 for time in times.values())
    finding = f"For each of 1,024 items: {_listed(times, SECONDS)}"
    different = "the CPU; and psilab's update includes encrypting the item and committing it"
    yield check(text, "Table 3", times.values(), holds, finding, different=different)

    text = "Every protocol answers 64 items in under a second."
    times = {each.name: pc.queried(each, 64, "online.seconds") for each in PAPERS}
    holds, finding = all(time.value < 1 for time in times.values()), _listed(times, SECONDS)
    yield check(text, "Section 3.2.3", times.values(), holds, finding, different="the CPU")

    nr, gc = (
        pc.of(each.query(PREPARED, adversary="malicious"), "seconds")
        / pc.of(each.query(PREPARED), "seconds")
        for each in (NR, GC)
    )
    yield check(
        "Security against a malicious client costs NR-PSI and GC-PSI only a little.",
        "Section 4.2",
        [nr, gc],
        max(nr.value, gc.value) <= SLIGHTLY,
        f"A run with 1,024 items takes {nr} and {gc} times as long, where up to {SLIGHTLY} counts.",
        different="psilab uses SoftSpokenOT's check, and keeps its precomputed OTs",
    )


def claims(measured: Measurements) -> Iterator[Claim]:
    for group in (_rankings, _scaling, _traffic, _times):
        yield from group(Costs(measured))
