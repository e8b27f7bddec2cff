"""The paper's claims, each as a test of the records."""

from collections import Counter
from collections.abc import Iterator

from psilab.report.units import RATIO, SECONDS, power
from psilab.report.units import TIMES as X

from ..bars import TOLERANCE, Check, Outcome, at_least, at_most, counted
from ..claims import Claim
from ..measurements import Measurements
from ..quantity import Series
from . import proposals
from .benchmarks import AS_PUBLISHED, BARK, LARGE, LARGEST, LISTS, NAIVE, PSSZ, SETTINGS
from .formulas import BYTES_TOLERANCE, KAPPA, SIZES, effective_bits
from .sections import MORE_OTS, seconds, speed_ups
from .traffic import cells, mebibytes

PAPERS_CPU = "E5-2699 v3"
ALMOST_ALL = 0.8
LINKS = {"LAN": "0.2 ms", "WAN": "50 MB/s and 96 ms"}
THREADS = "one thread a party"
BASELINE = "against Pinkas et al.'s own code"
WITHOUT_BASE = "Both directions, without the base OTs."
HASHING = "psilab hashes the items before the clock starts"
SPEED_UPS = (
    (3.6, LARGE, 128, "LAN", "§6.3"),
    (3.6, LARGEST, 128, "LAN", "§6.3"),
    (3.1, LARGE, 128, "WAN", "Abstract, Table 3"),
    (3.6, LARGEST, 128, "WAN", "Abstract, Table 3"),
    (2.8, LARGE, 64, "LAN", "§6.3"),
    (2.3, LARGEST, 64, "LAN", "§6.3"),
)


def _listed(ratios: Series) -> str:
    return ", ".join(f"{ratio.in_unit(RATIO)} at {power(n)}" for n, ratio in ratios.items())


def _against_pssz(measured: Measurements) -> Iterator[Claim]:
    for claimed, n, bits, setting, source in SPEED_UPS:
        text = f"{claimed}{X} as fast as PSSZ on {power(n)} items of {bits} bits ({setting})."
        ratio, bar = speed_ups(measured, bits, setting)[n], claimed / TOLERANCE
        yield Claim(text, source, f"{LINKS[setting]}, {THREADS}, {BASELINE}.").judged(
            [at_least(ratio, bar)],
            f"{ratio.in_unit(RATIO)}. The bar is {RATIO.show(bar)}.",
            [LISTS] * (setting == "LAN"),
        )
    text = f"PSSZ is the faster on {power(LARGEST)} items of 32 bits (LAN)."
    ratio = speed_ups(measured, 32, "LAN")[LARGEST]
    yield Claim(text, "§6.3", f"{LINKS['LAN']}, {THREADS}, {BASELINE}.").judged(
        [at_most(ratio, 1)], f"PSSZ takes {ratio.in_unit(RATIO)} the time.", [MORE_OTS, LISTS]
    )


def _almost_always(measured: Measurements) -> Claim:
    """Without 2^24, so that --full does not change what is claimed."""
    cases = [
        at_least(ratio, 1)
        for setting in SETTINGS
        for bits in PSSZ
        for n, ratio in speed_ups(measured, bits, setting).items()
        if n <= LARGE
    ]
    count, needed = Counter(case.outcome for case in cases), ALMOST_ALL * len(cases)
    won, lost, noisy = (count[each] for each in (Outcome.MET, Outcome.MISSED, Outcome.NOISY))
    if won >= needed:
        outcome = Outcome.MET
    elif len(cases) - lost < needed:
        outcome = Outcome.MISSED
    else:
        outcome = Outcome.NOISY if noisy else Outcome.CLOSE
    conditions = f"Table 3 up to {power(LARGE)}, where it wins all {len(cases)}, {BASELINE}."
    return Claim("Faster than PSSZ in almost every case.", "§6.3", conditions).judged(
        [Check(case.quantity, outcome) for case in cases],
        f"Of {len(cases)} cases it wins {won} and clearly loses {lost}; the intervals leave "
        f"{len(cases) - won - lost} open. The bar is {ALMOST_ALL:.0%}.",
        [LISTS],
    )


