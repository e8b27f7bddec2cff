"""The paper's claims, each as a test of the records."""

from psilab.report.units import power

from ..claims import Claim, check, not_measured
from ..measurements import Measurements
from .benchmarks import SIZES, workload
from .sections import TIMINGS

SPREAD = 1.25


def _linear(measured: Measurements, what: str, field: str) -> Claim:
    text = f"A union's {what} is linear in the size of the sets."
    totals = {size: measured.get(workload("2048", "union", size), field) for size in SIZES}
    each = {size: total / size for size, total in totals.items() if total}
    if len(each) < 3:
        return not_measured(text, "§5.1", "It needs three sizes at 2,048 bits.")
    values = [quantity.value for quantity in each.values()]
    return check(
        text,
        "§5.1",
        each.values(),
        max(values) <= SPREAD * min(values),
        f"From {power(min(each))} to {power(max(each))}, the most for an item is "
        f"{max(values) / min(values):.2f} times the least. The bar is {SPREAD}.",
    )


def _minor(measured: Measurements, what: str, timing: str) -> Claim:
    smallest = workload("2048", "union", SIZES[0])
    share = 100 * measured.get(smallest, TIMINGS[timing]) / measured.get(smallest, "seconds")
    return check(
        f"{what} takes under 5% of a run.",
        "§5.1",
        [share],
        share.value < 5,
        f"{share}%, in a union of {power(SIZES[0])} items at 2,048 bits.",
        different="psilab encrypts from tables, and its server randomises every reply in full",
    )


def claims(measured: Measurements) -> list[Claim]:
    return [
        _linear(measured, "time", "seconds"),
        _linear(measured, "traffic", "bytes"),
        _minor(measured, "The server's work", "Hom. ops"),
        _minor(measured, "Reading the replies", "Out time"),
    ]
