"""The paper's claims, each as a test of the records."""

from collections.abc import Iterator, Sequence

from psilab.commands.reproduce.papers.claims import Claim, judge, not_measured
from psilab.commands.reproduce.papers.evidence import Evidence
from psilab.commands.reproduce.papers.figure import Figure, Kind, power
from psilab.commands.reproduce.papers.kkrt16.formulas import DATA, KAPPA, SIZES
from psilab.commands.reproduce.papers.kkrt16.parameters import TABLE2, pssz_bits_a_bin
from psilab.commands.reproduce.papers.kkrt16.times import MORE_OTS, seconds, speed_up
from psilab.commands.reproduce.papers.kkrt16.traffic import cells, mebibytes
from psilab.commands.reproduce.papers.kkrt16.trials import (
    AS_PUBLISHED,
    BARK,
    LARGE,
    LARGEST,
    NAIVE,
    PSSZ,
    SETTINGS,
)

X = "\N{MULTIPLICATION SIGN}"
PAPERS_CPU = "E5-2699 v3"
MARGIN = 0.1
"""By which a time, or a ratio of times, may miss its claim."""
ALMOST_ALL = 0.8
FAVOURED = "Our PSSZ has §5.2's split lists of masks, worth about 10%, which the paper's lacked."


def _from(least: int, figures: dict[int, Figure]) -> dict[int, Figure]:
    """A claim about large sets needs every size up to 2^20, and takes in 2^24 if that was run."""
    return {
        n: figure
        for n, figure in figures.items()
        if n >= least and (n <= LARGE or figure.kind is Kind.MEASURED)
    }


def _listed(ratios: dict[int, Figure]) -> str:
    return ", ".join(f"{ratio}{X} at {power(n)}" for n, ratio in ratios.items())


def _faster(text: str, source: str, claimed: float, ratios: dict[int, Figure]) -> Claim:
    needed = (1 - MARGIN) * claimed
    finding = f"{_listed(ratios)}. The bar is {needed:.2f}{X}, {MARGIN:.0%} under the claim."
    figures = list(ratios.values())
    return judge(text, source, figures, lambda *each: min(each) >= needed, f"{finding} {FAVOURED}")


def _almost_always(evidence: Evidence) -> Claim:
    every = [
        ratio
        for setting in SETTINGS
        for bits, pssz in PSSZ.items()
        for n, ratio in _from(0, {n: speed_up(evidence, bits, setting, n) for n in SIZES}).items()
        if not pssz.needs_more_ots(n)
    ]
    wins = sum(ratio.value > 1 for ratio in every)
    return judge(
        "Faster than PSSZ in almost every case of Table 3.",
        "§6.3",
        every,
        lambda *_: wins >= ALMOST_ALL * len(every),
        f"In {wins} of {len(every)}, never counting {power(LARGEST)} items of 32 bits, where our "
        f"PSSZ needs more OTs. The bar is {ALMOST_ALL:.0%}; the paper has 28 of 30. {FAVOURED}",
    )


def _against_pssz(evidence: Evidence) -> Iterator[Claim]:
    for setting in SETTINGS:
        ratios = _from(LARGE, {n: speed_up(evidence, 128, setting, n) for n in SIZES})
        text = f"3.1 to 3.6{X} as fast as PSSZ on large sets of 128-bit items ({setting})."
        yield _faster(text, "Abstract", 3.1, ratios)
    for n, claimed in ((LARGE, 2.8), (LARGEST, 2.3)):
        text = f"{claimed}{X} as fast as PSSZ on {power(n)} items of 64 bits (LAN)."
        yield _faster(text, "§6.3", claimed, {n: speed_up(evidence, 64, "LAN", n)})
    yield _almost_always(evidence)
    ratio = speed_up(evidence, 32, "LAN", LARGEST)
    yield judge(
        f"PSSZ is the faster on {power(LARGEST)} items of 32 bits (LAN).",
        "§6.3",
        [ratio],
        lambda value: value < 1,
        f"PSSZ takes {ratio}{X} the time. {FAVOURED}",
        different=MORE_OTS,
    )


def _other_cpu(evidence: Evidence, n: int) -> str:
    result = evidence.result(BARK.point(n))
    cpu = result.samples[-1].fields.part("client").part("machine").text("cpu") if result else ""
    return "" if PAPERS_CPU in cpu else f"the CPU is {cpu or 'unknown'}, not a Xeon {PAPERS_CPU}"


def _takes(text: str, source: str, claimed: float, took: Figure, differs: Sequence[str]) -> Claim:
    return judge(
        text,
        source,
        [took],
        lambda value: value <= (1 + MARGIN) * claimed,
        f"{took} s.",
        different="; ".join(filter(None, differs)),
    )


