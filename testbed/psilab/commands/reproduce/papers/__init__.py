"""The papers that `psilab reproduce` rebuilds. Each sub-package is one, under its own name.

A paper's package holds `published.toml`, with the paper's figures and where each stands in it, and
defines `PAPER`, a `Paper`. That says what to run (`trials`), and how to turn what was run into the
paper's tables, plots and claims (`exhibits` and `claims`). Those two see nothing but `Evidence`,
which is the folder's records, and must cope with any of the runs being absent.

    DATA = read_published(__name__)
    SIZES = DATA["table3"]["sizes"]

    def point(n: int) -> Point:
        return Point.of("gc", n, 256, {"filter": "bloom"}, link="lan", lifetime=Lifetime(256, 0))

    def setup_ms(evidence: Evidence, n: int) -> Figure:
        known = {m: 1000 * evidence.figure(point(m), "phases.setup.seconds") for m in SIZES}
        return extrapolate(known, n)

    def exhibits(evidence: Evidence) -> list[Exhibit]:
        theirs = map(published, DATA["table3"]["gc"])
        cells = [Pair(each, setup_ms(evidence, n)) for each, n in zip(theirs, SIZES)]
        columns = [Heading(power(n), group="Setup") for n in SIZES]
        return [Grid("table3", "Table 3: time in ms", "...", ["Protocol"], columns,
                     [Row(["GC-PSI"], cells)])]

    def claims(evidence: Evidence) -> list[Claim]:
        ms = setup_ms(evidence, 2**20)
        return [judge("Setup is under 2 s.", "Section 3", [ms], lambda ms: ms < 2000, f"{ms} ms")]

    trials = [Trial(point(n), ("table3",), seconds=n / 1e6, server_bytes=80 * n, client_bytes=8 * n,
                    full=n > 2**20) for n in SIZES]
    PAPER = Paper("Title", "Authors 2017", {"Server": "Its CPU"}, trials, "The cost model.",
                  exhibits, claims)

| module     | holds                                                                               |
|------------|-------------------------------------------------------------------------------------|
| `paper`    | `Paper`, `Trial` and `read_published`                                               |
| `point`    | `Point`: one thing to measure, perhaps with a stored database or on phones          |
| `evidence` | `Evidence`: a point's `figure`, and the `phones` that ran                           |
| `figure`   | `Figure`: a number that knows where it came from, and keeps that through arithmetic |
| `exhibits` | `Grid` for the paper's tables and scenarios, and `Plot` for its figures             |
| `claims`   | `Claim`, `judge` and `not_measured`                                                 |
| `plan`     | for the command alone: cases, their order and their cost                            |
"""

import importlib
import pkgutil

from psilab.commands.reproduce.papers.paper import Paper
from psilab.errors import UsageError


def names() -> list[str]:
    return [found.name for found in pkgutil.iter_modules(__path__) if found.ispkg]


def load(name: str) -> Paper:
    if name not in names():
        raise UsageError(f"unknown paper {name!r}; choose from {', '.join(names())}")
    paper: Paper = importlib.import_module(f"{__name__}.{name}").PAPER
    return paper
