"""Davidson and Cid 2017: Tables 3 to 5, and the claims about them."""

from psilab.commands.reproduce.papers.claims import Claim, judge, not_measured
from psilab.commands.reproduce.papers.davidson17 import tables
from psilab.commands.reproduce.papers.davidson17.trials import (
    COST_MODEL,
    DATA,
    SIZES,
    TRIALS,
    point,
)
from psilab.commands.reproduce.papers.evidence import Evidence
from psilab.commands.reproduce.papers.figure import power
from psilab.commands.reproduce.papers.paper import Paper

SPREAD = 1.25


def _linear(evidence: Evidence, what: str, reading: tables.Reading) -> Claim:
    each = {
        size: figure / size
        for size in SIZES
        if (figure := reading(evidence, point("2048", "union", size)))
    }
    text = f"A union's {what} is linear in the size of the sets."
    if len(each) < 3:
        return not_measured(text, "§5.1", "It needs three sizes at 2,048 bits.")
    values = [figure.value for figure in each.values()]
    return judge(
        text,
        "§5.1",
        list(each.values()),
        lambda *ours: max(ours) <= SPREAD * min(ours),
        f"From {power(min(each))} to {power(max(each))}, the most for an item is "
        f"{max(values) / min(values):.2f} times the least. The bar is {SPREAD}.",
    )


def _minor(evidence: Evidence, what: str, reading: tables.Reading) -> Claim:
    at = point("2048", "union", SIZES[0])
    share = 100 * reading(evidence, at) / tables.full(evidence, at)
    return judge(
        f"{what} takes under 5% of a run.",
        "§5.1",
        [share],
        lambda share: share < 5,
        f"{share}%, in a union of {power(SIZES[0])} items at 2,048 bits.",
        different="psilab encrypts from tables, and its server randomises every reply in full",
    )


def claims(evidence: Evidence) -> list[Claim]:
    return [
        _linear(evidence, "time", tables.full),
        _linear(evidence, "traffic", tables.megabytes),
        _minor(evidence, "The server's work", tables.homomorphic),
        _minor(evidence, "Reading the replies", tables.output),
        not_measured(
            "A trusted party's signature on the filter authenticates the client's set.",
            "§3.3",
            "psilab lacks the authenticated variant.",
        ),
    ]


PAPER = Paper(
    title="An Efficient Toolkit for Computing Private Set Operations",
    citation="Davidson and Cid 2017",
    machines=DATA["machines"],
    trials=TRIALS,
    cost_model=COST_MODEL,
    exhibits=tables.exhibits,
    claims=claims,
    differences=[
        "The paper runs on 8 cores, which it finds 3 times as fast as one. psilab runs on one "
        "thread a party.",
        "The paper's server sends two ciphertexts an item. psilab's sends one, and for a union the "
        "item itself, sealed in 270 bytes.",
    ],
)
