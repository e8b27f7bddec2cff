"""Cong et al. 2021: Tables 1 to 6, and the claims about them."""

from psilab.commands.reproduce.papers.claims import Claim, judge, not_measured
from psilab.commands.reproduce.papers.cong21.tables import FROBENIUS, exhibits
from psilab.commands.reproduce.papers.cong21.trials import COST_MODEL, DATA, SETTINGS, TRIALS
from psilab.commands.reproduce.papers.evidence import Evidence
from psilab.commands.reproduce.papers.paper import Paper

MARGIN = 0.1
BOUND = 2.0**-40


def _traffic(evidence: Evidence, table: str, client_size: int, claimed: float) -> Claim:
    setting = next(each for each in SETTINGS[table] if each.client_size == client_size)
    megabytes = evidence.figure(setting.point, "bytes") / 1e6
    labels = f" with labels of {setting.label_size} bytes" if setting.label_size else ""
    return judge(
        f"A query of {client_size:,} items among 2²⁰{labels} takes {claimed} MB.",
        table.replace("table", "Table "),
        [megabytes],
        lambda ours: ours <= (1 + MARGIN) * claimed,
        f"{megabytes} MB. The bar is {MARGIN:.0%} over the claim.",
    )


def _false_positives(evidence: Evidence) -> Claim:
    bounds = {
        setting.parameters: bound
        for settings in SETTINGS.values()
        for setting in settings
        if setting.parameters != "auto"
        and (bound := evidence.figure(setting.point, "false_positive_bound"))
    }
    above = [
        f"{name} {bound / BOUND} times" for name, bound in bounds.items() if bound.value > BOUND
    ]
    return judge(
        "A run has a false positive with a chance of at most 2⁻⁴⁰.",
        "§5.1",
        list(bounds.values()),
        lambda *each: max(each) <= BOUND,
        f"psilab's bound, which counts every partition as full, is above that for {len(above)} of "
        f"the {len(bounds)} sets that ran{': ' * bool(above)}{', '.join(above)}.",
    )


def _growth(evidence: Evidence) -> Claim:
    small, large = (
        evidence.figure(setting.point, "bytes")
        for setting in SETTINGS["table1"]
        if setting.parameters in ("1M-1024-com", "16M-1024")
    )
    return judge(
        "A server 16 times as large needs less than twice the traffic.",
        "Table 1",
        [small, large],
        lambda small, large: large < 2 * small,
        f"{large / small} times, from 2²⁰ to 2²⁴ with 1,024 items.",
    )


def claims(evidence: Evidence) -> list[Claim]:
    return [
        _traffic(evidence, "table1", 1024, 2.4),
        _traffic(evidence, "table3", 256, 11.2),
        _false_positives(evidence),
        _growth(evidence),
        not_measured(
            "Traffic can grow more slowly than the logarithm of the server's set.",
            "§5.4",
            FROBENIUS,
        ),
        not_measured(
            "Eight shards serve 2³¹ items in 76.2 MB.",
            "§5.2",
            "psilab does not shard a server's set.",
        ),
        not_measured(
            "It sends less than the rival protocols.", "Table 2", "psilab lacks those protocols."
        ),
    ]


PAPER = Paper(
    title="Labeled PSI from Homomorphic Encryption with Reduced Computation and Communication",
    citation="Cong, Cruz Moreno, Botelho da Gama, Dai, Iliashenko, Laine and Rosenberg 2021",
    machines=DATA["machines"],
    trials=TRIALS,
    cost_model=COST_MODEL,
    exhibits=exhibits,
    claims=claims,
    differences=[
        "The paper's online time is the server's alone. psilab's is both parties', OPRF included.",
        "The paper's OPRF is on the curve FourQ. psilab's is on P-256, which is slower except with "
        "AVX-512 IFMA, and is most of the offline time.",
        "The paper's sets for 2²⁸ items need a larger plaintext modulus than psilab has, so those "
        "rows take psilab's parameters.",
        "psilab's MB are 10⁶ bytes. The paper does not say what its own are.",
    ],
)
