"""What a paper's package defines."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from importlib import resources
from typing import Any

from psilab.commands.reproduce.papers.claims import Claim
from psilab.commands.reproduce.papers.evidence import Evidence
from psilab.commands.reproduce.papers.exhibits import Exhibit
from psilab.commands.reproduce.papers.point import Point


@dataclass(frozen=True)
class Trial:
    """A point to run, and what one run of it is expected to cost."""

    point: Point
    tables: tuple[str, ...]
    """The exhibits that need it, as --only names them: `table3`, `figure5`."""
    seconds: float
    """With the link's time. Finished runs correct it for the machine at hand."""
    server_bytes: float
    client_bytes: float
    """Of memory."""
    full: bool = False
    """Whether it needs --full."""
    worth: float = 1
    """Trials run in order of seconds over worth, so a claim's own should have more."""
    repeats: int = 3
    disk_bytes: float = 0
    """At the server."""


@dataclass(frozen=True)
class Paper:
    title: str
    citation: str
    """Authors and year."""
    machines: Mapping[str, str]
    """The paper's own machines and links, each under a short name."""
    trials: Sequence[Trial]
    cost_model: str
    """One sentence on where the trials' costs come from."""
    exhibits: Callable[[Evidence], Sequence[Exhibit]]
    claims: Callable[[Evidence], Sequence[Claim]]
    differences: Sequence[str] = ()
    """What a reader must know before comparing any figures."""


def read_published(package: str) -> dict[str, Any]:
    """The package's published.toml. Fractions are Decimals, which keep their printed digits."""
    text = (resources.files(package) / "published.toml").read_text(encoding="utf-8")
    return tomllib.loads(text, parse_float=Decimal)
