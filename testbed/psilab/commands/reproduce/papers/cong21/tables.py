"""Tables 1 to 4 beside ours, and Table 6, which is the paper's alone."""

from collections.abc import Sequence

from psilab.commands.reproduce.papers.cong21.trials import DATA, SETTINGS, Setting
from psilab.commands.reproduce.papers.evidence import Evidence
from psilab.commands.reproduce.papers.exhibits import Grid, Heading, Pair, Row
from psilab.commands.reproduce.papers.figure import EMPTY, power, published

OFFLINE = Heading("Offline", "Seconds")
ONLINE = Heading("Online", "Seconds")
UP, DOWN, BOTH = (Heading(way, "MB") for way in ("To the server", "To the client", "Both ways"))
FIELDS = {
    OFFLINE: ("phases.setup.seconds", 1),
    ONLINE: ("phases.online.seconds", 1),
    UP: ("client.bytes_sent", 1e6),
    DOWN: ("server.bytes_sent", 1e6),
    BOTH: ("bytes", 1e6),
}
FROBENIUS = (
    "Not measured: psilab lacks the Frobenius variant, which needs BGV over extension fields."
)


def _row(evidence: Evidence, setting: Setting, columns: Sequence[Heading]) -> Row:
    planned = setting.parameters == "auto"
    labels = [
        power(setting.server_size),
        f"{setting.client_size:,}",
        *([str(setting.label_size)] if setting.label_size else []),
        f"psilab's, for {setting.tune}" if planned else setting.parameters,
    ]
    cells = [
        Pair(published(printed), evidence.figure(setting.point, field) / unit)
        for printed, (field, unit) in zip(
            setting.printed, map(FIELDS.__getitem__, columns), strict=True
        )
    ]
    return Row(labels, cells)


def _grid(evidence: Evidence, name: str, title: str, about: str, *columns: Heading) -> Grid:
    settings = SETTINGS[name]
    heads = ["Server", "Client", *(["Label bytes"] if settings[0].label_size else []), "Parameters"]
    rows = [_row(evidence, setting, columns) for setting in settings]
    notes = ["A row with psilab's parameters repeats the paper's figures for its sizes."]
    planned = any(setting.parameters == "auto" for setting in settings)
    return Grid(name, title, about, heads, columns, rows, notes if planned else ())


def table6() -> Grid:
    columns = [Heading(power(2**bits), "Server") for bits in DATA["table6"]["servers"]]
    rows = [
        Row([size], [Pair(published(printed), EMPTY.noting(FROBENIUS)) for printed in cells])
        for size, cells in DATA["table6"]["rows"].items()
    ]
    about = "Table 5 gives the size of its keys, which is not measured either."
    title = "Table 6: the Frobenius variant's traffic, in MB"
    return Grid("table6", title, about, ["Client"], columns, rows)


def exhibits(evidence: Evidence) -> list[Grid]:
    return [
        _grid(
            evidence,
            "table1",
            "Table 1: without labels",
            "On one thread. The paper's columns for more threads are not measured.",
            OFFLINE,
            ONLINE,
            UP,
            DOWN,
        ),
        _grid(
            evidence,
            "table2",
            "Table 2: larger clients",
            "On one thread. The paper's rows for other protocols are not measured.",
            OFFLINE,
            ONLINE,
            BOTH,
        ),
        _grid(
            evidence,
            "table3",
            "Table 3: long labels",
            "The paper's server has 16 threads, and psilab's one.",
            ONLINE,
            BOTH,
        ),
        _grid(
            evidence,
            "table4",
            "Table 4: short labels",
            "The paper's offline time is on 24 threads. All else is on one.",
            OFFLINE,
            ONLINE,
            UP,
            DOWN,
        ),
        table6(),
    ]
