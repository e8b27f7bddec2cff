"""A paper's claims, and what the records say of each."""

from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import NamedTuple

from .quantity import Origin, Quantity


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


def lacking(text: str, source: str, quantities: Iterable[Quantity]) -> Claim:
    """With the reasons that the empty quantities give."""
    reasons = dict.fromkeys(
        quantity.note for quantity in quantities if quantity.note and not quantity
    )
    why = " ".join(["These records lack figures that it needs.", *reasons])
    return not_measured(text, source, why)


def check(
    text: str,
    source: str,
    quantities: Collection[Quantity],
    holds: bool,
    finding: str,
    *,
    different: str = "",
) -> Claim:
    """`holds` follows from the quantities, and is ignored if one is empty or extrapolated.

    `different` names conditions, such as the CPU, that keep these runs from deciding the claim.
    """
    if not quantities or not all(quantities):
        return lacking(text, source, quantities)
    if any(quantity.origin is Origin.EXTRAPOLATED for quantity in quantities):
        return not_measured(text, source, f"Only extrapolated: {finding}")
    if any(quantity.origin is Origin.FORMULA for quantity in quantities):
        finding = f"By formula: {finding}"
    if different:
        outcome = f"{finding} That {'meets' if holds else 'misses'} the claim."
        return Claim(text, source, Verdict.DIFFERENT, f"{outcome} What differs: {different}.")
    return Claim(text, source, Verdict.HOLDS if holds else Verdict.FAILS, finding)
