"""The paper's claims, each as a test of the records."""

from collections.abc import Iterator

from psilab.report.units import TIMES as X
from psilab.report.units import power

from ..claims import Claim, check
from ..comparison_plot import Series
from ..measurements import Measurements
from ..quantity import Origin
from . import DATA
from .benchmarks import AS_PUBLISHED, BARK, LARGE, LARGEST, NAIVE, PSSZ, SETTINGS
from .formulas import KAPPA, SIZES
from .sections import MORE_OTS, pssz_bits_a_bin, seconds, speed_ups
from .traffic import cells, mebibytes

PAPERS_CPU = "E5-2699 v3"
MARGIN = 0.1
"""By which a time, or a ratio of times, may miss its claim."""
ALMOST_ALL = 0.8
FAVOURED = "Our PSSZ has §5.2's split lists of masks, worth about 10%, which the paper's lacked."


def _from(least: int, series: Series) -> Series:
    """A claim about large sets needs every size up to 2^20, and takes in 2^24 if that was run."""
    needed = (n for n in series if n <= LARGE or series[n].origin is Origin.MEASURED)
    return {n: series[n] for n in needed if n >= least}


def _listed(ratios: Series) -> str:
    return ", ".join(f"{ratio}{X} at {power(n)}" for n, ratio in ratios.items())


def _faster(text: str, source: str, claimed: float, ratios: Series) -> Claim:
    needed = (1 - MARGIN) * claimed
    finding = f"{_listed(ratios)}. The bar is {needed:.2f}{X}, {MARGIN:.0%} under the claim."
    holds = all(ratio.value >= needed for ratio in ratios.values())
    return check(text, source, ratios.values(), holds, f"{finding} {FAVOURED}")


def _against_pssz(measured: Measurements) -> Iterator[Claim]:
    for setting in SETTINGS:
        text = f"3.1 to 3.6{X} as fast as PSSZ on large sets of 128-bit items ({setting})."
        yield _faster(text, "Abstract", 3.1, _from(LARGE, speed_ups(measured, 128, setting)))
    for n, claimed in ((LARGE, 2.8), (LARGEST, 2.3)):
        text = f"{claimed}{X} as fast as PSSZ on {power(n)} items of 64 bits (LAN)."
        yield _faster(text, "§6.3", claimed, {n: speed_ups(measured, 64, "LAN")[n]})
    every = [
        ratio
        for setting in SETTINGS
        for bits, pssz in PSSZ.items()
        for n, ratio in _from(0, speed_ups(measured, bits, setting)).items()
        if not pssz.needs_more_ots(n)
    ]
    wins = sum(ratio.value > 1 for ratio in every)
    yield check(
        "Faster than PSSZ in almost every case of Table 3.",
        "§6.3",
        every,
        wins >= ALMOST_ALL * len(every),
        f"In {wins} of {len(every)}, never counting {power(LARGEST)} items of 32 bits, where our "
        f"PSSZ needs more OTs. The bar is {ALMOST_ALL:.0%}; the paper has 28 of 30. {FAVOURED}",
    )
    ratio = speed_ups(measured, 32, "LAN")[LARGEST]
    text = f"PSSZ is the faster on {power(LARGEST)} items of 32 bits (LAN)."
    finding = f"PSSZ takes {ratio}{X} the time. {FAVOURED}"
    yield check(text, "§6.3", [ratio], ratio.value < 1, finding, different=MORE_OTS)


