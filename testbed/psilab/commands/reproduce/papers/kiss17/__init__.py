"""Kiss, Liu, Schneider, Asokan and Pinkas 2017: see docs/reproduce-kiss17.md."""

from psilab.commands.reproduce.papers.evidence import Evidence
from psilab.commands.reproduce.papers.exhibits import Exhibit
from psilab.commands.reproduce.papers.kiss17 import (
    accounts,
    claims,
    figures,
    scenarios,
    tables,
    trials,
)
from psilab.commands.reproduce.papers.kiss17.published import DATA
from psilab.commands.reproduce.papers.kiss17.readings import Readings, on_phones
from psilab.commands.reproduce.papers.paper import Paper


def exhibits(evidence: Evidence) -> list[Exhibit]:
    pc, phones = Readings(evidence), on_phones(evidence)
    return [
        tables.table3(pc),
        tables.per_item(pc),
        tables.table4(phones),
        tables.table5(pc),
        accounts.table(pc),
        *figures.plots(pc),
        *scenarios.grids(pc, phones),
    ]


PAPER = Paper(
    title="Private Set Intersection for Unequal Set Sizes with Mobile Applications",
    citation="Kiss, Liu, Schneider, Asokan and Pinkas 2017",
    machines=DATA["machines"],
    trials=trials.trials(),
    cost_model="Costs are a time for each item on a recent x86-64 core without AVX-512 IFMA, plus "
    "the link's. With IFMA, public-key runs take about a quarter of that.",
    exhibits=exhibits,
    claims=claims.claims,
    differences=[
        "The rows are psilab's protocols with the paper's choices: 2,048-bit groups, a Bloom "
        "filter, two labels a bit, and one thread a party. ECC-DH-PSI runs on P-256, where the "
        "paper's PC used K-283. The rows marked “defaults” are psilab's own choices: a "
        "cuckoo filter and one label a bit.",
        "Outside the phone tables, both of psilab's parties run on one machine, over an emulated "
        "1 Gbit/s link.",
        "The paper's KB and MB are KiB and MiB.",
    ],
)
