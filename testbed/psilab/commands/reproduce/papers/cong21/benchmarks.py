"""What is run: each row of the paper's tables with its own parameters, and some with psilab's."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from ..workload import Benchmark, Options, Workload
from . import DATA


class Setting(NamedTuple):
    """A row of a table."""

    server_size: int
    client_size: int
    label_size: int
    parameters: str
    printed: Sequence[Decimal]
    tune: str = "time"

    @property
    def workload(self) -> Workload:
        options: Options = {
            "parameters": self.parameters,
            "label-size": self.label_size,
            "tune": self.tune,
        }
        # Some of the paper's sets bound the false positives of an item, and not of a query.
        insecure = self.parameters != "auto"
        return Workload("he", self.server_size, self.client_size, options, insecure=insecure)


def _settings(table: str) -> Iterator[Setting]:
    for row in DATA[table]["rows"]:
        sizes = 2 ** row["server"], row["client"]
        setting = Setting(*sizes, row.get("label", 0), row["set"], row["cells"])
        yield setting
        if sizes == (2**20, 1024):
            yield setting._replace(parameters="auto")
        if sizes == (2**20, 1024) or table == "table3":
            yield setting._replace(parameters="auto", tune="traffic")


def _priority(setting: Setting) -> int:
    """The rows that decide a claim come before the others of their server's size."""
    if setting.server_size == 2**24 and setting.client_size >= 4096:
        return 5
    return 4 if setting.client_size in (256, 1024) else 1


SETTINGS = {table: list(_settings(table)) for table in ("table1", "table2", "table3", "table4")}
BENCHMARKS = [
    Benchmark(
        setting.workload,
        [table],
        seconds=setting.server_size * (30 + setting.label_size / 4) * 1e-6,
        server_memory=200e6 + setting.server_size * (150 + 12 * setting.label_size),
        client_memory=50e6,
        full=setting.server_size > 2**20,
        priority=_priority(setting),
        repeats=1,
    )
    for table, settings in SETTINGS.items()
    for setting in settings
]