def _times(measured: Measurements) -> Iterator[Claim]:
    for text, source, n, phase, claimed in (
        ("2²⁰ items take 3.8 s on the LAN.", "Abstract", LARGE, "", 3.8),
        ("2²⁴ items take about a minute on the LAN.", "§6.3", LARGEST, "", 60),
        ("The online phase for 2²⁰ items takes 3.2 s on the LAN.", "§6.3", LARGE, "Online", 3.2),
    ):
        took, cpu = seconds(measured, BARK, "LAN", phase)[n], measured.cpu(BARK.workload(n))
        other_cpu = f"the CPU is {cpu or 'unknown'}, not a Xeon {PAPERS_CPU}"
        differs = [other_cpu] * (PAPERS_CPU not in cpu)
        differs += ["psilab extends the OT matrix online"] * bool(phase)
        holds = took.value <= (1 + MARGIN) * claimed
        yield check(text, source, [took], holds, f"{took} s.", different="; ".join(differs))
    ratio = seconds(measured, BARK, "LAN")[LARGEST] / seconds(measured, NAIVE, "LAN")[LARGEST]
    yield check(
        f"Only 4.3{X} as slow as naive hashing on very large sets ({power(LARGEST)}, LAN).",
        "Abstract",
        [ratio],
        ratio.value <= (1 + MARGIN) * 4.3,
        f"{ratio}{X}.",
        different="psilab hashes items before the clock starts, which favours naive hashing",
    )


def _traffic(measured: Measurements) -> Iterator[Claim]:
    savings = {n: mebibytes(measured, PSSZ[128], n) / mebibytes(measured, BARK, n) for n in SIZES}
    ratios = _from(2**16, savings)
    text = f"2.9 to 3.3{X} less traffic than PSSZ on large sets of 128-bit items."
    holds = all(round(ratio.value, 1) >= 2.9 for ratio in ratios.values())
    yield check(text, "§6.3", ratios.values(), holds, f"{_listed(ratios)}.")
    sound = [
        cell for cell in cells(measured, *AS_PUBLISHED) if cell.ours and not cell.is_misprinted
    ]
    off = [str(cell) for cell in sound if cell.differs]
    yield check(
        "Traffic is as Table 5 prints it, the table's own slips apart.",
        "Table 5",
        [cell.ours for cell in sound],
        not off,
        f"{len(sound) - len(off)} of {len(sound)} measured cells agree within 3% or the printed "
        f"rounding.{' Itemised: ' + '; '.join(off) + '.' if off else ''}",
    )


def _parameters(measured: Measurements) -> Iterator[Claim]:
    widths = {n: width for n in SIZES if (width := BARK.parameter(measured, n, "code_bits"))}
    off = [
        f"{letter} = {used} at {power(n)}"
        for name, letter in (("code_bits", "k"), ("mask_bits", "v"))
        for n, printed in zip(SIZES, DATA["table2"][name], strict=True)
        if (used := BARK.parameter(measured, n, name)) and used.value != printed
    ]
    yield check(
        "The parameters k and v are those of Table 2.",
        "§6.1",
        widths.values(),
        not off,
        f"the runs used {', '.join(off) or 'them at ' + ', '.join(map(power, widths))}. "
        "psilab takes s from the paper, and so does not confirm it.",
    )
    ots = {n: width / KAPPA for n, width in widths.items()}
    yield check(
        "An OPRF instance costs about as much as 3.5 extended OTs.",
        "Abstract",
        ots.values(),
        all(each.value <= 3.5 for each in ots.values()),
        f"the matrix's width over an OT's is {_listed(ots)}.",
    )
    shares = [
        share
        for bits, pssz in PSSZ.items()
        for n, width in widths.items()
        if pssz.parameter(measured, n, "effective_bits").value > 14
        and (share := width / pssz_bits_a_bin(measured, n, bits))
    ]
    cheaper = sum(share.value < 1 for share in shares)
    text = "The OT cost is below PSSZ's whenever an item's effective length exceeds 14 bits."
    finding = f"in {cheaper} of {len(shares)} such cases, by the runs' parameters."
    yield check(text, "§5.3", shares, cheaper == len(shares), finding)


def claims(measured: Measurements) -> Iterator[Claim]:
    for group in (_against_pssz, _times, _traffic, _parameters):
        yield from group(measured)
