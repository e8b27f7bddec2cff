"""Tables 1 and 2, which follow from formulas. Beside them stands what the runs used."""

from psilab.commands.reproduce.papers.evidence import Evidence
from psilab.commands.reproduce.papers.exhibits import Grid, Heading, Pair, Row
from psilab.commands.reproduce.papers.figure import Figure, agrees, formula, power, published
from psilab.commands.reproduce.papers.kkrt16 import formulas
from psilab.commands.reproduce.papers.kkrt16.formulas import DATA, OT_BITS, SIZES
from psilab.commands.reproduce.papers.kkrt16.trials import BARK, PSSZ

L = "\N{SCRIPT SMALL L}"
IN_RUNS = "In psilab's runs"
TABLE2 = {"stash": "s", "code_bits": "k", "mask_bits": "v"}


def _code_bits(n: int) -> Figure:
    how = "the least k, in whole bytes, at which Lemma 3 gives 2^-40 for (3 + s)n code words"
    return formula(formulas.code_bits(n), how)


def _checked(paper: Figure, ours: Figure) -> Pair:
    if not agrees(paper, ours.value, tolerance=0.01):
        paper = paper.noting("A slip in the paper: its own formula gives the figure below.")
    return Pair(paper, ours)


def pssz_bits_a_bin(evidence: Evidence, n: int, item_bits: int) -> Figure:
    return OT_BITS * PSSZ[item_bits].parameter(evidence, n, "ots_per_bin")


def table1(evidence: Evidence) -> Grid:
    rows = []
    for index, n in enumerate(SIZES):
        for bits in PSSZ:
            effective = formulas.effective_bits(n, bits)
            pssz = OT_BITS // 8 * effective
            ours = {
                "effective_bits": formula(effective, f"{L}* = {L} - log n"),
                "pssz": formula(pssz, f"32{L}*"),
                "bark": _code_bits(n),
                "ratio": formula(formulas.code_bits(n) / pssz, f"k / 32{L}*"),
            }
            theirs = {name: published(DATA["table1"][str(bits)][name][index]) for name in ours}
            cells = [
                *(_checked(theirs[name], ours[name]) for name in ours),
                Pair(theirs["pssz"], pssz_bits_a_bin(evidence, n, bits)),
                Pair(theirs["bark"], BARK.parameter(evidence, n, "code_bits")),
            ]
            rows.append(Row([power(n), str(bits)], cells))
    costs = [Heading(name, group) for group in ("OT cost", IN_RUNS) for name in ("PSSZ", "BaRK")]
    return Grid(
        "table1",
        "Table 1: OT cost of one OPRF instance, in bits",
        "What one bin adds to the OT-extension matrix. The last two columns hold the paper's costs "
        "against the parameters in the records.",
        ["n", L],
        [Heading(f"{L}*"), *costs[:2], Heading("Ratio"), *costs[2:]],
        rows,
        [
            "A run of PSSZ differs from this table in the two ways that the paper's own Table 5 "
            f"does: it rounds {L}* up to whole OTs of 8 bits, and it first shortens an item to the "
            "length of a mask."
        ],
    )


def table2(evidence: Evidence) -> Grid:
    rows = []
    for index, n in enumerate(SIZES):
        theirs = {name: published(DATA["table2"][name][index]) for name in TABLE2}
        mask_bits = formula(formulas.mask_bits(n), "v = 40 + log n², in whole bytes")
        cells = [
            Pair(theirs["stash"]),
            _checked(theirs["code_bits"], _code_bits(n)),
            _checked(theirs["mask_bits"], mask_bits),
            *(Pair(theirs[name], BARK.parameter(evidence, n, name)) for name in TABLE2),
            Pair(formula(formulas.BINS_AN_ITEM * n, "1.2n"), BARK.parameter(evidence, n, "bins")),
        ]
        rows.append(Row([power(n)], cells))
    letters = TABLE2.values()
    return Grid(
        "table2",
        "Table 2: parameters",
        "The stash's size s, the code's width k and a mask's length v, the last two in bits. No "
        "formula gives s: the paper takes it from Pinkas et al. 2015.",
        ["n"],
        [*map(Heading, letters), *(Heading(name, IN_RUNS) for name in (*letters, "bins"))],
        rows,
    )