def _times(evidence: Evidence) -> Iterator[Claim]:
    for n, source, claimed, words in (
        (LARGE, "Abstract", 3.8, "3.8 s"),
        (LARGEST, "§6.3", 60, "about a minute"),
    ):
        text, took = f"{power(n)} items take {words} on the LAN.", seconds(evidence, BARK, "LAN", n)
        yield _takes(text, source, claimed, took, [_other_cpu(evidence, n)])
    yield _takes(
        f"The online phase for {power(LARGE)} items takes 3.2 s on the LAN.",
        "§6.3",
        3.2,
        seconds(evidence, BARK, "LAN", LARGE, "Online"),
        [_other_cpu(evidence, LARGE), "psilab extends the OT matrix online"],
    )
    ratio = seconds(evidence, BARK, "LAN", LARGEST) / seconds(evidence, NAIVE, "LAN", LARGEST)
    yield judge(
        f"Only 4.3{X} as slow as naive hashing on very large sets ({power(LARGEST)}, LAN).",
        "Abstract",
        [ratio],
        lambda value: value <= (1 + MARGIN) * 4.3,
        f"{ratio}{X}.",
        different="psilab hashes items before the clock starts, which favours naive hashing",
    )


def _traffic(evidence: Evidence) -> Iterator[Claim]:
    savings = {n: mebibytes(evidence, PSSZ[128], n) / mebibytes(evidence, BARK, n) for n in SIZES}
    ratios = _from(2**16, savings)
    yield judge(
        f"2.9 to 3.3{X} less traffic than PSSZ on large sets of 128-bit items.",
        "§6.3",
        list(ratios.values()),
        lambda *each: round(min(each), 1) >= 2.9,
        f"{_listed(ratios)}.",
    )
    run = [cell for variant in AS_PUBLISHED for cell in cells(evidence, variant) if cell.ours]
    sound = [cell for cell in run if not cell.is_slip]
    off = [f"{cell.variant} at {power(cell.n)}" for cell in sound if not cell.agrees]
    yield judge(
        "Traffic is as Table 5 prints it, the table's own slips apart.",
        "Table 5",
        [cell.ours for cell in sound],
        lambda *_: not off,
        f"{len(sound) - len(off)} of {len(sound)} measured cells agree within 3% or the printed "
        f"rounding.{' Itemised: ' + '; '.join(off) + '.' if off else ''}",
    )


def _parameters(evidence: Evidence) -> Iterator[Claim]:
    widths = {n: BARK.parameter(evidence, n, "code_bits") for n in SIZES}
    run = {n: width for n, width in widths.items() if width}
    off = [
        f"{letter} = {used} at {power(n)}"
        for name, letter in TABLE2.items()
        if name != "stash"
        for n, printed in zip(SIZES, DATA["table2"][name], strict=True)
        if (used := BARK.parameter(evidence, n, name)) and used.value != printed
    ]
    yield judge(
        "The parameters k and v are those of Table 2.",
        "§6.1",
        list(run.values()),
        lambda *_: not off,
        f"the runs used {', '.join(off) or 'them at ' + ', '.join(map(power, run))}. "
        "psilab takes s from the paper, and so does not confirm it.",
    )
    ots = {n: width / KAPPA for n, width in run.items()}
    yield judge(
        "An OPRF instance costs about as much as 3.5 extended OTs.",
        "Abstract",
        list(ots.values()),
        lambda *each: max(each) <= 3.5,
        f"the matrix's width over an OT's is {_listed(ots)}.",
    )
    shares = [
        share
        for bits, pssz in PSSZ.items()
        for n in SIZES
        if pssz.parameter(evidence, n, "effective_bits").value > 14
        and (share := widths[n] / pssz_bits_a_bin(evidence, n, bits))
    ]
    cheaper = sum(share.value < 1 for share in shares)
    yield judge(
        "The OT cost is below PSSZ's whenever an item's effective length exceeds 14 bits.",
        "§5.3",
        shares,
        lambda *each: max(each) < 1,
        f"in {cheaper} of {len(shares)} such cases, by the runs' parameters.",
    )


def claims(evidence: Evidence) -> list[Claim]:
    return [
        *_against_pssz(evidence),
        *_times(evidence),
        *_traffic(evidence),
        *_parameters(evidence),
        not_measured(
            "The time does not depend on the items' length.",
            "§6.3",
            "psilab hashes every item to 128 bits before the clock starts, so a run cannot tell.",
        ),
        not_measured(
            "A hybrid could pick the better OPRF for each set size and item length.",
            "§6.3",
            "psilab has no hybrid.",
        ),
        not_measured("The OPRF also gives keyword search.", "§1", "psilab has no keyword search."),
    ]
