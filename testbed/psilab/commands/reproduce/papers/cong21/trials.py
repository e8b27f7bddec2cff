"""What is run: each row of the paper's tables with its own parameters, and two with psilab's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Self

from psilab.commands.reproduce.papers.paper import Trial, read_published
from psilab.commands.reproduce.papers.point import Point

DATA = read_published(__package__)
TABLES = ("table1", "table2", "table3", "table4")
COST_MODEL = (
    "The model: the server takes 30 µs an item, and 1 µs more for 4 bytes of its label. "
    "It holds 150 bytes an item, and 12 for each byte of a label."
)


@dataclass(frozen=True)
class Setting:
    """A row of a table."""

    server_size: int
    client_size: int
    label_size: int
    parameters: str
    printed: Sequence[Decimal]
    tune: str = "time"

    def planned(self, tune: str) -> Self:
        return replace(self, parameters="auto", tune=tune)

    @property
    def point(self) -> Point:
        options: dict[str, float | str] = {
            "parameters": self.parameters,
            "label-size": self.label_size,
            "tune": self.tune,
        }
        # Some of the paper's sets bound the false positives of an item, and not of a query.
        insecure = self.parameters != "auto"
        return Point.of("he", self.server_size, self.client_size, options, insecure=insecure)


def _settings(table: str) -> Iterator[Setting]:
    for row in DATA[table]["rows"]:
        sizes = 2 ** row["server"], row["client"]
        setting = Setting(*sizes, row.get("label", 0), row["set"], row["cells"])
        yield setting
        if sizes == (2**20, 1024):
            yield from map(setting.planned, ("time", "traffic"))
        if table == "table3":
            yield setting.planned("traffic")


SETTINGS = {table: list(_settings(table)) for table in TABLES}


def _trial(table: str, setting: Setting) -> Trial:
    n, label = setting.server_size, setting.label_size
    return Trial(
        setting.point,
        (table,),
        seconds=n * (30 + label / 4) * 1e-6,
        server_bytes=200e6 + n * (150 + 12 * label),
        client_bytes=50e6,
        full=n > 2**20,
        worth=4 if setting.client_size in (256, 1024) else 1,
        repeats=1,
    )


TRIALS = [_trial(table, setting) for table in TABLES for setting in SETTINGS[table]]
