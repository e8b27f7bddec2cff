"""Kolesnikov, Kumaresan, Rosulek and Trieu 2016: Tables 1 to 5, and the claims about them."""

from psilab.commands.reproduce.papers.evidence import Evidence
from psilab.commands.reproduce.papers.exhibits import Exhibit
from psilab.commands.reproduce.papers.kkrt16.formulas import DATA
from psilab.commands.reproduce.papers.kkrt16.parameters import table1, table2
from psilab.commands.reproduce.papers.kkrt16.times import (
    LISTS_NOTE,
    emulator_table,
    speed_up_plot,
    table3,
    table4,
    time_plot,
)
from psilab.commands.reproduce.papers.kkrt16.traffic import difference_table, table5, traffic_plot
from psilab.commands.reproduce.papers.kkrt16.trials import COST_MODEL, trials
from psilab.commands.reproduce.papers.kkrt16.verdicts import claims
from psilab.commands.reproduce.papers.paper import Paper


def exhibits(evidence: Evidence) -> list[Exhibit]:
    makers = (table1, table2, table3, time_plot, speed_up_plot, table4, table5, traffic_plot)
    return [
        *(make(evidence) for make in makers),
        difference_table(evidence),
        emulator_table(evidence),
    ]


PAPER = Paper(
    title="Efficient Batched Oblivious PRF with Applications to Private Set Intersection",
    citation="Kolesnikov, Kumaresan, Rosulek and Trieu 2016",
    machines=DATA["machines"],
    trials=list(trials()),
    cost_model=COST_MODEL,
    exhibits=exhibits,
    claims=claims,
    differences=[
        "All three protocols are psilab's own code, on the same kernels. A ratio of two of them "
        "tests the protocols, and a ratio to the paper's time also the code and the machine.",
        "BaRK-OPRF-PSI is bark with the paper's choices: 1.2n bins, a stash and plain masks.",
        LISTS_NOTE,
        "On 2²⁴ items of 32 bits, psilab's PSSZ needs two OTs a bin, and the paper's one.",
        "psilab's clock starts once the items are hashed to 128 bits; the paper's includes that.",
        "The paper's offline phase includes extending the OT matrix. psilab's base phase does not.",
        "The paper gives its LAN a latency and no rate, so here it has no cap, and the 0.2 ms are "
        "taken as the round trip.",
    ],
)