def _times(measured: Measurements) -> Iterator[Claim]:
    conditions = f"{LINKS['LAN']}, {THREADS}, on a Xeon {PAPERS_CPU}."
    for text, source, n, phase, claimed in (
        ("2²⁰ items take 3.8 s on the LAN.", "Abstract, Table 3", LARGE, "", 3.8),
        ("2²⁴ items take about a minute on the LAN.", "§6.3", LARGEST, "", 60),
        ("The online phase for 2²⁰ items takes 3.2 s on the LAN.", "§6.3", LARGE, "Online", 3.2),
    ):
        took, cpu = seconds(measured, BARK, "LAN", phase)[n], measured.cpu(BARK.workload(n))
        different = [f"the CPU is {cpu or 'unknown'}"] * (PAPERS_CPU not in cpu) + [HASHING]
        different += ["psilab extends the OT matrix online"] * bool(phase)
        bar = claimed * TOLERANCE
        finding = f"{took.in_unit(SECONDS)}. The bar is {SECONDS.show(bar)}."
        yield Claim(text, source, conditions).judged([at_most(took, bar)], finding, different)

    text = f"Only 4.3{X} as slow as naive hashing on {power(LARGEST)} items (LAN)."
    ratio = seconds(measured, BARK, "LAN")[LARGEST] / seconds(measured, NAIVE, "LAN")[LARGEST]
    bar = 4.3 * TOLERANCE
    yield Claim(text, "Abstract, Table 3", f"{LINKS['LAN']}, {THREADS}, hashing included.").judged(
        [at_most(ratio, bar)],
        f"{ratio.in_unit(RATIO)}. The bar is {RATIO.show(bar)}.",
        [f"{HASHING}, which favours naive hashing"],
    )


def _traffic(measured: Measurements) -> Iterator[Claim]:
    def savings(bits: int) -> Series:
        return {n: mebibytes(measured, PSSZ[bits], n) / mebibytes(measured, BARK, n) for n in SIZES}

    text = f"2.9 to 3.3{X} less traffic than PSSZ on large sets of 128-bit items."
    ratios = {n: r for n, r in savings(128).items() if n >= 2**16 and (r or n < LARGEST)}
    bar = 2.9 / BYTES_TOLERANCE
    yield Claim(text, "§6.3, Table 5", f"From 2¹⁶ items. {WITHOUT_BASE}").judged(
        [at_least(ratio, bar) for ratio in ratios.values()],
        f"{_listed(ratios)}. The bar is {RATIO.show(bar)}.",
    )

    text = "Less traffic than PSSZ whenever an item's effective length exceeds 14 bits."
    checks = [
        at_least(ratio, 1)
        for bits in PSSZ
        for n, ratio in savings(bits).items()
        if ratio and effective_bits(n, bits) > 14
    ]
    cheaper = sum(check.outcome is Outcome.MET for check in checks)
    yield Claim(text, "§5.3", f"Table 1's sizes and lengths. {WITHOUT_BASE}").judged(
        checks, f"In {cheaper} of the {len(checks)} such cases that ran."
    )

    sound = [
        cell for cell in cells(measured, *AS_PUBLISHED) if cell.ours and not cell.is_misprinted
    ]
    unlike = [cell for cell in sound if cell.variant.needs_more_ots(cell.n)]
    sound = [cell for cell in sound if cell not in unlike]
    off = [str(cell) for cell in sound if cell.differs]
    text = "Traffic is as Table 5 prints it, the table's own slips apart."
    yield Claim(text, "Table 5", WITHOUT_BASE).judged(
        [counted(cell.ours, not cell.differs) for cell in sound],
        f"{len(sound) - len(off)} of {len(sound)} measured cells agree within 3% or the printed "
        f"rounding.{' Itemised: ' + '; '.join(off) + '.' if off else ''}"
        + "".join(f" {cell} is left out: {MORE_OTS}." for cell in unlike),
    )


def _instance_cost(measured: Measurements) -> Claim:
    """The client sends the OT matrix and little else. An extended OT is a row of 128 bits."""
    sent, bins, stash = (
        BARK.on_any_link(measured, LARGE, field)
        for field in ("client.bytes_sent", "parameters.bins", "parameters.stash")
    )
    ots, bar = 8 * sent / (bins + stash) / KAPPA, 3.5 * BYTES_TOLERANCE
    return Claim(
        "An OPRF instance costs about as much as 3.5 extended OTs.",
        "Abstract, §5.3",
        "A large batch, with the OT matrix's traffic as the measure of cost.",
    ).judged(
        [at_most(ots, bar)],
        f"At {power(LARGE)} items, the client sends {ots.in_unit(RATIO)} an OT's {KAPPA} bits "
        f"for each instance. The bar is {RATIO.show(bar)}.",
    )


def claims(measured: Measurements) -> list[Claim]:
    return [
        *_against_pssz(measured),
        _almost_always(measured),
        *_times(measured),
        *_traffic(measured),
        _instance_cost(measured),
        *proposals.claims(measured),
    ]
