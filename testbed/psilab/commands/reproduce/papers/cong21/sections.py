"""Tables 1 to 4 beside ours, and Table 6, which is the paper's alone."""

from psilab.report.units import power

from ..comparison import Pair, Rows
from ..data import Section
from ..measurements import Measurements
from ..quantity import EMPTY, published
from . import DATA
from .benchmarks import SETTINGS, Setting

FIELDS = {
    "Seconds: Offline": ("phases.setup.seconds", 1),
    "Seconds: Online": ("phases.online.seconds", 1),
    "MB: To the server": ("client.bytes_sent", 1e6),
    "MB: To the client": ("server.bytes_sent", 1e6),
    "MB: Both ways": ("bytes", 1e6),
}


def _labels(setting: Setting) -> tuple[str, ...]:
    label_size = [str(setting.label_size)] if setting.label_size else []
    parameters = (
        f"psilab's, for {setting.tune}" if setting.parameters == "auto" else setting.parameters
    )
    return power(setting.server_size), f"{setting.client_size:,}", *label_size, parameters


def _table(measured: Measurements, name: str) -> Section:
    fields = [FIELDS[column] for column in DATA[name]["columns"]]
    rows = {
        _labels(setting): [
            Pair(published(printed), measured.get(setting.workload, field) / unit)
            for printed, (field, unit) in zip(setting.printed, fields, strict=True)
        ]
        for setting in SETTINGS[name]
    }
    return DATA.comparison(name, rows)


def sections(measured: Measurements) -> list[Section]:
    absent = EMPTY.noting(DATA["phrases"]["frobenius"])
    table6: Rows = {
        (size,): [Pair(printed, absent) for printed in DATA.row("table6", size)]
        for size in DATA["table6"]["rows"]
    }
    return [*(_table(measured, name) for name in SETTINGS), DATA.comparison("table6", table6)]
