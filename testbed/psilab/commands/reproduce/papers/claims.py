"""A paper's claims, and what the records say of each."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from psilab.commands.reproduce.papers.figure import Figure, Kind


class Verdict(StrEnum):
    HOLDS = "holds"
    FAILS = "does not hold"
    DIFFERENT = "different conditions"
    NOT_MEASURED = "not measured"


class Claim(NamedTuple):
    text: str
    source: str
    """Where the paper makes it."""
    verdict: Verdict
    finding: str


def not_measured(text: str, source: str, why: str) -> Claim:
    return Claim(text, source, Verdict.NOT_MEASURED, why)


def lacking(text: str, source: str, figures: Iterable[Figure]) -> Claim:
    """With the reasons that the empty figures give."""
    reasons = dict.fromkeys(figure.note for figure in figures if figure.note and not figure)
    why = " ".join(["These records lack figures that it needs.", *reasons])
    return not_measured(text, source, why)


def judge(
    text: str,
    source: str,
    figures: Sequence[Figure],
    test: Callable[..., bool],
    finding: str,
    *,
    different: str = "",
) -> Claim:
    """`test` gets the figures' values, unless one is empty or extrapolated, which settles nothing.

    `different` names conditions, such as the CPU, that keep these runs from deciding the claim.
    """
    if not figures or not all(figures):
        return lacking(text, source, figures)
    if any(figure.kind is Kind.EXTRAPOLATED for figure in figures):
        return not_measured(text, source, f"Only extrapolated: {finding}")
    if any(figure.kind is Kind.FORMULA for figure in figures):
        finding = f"By formula: {finding}"
    holds = test(*(figure.value for figure in figures))
    if different:
        outcome = f"{finding} That {'meets' if holds else 'misses'} the claim."
        return Claim(text, source, Verdict.DIFFERENT, f"{outcome} What differs: {different}.")
    return Claim(text, source, Verdict.HOLDS if holds else Verdict.FAILS, finding)
